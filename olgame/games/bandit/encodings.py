"""The bandit learner's seat, for an RL agent. Nature's is the Hedge game's."""

from typing import Any

import numpy as np

from olgame.arrays import Vector
from olgame.envs.encoding import Parts
from olgame.games.hedge.encodings import HedgeLearnerEncoding


class BanditLearnerEncoding(HedgeLearnerEncoding):
    """`memory` holds what it has paid for each action."""

    is_paid_its_loss = True

    draws: Vector

    def configure(self, game: Any, **options: Any) -> None:
        self.draws = np.zeros(game.n)

    @classmethod
    def observation_parts(cls, game: Any, side: str) -> Parts:
        return [(2 * game.n + 1, 0.0, 1.0)]

    @classmethod
    def info_parts(cls, game: Any, side: str) -> list[tuple[str, type | int]]:
        return [("action", int), ("paid", float)]

    def begin(self) -> None:
        self.draws[:] = 0.0
        self.infos[self.row, 0] = -1.0

    def learn(self) -> None:
        action, loss = int(self.shown(0)[0]), self.shown(1)[0]
        self.draws[action] += 1
        self.memory[action] += loss
        self.infos[self.row, 0], self.infos[self.row, 1] = action, loss

    def observe(self) -> None:
        n, out = len(self.draws), self.observations[self.row]
        for i in range(n):
            out[i] = self.memory[i] / max(self.draws[i], 1.0)
            out[n + i] = self.draws[i] / self.horizon
        out[2 * n] = self.time_left()
