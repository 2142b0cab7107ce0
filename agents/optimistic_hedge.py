"""Exponential weights that expect the last losses again."""

import math

import numpy as np

from olgame import HedgeLearner, Summary, Vector, compiled, state
from olgame.numerics import add, masked, mix, replace, softmin


@compiled
class OptimisticHedge(HedgeLearner):
    """Exponential weights on the total losses, with the last round's counted twice.

    Guarantee: regret <= ln(n) / eta + (eta / 8) * (the sum of d^2), where d is the range, over the actions,
    of a round's change in loss. So losses that move slowly cost little.

    Parameters
    ----------
    eta
        The rate, in (0, inf]. By default sqrt(2 ln(n) / T), for a regret of at most sqrt(2 T ln n).

    Examples
    --------
    >>> import olgame as og
    >>> live = OptimisticHedge(eta=math.log(2)).start(og.HedgeGame(n=2, horizon=4))
    >>> live.update([1, 0])
    >>> live.act().round(4).tolist()
    [0.2, 0.8]
    """

    eta: float | None = None
    rate: float = state()
    variation: float = state()
    totals: Vector = state()
    last: Vector = state()
    weights: Vector = state()

    def validate(self) -> None:
        self.require(self.eta is None or self.eta > 0, "eta must be above 0")

    def reset(self) -> None:
        self.rate = math.sqrt(2 * math.log(self.game.n) / self.game.horizon) if self.eta is None else self.eta
        self.variation = 0.0
        self.totals = np.zeros(self.game.n)
        self.last = np.zeros(self.game.n)
        self.weights = np.zeros(self.game.n)

    def forecast(self) -> Vector:
        return mix(self.weights, self.totals, 1.0, self.last, 1.0)

    def act(self) -> Vector:
        return softmin(self.forecast(), self.rate, self.weights)

    def act_without(self, absent: Vector) -> Vector:
        return softmin(masked(self.weights, self.forecast(), absent, np.inf), self.rate, self.weights)

    def update(self, losses: Vector) -> None:
        add(self.totals, losses)
        low, high = replace(self.last, losses)
        self.variation += (high - low) ** 2

    def theorem(self, variation: float) -> float:
        """The most regret when the d^2 add up to this."""
        if self.game.n == 1:
            return 0.0
        mixing = self.rate * variation / 8 if variation else 0.0  # inf * 0 is NaN
        return math.log(self.game.n) / self.rate + mixing

    def guarantee(self) -> float:
        return self.theorem(4 * self.game.horizon)

    def bound(self, summary: Summary) -> float:
        return self.theorem(min(self.variation, 4 * self.game.horizon))
