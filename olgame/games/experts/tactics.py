"""How a learner is attacked in the experts game."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from olgame.arrays import Vector
from olgame.attacks import Finding, Tactics, Target, Value, best_switches
from olgame.attacks.search.switching import probes
from olgame.attacks.sequences import Moves
from olgame.core import Adversary, Learner
from olgame.games.experts.losses import Absolute, Pinball, Square
from olgame.games.experts.plans import ExpertsPlan, blind_experts, experts_plans
from olgame.games.hedge import HedgeLearner, minimax
from olgame.games.hedge.tactics import HedgeTactics


class ExpertsTactics(HedgeTactics):
    reads_are_oblivious = True  # while no expert is absent

    @property
    def extremes(self) -> str:  # type: ignore[override]
        return "binary" if self.game.loss == "absolute" else "extreme"

    def blind(self) -> Adversary:
        return blind_experts(self.game)

    def candidates(self, target: Target, budget: float) -> Iterator[Finding]:
        return best_switches(
            target, ExpertsPlan(), list(experts_plans(self.game)), probes(self.game.horizon), budget
        )

    def solve(self, learner: Learner, budget: float) -> Finding | None:
        """Under absolute loss, with the outcome 0, the advice is the losses of a Hedge game.

        For any other loss, learner or goal, exhaustive search tries the advice and the outcomes.
        """
        is_hedge = self.game.loss == "absolute" and learner._role() is HedgeLearner
        solve = super().solve if is_hedge else Tactics(self.game, goal=self.goal).solve
        return solve(learner, budget)

    def best_move(self, moves: Moves, shares: Vector) -> Any:
        """The outcomes' mean, or a quantile. An absent expert pays what the learner does, so then none."""
        loss, outcomes = self.game.scoring, moves["outcomes"]
        if np.isnan(moves["advice"]).any() or type(loss) not in (Square, Absolute, Pinball):
            return None
        if type(loss) is Square:
            return min(shares @ outcomes, 1.0)
        return outcomes[(loss.values(outcomes[:, None], outcomes) @ shares).argmin()]

    def value(self) -> Value | None:
        """Advice comes before the prediction, so of the Hedge game's plans only coins carry over."""
        return (
            minimax.by_coins(self.game.n, self.game.horizon)
            if isinstance(self.game.scoring, Absolute)
            else None
        )
