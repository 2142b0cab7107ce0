"""Exp3 with implicit exploration."""

import math

from olgame import Summary, compiled
from olgame.agents.exp3 import Exp3


@compiled
class Exp3IX(Exp3):
    """Exp3 with the estimate loss / (weight + eta / 2), which is too low on average but never huge.

    Guarantee, against adaptive adversaries too, in all but a share `risk` = 5% of the matches:
    regret <= 2 ln(n) / eta + eta n T + (2 / eta + 1) ln(2 / risk).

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

    def guarantee(self) -> float:
        if self.game.n == 1:
            return 0.0
        return 2 * super().guarantee() + (2 / self.rate + 1) * math.log(2 / self.risk)

    def bound(self, summary: Summary) -> float:
        return self.guarantee()
