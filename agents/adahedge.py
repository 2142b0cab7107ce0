"""AdaHedge: exponential weights that tune their own rate."""

import math

import numpy as np

from olgame import HedgeLearner, Summary, Vector, compiled, state
from olgame.numerics import advance, assign, decay, masked, slow_decay, softmin


@compiled
class AdaHedge(HedgeLearner):
    """Exponential weights at the rate ln(n) / gap, which follows the leader for as long as that is safe.

    The gap adds up how far each round's loss exceeded its mix loss, -ln(sum of p exp(-eta l)) / eta.

    Guarantee: regret <= 2 gap <= sqrt(T ln n) + (4/3) ln n + 2. Where one action is better on average, the
    gap stops growing, and so does the regret.

    Examples
    --------
    >>> import olgame as og
    >>> live = AdaHedge().start(og.HedgeGame(n=2, horizon=4))
    >>> live.update([1, 0])
    >>> live.gap, live.act().round(4).tolist()
    (0.5, [0.2, 0.8])
    """

    gap: float = state()
    rate: float = state()
    totals: Vector = state()  # less the last round's least, so that long matches lose no digits
    best: float = state()
    mass: float = state()  # the sum of exp(-rate * (totals - best))
    weights: Vector = state()
    spare: Vector = state()

    def reset(self) -> None:
        n = self.game.n
        self.gap, self.rate, self.best, self.mass = 0.0, np.inf, 0.0, float(n)
        self.totals = np.zeros(n)
        self.weights = np.full(n, 1 / n)
        self.spare = np.zeros(n)

    def act(self) -> Vector:
        return self.weights

    def act_without(self, absent: Vector) -> Vector:
        return softmin(masked(self.spare, self.totals, absent, np.inf), self.rate, self.spare)

    def update(self, losses: Vector) -> None:
        totals, weights, rate = self.totals, self.weights, self.rate
        paid, best, worst = advance(totals, self.best, losses, weights)
        mass = decay(weights, totals, best, rate)
        mix_loss = best - math.log(mass / self.mass) / rate
        if paid > mix_loss:
            self.gap += paid - mix_loss
            self.rate = math.log(self.game.n) / self.gap
            mass = slow_decay(weights, totals, best, worst, rate, self.rate)
        self.best, self.mass = best, mass
        assign(weights, weights, 1 / mass)

    def guarantee(self) -> float:
        log_n = math.log(self.game.n)
        return math.sqrt(self.game.horizon * log_n) + 4 / 3 * log_n + 2 if log_n else 0.0

    def bound(self, summary: Summary) -> float:
        return min(self.guarantee(), 2 * self.gap)
