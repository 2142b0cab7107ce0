"""The Perceptron."""

import math

import numpy as np

from olgame import LinearLearner, Summary, Vector, compiled, state
from olgame.numerics import add, dot


@compiled
class Perceptron(LinearLearner):
    """Start from w = 0, and add y x whenever y w.x <= 0.

    Guarantee, where a separator has a positive margin: mistakes <= updates <= (radius / margin)^2, with the
    radius the length of the longest point. A right guess at w.x = 0 is an update, but no mistake.

    Where the separator has none, for every gamma > 0, with H its total hinge loss at that margin and r =
    radius / gamma: updates <= H + r^2 + r sqrt(H). The bound is the least of these, less its mistakes.

    Examples
    --------
    >>> import olgame as og
    >>> live = Perceptron().start(og.LinearGame(dim=2, horizon=3))
    >>> for x, y in ([1, 0], +1), ([0, 1], -1), ([1, 0], +1):
    ...     live.update(x, y)
    >>> live.w.tolist(), live.summary().updates, live.summary().mistakes
    ([1.0, -1.0], 2, 1)

    References
    ----------
    Abernethy, lecture 7, "Exponential Weights Algorithm and Perceptron": Algorithm 6 and Theorem 7.11.
    """

    w: Vector = state()

    def reset(self) -> None:
        self.w = np.zeros(self.game.dim)

    def act(self) -> Vector:
        return self.w

    def update(self, x: Vector, y: float) -> None:
        if y * dot(self.w, x) <= 0:
            add(self.w, x, y)

    def bound(self, summary: Summary) -> float | None:
        if summary.margin is None or summary.radius is None:
            return None
        if summary.margin <= 0:
            ratios = ((summary.radius / gamma, hinge) for gamma, hinge in summary.hinge_losses())
            return min(hinge + r * r + r * math.sqrt(hinge) for r, hinge in ratios) - summary.best_loss
        if not summary.margin > 1e-150:  # a product of two coordinates underflows
            return None
        ratio = summary.radius / summary.margin
        return ratio * ratio
