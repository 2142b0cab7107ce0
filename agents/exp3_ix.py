"""Exp3 with implicit exploration."""

import math

from olgame import Summary, compiled
from olgame.agents.exp3 import Exp3


@compiled
class Exp3IX(Exp3):
    """Exp3 with the estimate loss / (weight + eta / 2), which is too low on average but never huge.

    Guarantee, against an oblivious adversary, in all but a share `risk` = 5% of the matches:
    regret <= ln(n) / eta + eta n T + (1 / eta + 1) ln(2 / risk).

    An adaptive adversary can choose which action turns out best, and that adds another ln(n) / eta.

    Parameters
    ----------
    eta
        The rate, in (0, inf). By default sqrt(2 ln(n) / (n T)).

    Examples
    --------
    >>> import olgame as og
    >>> live = Exp3IX(eta=1).start(og.BanditGame(n=2, horizon=4))
    >>> live.update(0, 1.0)
    >>> live.act().round(4).tolist()
    [0.2689, 0.7311]

    References
    ----------
    Neu, "Explore no more: improved high-probability regret bounds for non-stochastic bandits", 2015.
    """

    bound_kind = "high_probability"

    def validate(self) -> None:
        self.require(self.eta is None or 0 < self.eta < math.inf, "eta must be above 0, and finite")

    def estimate(self, loss: float, weight: float) -> float:
        return loss / (weight + self.rate / 2)

    def theorem(self, candidates: int) -> float:
        """The most regret, if so many actions may turn out best.

        An action's estimates, or all actions' together, pass their losses by ln(1 / p) / eta with a chance of
        at most p. Half the risk goes to the sum, and the candidates share the rest.
        """
        n, rate, surprise = self.game.n, self.rate, math.log(2 / self.risk)
        if n == 1:
            return 0.0
        return (math.log(n * candidates) + surprise) / rate + rate * n * self.game.horizon + surprise

    def guarantee(self) -> float:
        return self.theorem(1)

    def bound(self, summary: Summary) -> float:
        return self.guarantee() if summary.oblivious else self.theorem(self.game.n)
