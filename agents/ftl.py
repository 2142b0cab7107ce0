"""Follow the Leader."""

import numpy as np

from olgame import HedgeLearner, Summary, Vector, compiled, state
from olgame.numerics import add, assign, differences, hardmin, masked


@compiled
class FTL(HedgeLearner):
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

    totals: Vector = state()
    weights: Vector = state()
    spare: Vector = state()
    changes: int = state()

    def reset(self) -> None:
        self.totals = np.zeros(self.game.n)
        self.spare = np.zeros(self.game.n)
        self.weights = assign(np.zeros(self.game.n), self.weights_at(self.totals, self.t))
        self.changes = 0

    def weights_at(self, totals: Vector, t: int) -> Vector:
        return hardmin(totals, self.spare)

    def act(self) -> Vector:
        return self.weights

    def act_without(self, absent: Vector) -> Vector:
        return hardmin(masked(self.spare, self.totals, absent, np.inf), self.spare)

    def update(self, losses: Vector) -> None:
        leaders = self.weights_at(add(self.totals, losses), self.t + 1)
        self.changes += differences(leaders, self.weights) > 0
        assign(self.weights, leaders)

    def guarantee(self) -> float:
        # An action is followed only while its total is at most L*, so it costs at most L* + 1, and the best
        # one L*. Summed over the actions, with the even first round set apart, that gives this.
        return (1 - 1 / self.game.n) * self.game.horizon

    def bound(self, summary: Summary) -> float:
        return min(self.guarantee(), float(self.changes))
