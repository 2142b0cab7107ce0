"""Vovk's aggregating algorithm."""

import math
from typing import Any, Self

import numpy as np

from olgame import ExpertsLearner, Vector, compiled, state
from olgame.games.experts.losses import Square
from olgame.numerics import add_squares, dot, softmin, without

RATE = 2.0  # the largest at which the square loss is mixable on [0, 1]


@compiled
class Aggregating(ExpertsLearner):
    """Vovk's aggregating algorithm for the square loss: predict 1/2 + (G(0) - G(1)) / 2.

    G(y) is -ln(the sum of w exp(-2 (y - f)^2)) / 2, over the advice f and weights w in proportion to
    exp(-2 * each total loss). Whatever the outcome y is, the prediction loses at most G(y), which a weighted
    mean cannot promise. An absent expert has no weight.

    Guarantee: regret <= ln(n) / 2, at any horizon. That is a quarter of `EWA`'s.

    Examples
    --------
    >>> import olgame as og
    >>> live = Aggregating().start(og.ExpertsGame(n=2, horizon=4))
    >>> round(live.predict([0, 1]), 4)
    0.5
    >>> live.update([0, 1], 1)
    >>> round(live.predict([0, 1]), 4)
    0.8313

    References
    ----------
    Vovk, "Aggregating strategies", 1990.
    """

    absences = True

    totals: Vector = state()
    weights: Vector = state()

    def for_game(self, game: Any) -> Self:
        self.require(isinstance(getattr(game, "scoring", Square()), Square), "it needs the square loss")
        return self

    def reset(self) -> None:
        self.totals = np.zeros(self.game.n)

    def mix_loss(self, advice: Vector, outcome: float) -> float:
        """G(outcome)."""
        return -math.log(dot(self.weights, np.exp(-RATE * (advice - outcome) ** 2))) / RATE

    def predict(self, advice: Vector) -> float:
        absent = 1.0 * np.isnan(advice)
        self.weights = softmin(without(self.totals, absent), RATE)
        given = without(advice, absent, 0.0)
        return min(max((1 + self.mix_loss(given, 0.0) - self.mix_loss(given, 1.0)) / 2, 0.0), 1.0)

    def weights_used(self) -> Vector:
        return self.weights

    def update(self, advice: Vector, outcome: float) -> None:
        add_squares(self.totals, advice, outcome)

    def guarantee(self) -> float:
        return math.log(self.game.n) / RATE
