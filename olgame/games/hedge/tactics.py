"""How a learner is attacked in the Hedge game."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from olgame import attacks
from olgame.arrays import Matrix, Vector
from olgame.attacks import Finding, Target, Value, best_switches
from olgame.attacks.search.switching import probes
from olgame.attacks.sequences import Columns, Moves
from olgame.core import LEARNER, Adversary, Learner
from olgame.core.casting import cast_for
from olgame.games.hedge import minimax
from olgame.games.hedge.exact import induction
from olgame.games.hedge.exact.last_round import SolvingTheLastRound
from olgame.games.hedge.plans import BlindHedge, HedgePlan, hedge_plans


class LossTactics(attacks.Tactics):
    """For the games in which each of n actions loses from 0 to 1 in a round."""

    extremes = "binary"

    @property
    def most_regret(self) -> float:
        return self.game.horizon

    def as_table(self, losses: Any) -> Matrix:
        """Nature's moves for these losses. Any other move of its own is 0."""
        return np.pad(losses.astype(float), [(0, 0), (0, Columns(self.game).width - self.game.n)])

    def stock_sequences(self, rng: np.random.Generator) -> Iterator[Matrix]:
        """Lopsided losses: a bound in the best loss is tightest on those."""
        shape = self.game.horizon, self.game.n
        for best, (low, high) in itertools.product({0, self.game.n - 1}, [(0, 1), (0, 0.5), (0.2, 0.8)]):
            yield self.as_table(rng.random(shape) < np.where(np.arange(self.game.n) == best, low, high))

    def best_move(self, moves: Moves, shares: Vector) -> Any:
        return 1.0 * (np.arange(self.game.n) == (shares @ moves["losses"]).argmin())

    def probes(self) -> Iterator[Matrix]:
        """The totals stay close, and then drift apart in either order."""
        rng, slope = np.random.default_rng(0), np.linspace(0.3, 0.7, self.game.n)
        for chances in 0.5, slope, slope[::-1]:
            yield self.as_table(rng.random((self.game.horizon, self.game.n)) < chances)


class HedgeTactics(LossTactics):
    Exhaustive = SolvingTheLastRound
    opening_method = "adaptive rule"
    tries_cycles = True

    def blind(self) -> Adversary:
        return BlindHedge()

    def candidates(self, target: Target, budget: float) -> Iterator[Finding]:
        ranked_at = probes(self.game.horizon)[: 2 if target.is_policy else 3]  # at 0 the plans are all alike
        return best_switches(target, HedgePlan(), list(hedge_plans(self.game.n)), ranked_at, budget)

    def solve(self, learner: Learner, budget: float) -> Finding | None:
        """The worst sequence of zeros and ones. If its promises are `untried`, it is only a lower bound."""
        actor = cast_for(self.game, learner, LEARNER)
        if induction.is_declared_random(actor):
            return None
        if not (needs := induction.affordable_needs(self.game, actor, self.goal, budget)):
            return super().solve(learner, budget)
        found = induction.Induction(self, learner, actor, needs, budget).solve()
        return (super().solve(learner, budget) or found) if found and found.untried else found

    def value(self) -> Value | None:
        """Exact at the sizes that `Minimax` plays. Elsewhere a lower bound, from coins or a smaller game."""
        return minimax.value(self.game.n, self.game.horizon)
