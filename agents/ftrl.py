"""Follow the Regularized Leader."""

from typing import Any, Literal

from olgame import HedgeLearner, compiled
from olgame.agents.ewa import EWA
from olgame.agents.ogd import OGD


@compiled
class FTRL(EWA):
    """Follow the Regularized Leader: play the w that minimises eta * w.(total losses) + R(w).

    With R the negative entropy this is `EWA`, and with R = |w|^2 / 2 it is `OGD(lazy=True)`. Each brings its
    own code, default rate and guarantee.

    Parameters
    ----------
    eta
        The rate, in (0, inf].
    regularizer
        "entropy" or "l2".

    Examples
    --------
    >>> import olgame as og
    >>> live = FTRL(eta=0.5, regularizer="l2").start(og.HedgeGame(n=2, horizon=5))
    >>> for losses in [1, 0], [1, 0], [1, 0], [0, 1]:
    ...     live.update(losses)
    >>> live.act().tolist()  # OGD is back at (0.25, 0.75)
    [0.0, 1.0]

    References
    ----------
    Vaughan, lecture 12, "Finishing Up FTRL and Alternate Goals for Online Learning": section 1.
    """

    regularizer: Literal["entropy", "l2"] = "entropy"

    def for_game(self, game: Any) -> HedgeLearner:
        if type(self) is not FTRL:  # handing the match over would skip a subclass's own methods
            self.require(self.regularizer == "entropy", "to change FTRL with l2, subclass OGD with lazy=True")
            return self
        return EWA(self.eta) if self.regularizer == "entropy" else OGD(self.eta, lazy=True)
