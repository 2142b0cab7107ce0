"""The seats of the Hedge game, for an RL agent."""

import math
from typing import Any, ClassVar

from gymnasium.spaces import Discrete, Space

from olgame.arrays import Vector
from olgame.core.limits import flag
from olgame.core.seat import Step
from olgame.envs.encoding import Encoding, Parts
from olgame.errors import BadInput
from olgame.numerics import add, assign, fill, least, total

MAX_DISCRETE = 20


class GapsEncoding(Encoding):
    """Its observation begins with each action's gap to the best, over the horizon's root, and the time."""

    @classmethod
    def observation_parts(cls, game: Any, side: str) -> Parts:
        return [(game.n, 0.0, game.horizon * (1 / math.sqrt(game.horizon))), (1, 0.0, 1.0)]

    def put_gaps_and_time(self, totals: Vector) -> None:
        out, best, scale = self.observations[self.row], least(totals), 1 / math.sqrt(self.horizon)
        for i in range(len(totals)):
            out[i] = (totals[i] - best) * scale
        out[len(totals)] = self.time_left()


class HedgeLearnerEncoding(GapsEncoding):
    """Its weights are normalised, and `memory` holds the totals."""

    def decode(self, step: Step) -> None:
        self.decode_weights(step)

    def learn(self) -> None:
        add(self.memory, assign(self.infos[self.row], self.shown(0)))

    def observe(self) -> None:
        self.put_gaps_and_time(self.memory)


class HedgeNatureEncoding(GapsEncoding):
    options: ClassVar = {"discrete": False}

    discrete: bool

    def configure(self, game: Any, **options: Any) -> None:
        self.discrete = bool(options["discrete"])

    @classmethod
    def action_space(cls, game: Any, side: str, **options: Any) -> Space[Any]:
        if not flag("discrete", options["discrete"]):
            return super().action_space(game, side)
        if game.n > MAX_DISCRETE:
            raise BadInput(
                f"discrete=True makes 2**n actions, so n must be at most {MAX_DISCRETE}, not {game.n}"
            )
        return Discrete(2**game.n)

    @classmethod
    def observation_parts(cls, game: Any, side: str) -> Parts:
        return [*super().observation_parts(game, side), (game.n, 0.0, 1.0)]

    @classmethod
    def info_parts(cls, game: Any, side: str) -> list[tuple[str, type | int]]:
        return [("weights", game.n)]

    def decode(self, step: Step) -> None:
        if self.discrete:
            losses, bits = step.move(0).values, int(self.actions[self.row, 0])
            for i in range(len(losses)):
                losses[i] = bits >> i & 1
        else:
            self.decode_each(step)

    def observe(self) -> None:
        weights = assign(self.infos[self.row], self.shown(0))
        if self.seat.player.t == 0 and total(weights) == 0:  # it has been shown none yet
            fill(weights, 1 / len(weights))
        self.put_gaps_and_time(self.shown(1))
        self.put(len(weights) + 1, weights, 1.0)
