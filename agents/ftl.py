"""Follow the Leader."""

from olgame import Summary, Vector, compiled, state
from olgame.games.hedge.leaders import TotalsLearner
from olgame.numerics import (
    add,
    differences,
    hardmin,
)


@compiled
class FTL(TotalsLearner):
    """Follow the Leader: play the action with the least total loss, and split a tie evenly.

    Guarantee: regret <= the number of rounds after which its weights change, and <= (1 - 1/n) T. Nature can
    force nearly all of that, which is why the other learners regularize.

    Examples
    --------
    >>> import olgame as og
    >>> live = FTL().start(og.HedgeGame(n=3, horizon=4))
    >>> live.update([0.25, 1, 0.25])
    >>> live.act().tolist()
    [0.5, 0.0, 0.5]

    References
    ----------
    Vaughan, lecture 12, "Finishing Up FTRL and Alternate Goals for Online Learning": the bound of section 1,
    with no regularizer.
    """

    weights_ignore = ("shift", "order", "round")

    leaders: Vector = state()
    changes: int = state()

    def reset(self) -> None:
        super().reset()
        self.leaders, self.changes = self.weights_at(self.totals, 0), 0

    def weights_at(self, totals: Vector, t: int) -> Vector:
        return hardmin(totals)

    def act(self) -> Vector:
        return self.leaders

    def update(self, losses: Vector) -> None:
        leaders = self.weights_at(add(self.totals, losses), self.t + 1)
        self.changes += differences(leaders, self.leaders) > 0
        self.leaders = leaders

    def guarantee(self) -> float:
        # An action is followed only while its total is at most L*, so it costs at most L* + 1, and the best
        # one L*. Summed over the actions, with the even first round set apart, that gives this.
        return (1 - 1 / self.game.n) * self.game.horizon

    def bound(self, summary: Summary) -> float:
        return min(self.guarantee(), float(self.changes))
