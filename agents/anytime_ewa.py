"""Exponential weights that need no horizon."""

import math

import numpy as np

from olgame import HedgeLearner, Summary, Vector, compiled, state
from olgame.numerics import add, masked, softmin


@compiled
class AnytimeEWA(HedgeLearner):
    """Exponential weights at the rate sqrt(4 ln(n) / t) in round t.

    Guarantee, after any number of rounds T: regret <= sqrt(T ln n).

    Examples
    --------
    >>> import olgame as og
    >>> live = AnytimeEWA().start(og.HedgeGame(n=2, horizon=4))
    >>> live.update([1, 0])
    >>> live.act().round(4).tolist()
    [0.2355, 0.7645]
    """

    weights_ignore = ("shift", "order")

    scale: float = state()
    totals: Vector = state()
    weights: Vector = state()

    def reset(self) -> None:
        self.scale = 4 * math.log(self.game.n)
        self.totals = np.zeros(self.game.n)
        self.weights = np.zeros(self.game.n)

    def weights_at(self, totals: Vector, t: int) -> Vector:
        return softmin(totals, math.sqrt(self.scale / (t + 1)), self.weights)

    def act(self) -> Vector:
        return self.weights_at(self.totals, self.t)

    def act_without(self, absent: Vector) -> Vector:
        return self.weights_at(masked(self.weights, self.totals, absent, np.inf), self.t)

    def update(self, losses: Vector) -> None:
        add(self.totals, losses)

    def guarantee(self) -> float:
        return math.sqrt(self.game.horizon * math.log(self.game.n))

    def bound(self, summary: Summary) -> float:
        return math.sqrt(min(summary.horizon, self.game.horizon) * math.log(self.game.n))
