"""Points that a hidden separator labels."""

import math

import numpy as np

from olgame import LinearAdversary, Vector, compiled, state
from olgame.core.limits import MAX_MARGIN
from olgame.games.linear.geometry import ROOM, SHRINK, hug, keep_across, make_unit
from olgame.numerics import affine, assign, dot, mix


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
    noise
        The chance that a label is flipped, in [0, 1/2]. The separator then errs on that point.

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
    noise: float = 0.0
    axis: Vector = state()
    across: Vector = state()  # the direction of the part of w that is at right angles to the axis
    point: Vector = state()

    def validate(self) -> None:
        self.require(0 < self.margin <= MAX_MARGIN, f"margin must be above 0, and at most {MAX_MARGIN}")
        self.require(0 <= self.noise <= 0.5, "noise must lie between 0 and 1/2")

    def reset(self) -> None:
        self.axis = np.zeros(self.game.dim)
        self.across = np.zeros(self.game.dim)
        self.point = np.zeros(self.game.dim)
        for i in range(self.game.dim):
            self.axis[i] = self.rng.standard_normal()
        make_unit(self.axis)

    def separator(self) -> Vector:
        return self.axis

    def respond(self, w: Vector) -> tuple[Vector, float]:
        """Make a point with label +1, then flip both point and label by a fair coin."""
        affine(self.point, self.rng.random(out=self.point), 1.0, -0.5)
        point = self.hugging_point(w) if self.hug else self.random_point()
        label = 1.0 if self.rng.random() < 0.5 else -1.0
        flipped = self.noise > 0 and self.rng.random() < self.noise
        return assign(point, point, label * SHRINK), -label if flipped else label

    def random_point(self) -> Vector:
        """A point of the ball, with the half that it lies in squeezed into the cap beyond the margin."""
        point, floor = self.point, self.margin + ROOM
        radius = self.rng.random() ** (1 / len(point))
        cosine = min(abs(dot(point, self.axis)) / math.sqrt(dot(point, point)), 1.0)
        height = floor + (1 - floor) * radius * cosine
        keep_across(point, self.axis)
        return mix(point, self.axis, height, point, radius * math.sqrt(max(1 - height * height, 0.0)))

    def hugging_point(self, w: Vector) -> Vector:
        off = keep_across(assign(self.across, w), self.axis)
        return hug(self.point, self.axis, self.margin + ROOM, self.across, dot(w, self.axis), off)
