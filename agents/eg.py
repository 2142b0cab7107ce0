"""Exponentiated gradient."""

import math

import numpy as np

from olgame import PortfolioLearner, Summary, Vector, compiled, state
from olgame.games.portfolio.returns import gradient
from olgame.numerics import add, softmin


@compiled
class EG(PortfolioLearner):
    """Exponentiated gradient: multiply each weight by exp(eta * its return / the portfolio's return).

    Guarantee: regret <= ln(n) / eta + eta T / (8 c^2), where c is the least ratio of a day's smallest return
    to its largest. With c = 0 there is none: one surprise can round the other weights to 0, and ruin it.

    Parameters
    ----------
    eta
        The rate, above 0.

    Examples
    --------
    >>> import olgame as og
    >>> live = EG(eta=math.log(3)).start(og.PortfolioGame(n=2, horizon=10))
    >>> live.update([1.5, 0.5])
    >>> live.act().round(4).tolist()
    [0.75, 0.25]

    References
    ----------
    Helmbold, Schapire, Singer and Warmuth, "On-Line Portfolio Selection Using Multiplicative Updates", 1998.
    """

    eta: float = 0.05
    totals: Vector = state()  # of the loss's gradients
    weights: Vector = state()

    def validate(self) -> None:
        self.require(0 < self.eta < math.inf, "eta must be finite, and above 0")

    def reset(self) -> None:
        self.totals = np.zeros(self.game.n)
        self.weights = softmin(self.totals, self.eta)

    def act(self) -> Vector:
        return self.weights

    def update(self, returns: Vector) -> None:
        add(self.totals, gradient(self.weights, returns), -1.0)
        self.weights = softmin(self.totals, self.eta)

    def bound(self, summary: Summary) -> float | None:
        if summary.least_ratio < 1e-150:
            return None
        return math.log(summary.n) / self.eta + self.eta * summary.horizon / (8 * summary.least_ratio**2)

    def why_no_bound(self, summary: Summary) -> str:
        return "an asset lost all its value on some day"
