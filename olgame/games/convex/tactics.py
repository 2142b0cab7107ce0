"""How a learner is attacked in the convex game."""

from collections.abc import Iterator
from typing import Any

from olgame.arrays import Vector
from olgame.attacks import Finding, Tactics, Target, Value, best_switches
from olgame.attacks.search.switching import probes
from olgame.attacks.sequences import Moves
from olgame.catalogue import built_in
from olgame.core import NATURE, Adversary
from olgame.core.spaces import Reals
from olgame.games.convex import minimax
from olgame.games.convex.geometry import lowest
from olgame.games.convex.plans import ConvexPlan, convex_plans


class ConvexTactics(Tactics):
    @property
    def has_plans(self) -> bool:
        return self.game.is_linear or self.game.is_quadratic

    @property
    def tie(self) -> float:
        return super().tie * min(self.game.reach * self.game.max_gradient or 1.0, 1.0)

    def blind(self) -> Adversary:
        if minimax.is_solved(self.game):
            return built_in(NATURE)["Minimax"]()  # type: ignore[return-value]
        return ConvexPlan(switch=self.game.horizon) if self.has_plans else super().blind()

    def opening(self) -> Adversary:
        return super().blind()

    def candidates(self, target: Target, budget: float) -> Iterator[Finding]:
        if self.has_plans:
            plans = convex_plans(self.game)
            yield from best_switches(target, ConvexPlan(), plans, probes(self.game.horizon), budget)
        yield from super().candidates(target, budget)

    @property
    def shows_only_moves(self) -> bool:
        return self.game.is_linear  # then the gradient is nature's move

    def best_move(self, moves: Moves, shares: Vector) -> Any:
        mean, space = shares @ moves["data"], self.game.protocol.spaces["points"]
        if self.game.is_quadratic:
            return space.project(mean)
        if self.game.is_linear and not isinstance(space, Reals):
            return lowest(mean, space.form, space.bounds[0], space.bounds[1], True)
        return None

    def value(self) -> Value | None:
        return minimax.value(self.game)
