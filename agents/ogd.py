"""Online gradient descent on the simplex."""

import math

import numpy as np

from olgame import HedgeLearner, Summary, Vector, compiled, state
from olgame.numerics import (
    add,
    least,
    project,
    scatter,
    total,
)


@compiled
class OGD(HedgeLearner):
    """Online gradient descent: subtract eta * the losses from the weights, and project onto the simplex.

    Guarantee: regret <= (1 - 1/n) / (2 eta) + eta S / 2, where S adds up each loss's squared distance from
    its round's mean, and is at most n T / 4.

    Parameters
    ----------
    eta
        The rate, in (0, inf]. By default 2 sqrt((n - 1) / T) / n, for regret <= sqrt((n - 1) T) / 2.
    lazy
        Project -eta * the total losses, and so remember what a projection cuts off. This is FTRL with the
        regularizer |w|^2 / 2, and has the same guarantee.

    Examples
    --------
    >>> import olgame as og
    >>> live = OGD(eta=0.5).start(og.HedgeGame(n=2, horizon=5))
    >>> for losses in [1, 0], [1, 0], [1, 0], [0, 1]:
    ...     live.update(losses)
    ...     print(live.act().tolist())
    [0.25, 0.75]
    [0.0, 1.0]
    [0.0, 1.0]
    [0.25, 0.75]

    References
    ----------
    Vaughan, lecture 12, "Finishing Up FTRL and Alternate Goals for Online Learning": section 1.3.
    """

    weights_ignore = ("shift", "order", "round")

    eta: float | None = None
    lazy: bool = False
    rate: float = state()
    totals: Vector = state()
    weights: Vector = state()
    spread: float = state()

    def validate(self) -> None:
        self.require(self.eta is None or self.eta > 0, "eta must be above 0")

    def tuned_rate(self) -> float:
        return 2 * math.sqrt((self.game.n - 1) / self.game.horizon) / self.game.n

    def reset(self) -> None:
        self.rate = self.tuned_rate() if self.eta is None else self.eta
        self.totals = np.zeros(self.game.n)
        self.weights = np.full(self.game.n, 1 / self.game.n)
        self.spread = 0.0

    def act(self) -> Vector:
        return self.weights

    def update(self, losses: Vector) -> None:
        self.spread += scatter(losses, total(losses) / len(losses))
        if self.lazy:
            self.weights = self.weights_at(add(self.totals, losses), self.t + 1)
        else:
            self.weights = self.descend(self.weights, losses)

    def weights_at(self, totals: Vector, t: int) -> Vector:
        return self.descend(np.zeros(len(totals)), totals)

    def follows_totals(self) -> bool:
        return self.lazy

    def descend(self, point: Vector, losses: Vector) -> Vector:
        # A projection ignores a common shift, and without one a long step would round the weights away.
        step = min(self.rate, 1e300)  # inf * 0 is NaN
        return project(point - step * (losses - least(losses)))

    def theorem(self, spread: float) -> float:
        n, rate = self.game.n, self.rate
        return 0.0 if n == 1 else (1 - 1 / n) / (2 * rate) + (rate * spread / 2 if spread else 0.0)

    def guarantee(self) -> float:
        return self.theorem(self.game.n * self.game.horizon / 4)

    def bound(self, summary: Summary) -> float:
        return self.theorem(min(self.spread, self.game.n * self.game.horizon / 4))
