"""Points that a hidden separator labels."""

import math

import numpy as np

from olgame import LinearAdversary, Vector, compiled, state
from olgame.numerics import add, assign, dot, mix, shift

_ROOM = 1e-9  # so that rounding breaks neither the margin nor the radius


@compiled
class Separable(LinearAdversary):
    """Plays points of the unit ball with y u.x > margin, for a unit vector u that it draws and hides.

    Parameters
    ----------
    margin
        In (0, 0.999999].
    hug
        If False, the points are independent of each other and of the learner. If True, each has the least
        margin allowed, and lies just on the wrong side of the learner's boundary, or as near as it can.

    Examples
    --------
    >>> import olgame as og
    >>> from olgame.agents import Perceptron
    >>> match = og.play(og.LinearGame(dim=5, horizon=1000), Perceptron(), Separable(margin=0.2))
    >>> match.margin > 0.2, match.radius <= 1, match.mistakes < 1 / 0.2**2
    (True, True, True)
    """

    margin: float = 0.1
    hug: bool = False
    axis: Vector = state()
    error: Vector = state()  # the direction of the part of w that is at right angles to the axis
    point: Vector = state()

    def validate(self) -> None:
        self.require(0 < self.margin <= 0.999999, "margin must be above 0, and at most 0.999999")

    def reset(self) -> None:
        self.axis = np.zeros(self.game.dim)
        self.error = np.zeros(self.game.dim)
        self.point = np.zeros(self.game.dim)
        for i in range(self.game.dim):
            self.axis[i] = self.rng.standard_normal()
        _make_unit(self.axis)

    def separator(self) -> Vector:
        return self.axis

    def respond(self, w: Vector) -> tuple[Vector, float]:
        """Make a point with label +1, then flip both point and label by a fair coin."""
        shift(self.point, self.rng.random(out=self.point), -0.5)
        point = self.hugging_point(w) if self.hug else self.random_point()
        label = 1.0 if self.rng.random() < 0.5 else -1.0
        return assign(point, point, label * (1 - _ROOM / 2)), label

    def random_point(self) -> Vector:
        """A point of the ball, with the half that it lies in squeezed into the cap beyond the margin."""
        point, floor = self.point, self.margin + _ROOM
        radius = self.rng.random() ** (1 / len(point))
        cosine = min(abs(dot(point, self.axis)) / math.sqrt(dot(point, point)), 1.0)
        height = floor + (1 - floor) * radius * cosine
        _keep_across(point, self.axis)
        return mix(point, self.axis, height, point, radius * math.sqrt(max(1 - height * height, 0.0)))

    def hugging_point(self, w: Vector) -> Vector:
        point, height = self.point, self.margin + _ROOM
        reach = math.sqrt(1 - height * height)
        error = _keep_across(assign(self.error, w), self.axis)
        lean = min(max(dot(w, self.axis) * height / error + _ROOM, -reach), reach) if error else 0.0
        add(point, self.error, -dot(point, self.error))
        _keep_across(point, self.axis)
        if error and len(point) == 2:  # no third direction: what is left is rounding
            reach = abs(lean)
        mix(point, self.axis, height, point, math.sqrt(reach * reach - lean * lean))
        return add(point, self.error, -lean)


@compiled
def _make_unit(vector: Vector) -> float:
    length = math.sqrt(dot(vector, vector))
    assign(vector, vector, 1 / length if length > 1e-140 else 0.0)  # smaller squares lose their digits
    return length if length > 1e-140 else 0.0


@compiled
def _keep_across(vector: Vector, axis: Vector) -> float:
    """Keep the part at right angles to the axis, as a unit vector or zero, and return its length."""
    along = dot(vector, axis)
    length = _make_unit(add(vector, axis, -along))
    if length < 1e-3 * abs(along):  # the subtraction cancelled, and left rounding along the axis
        if length <= 1e-12 * abs(along):
            assign(vector, vector, 0.0)
            return 0.0
        _make_unit(add(vector, axis, -dot(vector, axis)))
    return length
