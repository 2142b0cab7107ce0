"""The seats of the convex game, for an RL agent."""

import math
from typing import Any

from olgame.envs.encoding import Encoding, Parts
from olgame.games.convex.geometry import reach_and_diameter
from olgame.numerics import add, assign


class ConvexLearnerEncoding(Encoding):
    """It observes a running sum, kept in `memory`, what it last saw, and the time left.

    The sum is of the gradients. It is shown in units of sqrt(T), and squashed into the range of the rest.
    """

    width: int  # of the sum
    unit: float
    origin: float  # of what it saw
    scale: float

    def configure(self, game: Any, **options: Any) -> None:
        self.width, self.unit = game.dim, game.max_gradient * math.sqrt(game.horizon)
        self.origin, self.scale = 0.0, game.max_gradient

    @classmethod
    def observation_parts(cls, game: Any, side: str) -> Parts:
        summed = game.dim if side == "learner" else game.data_space.size
        return [(summed + game.dim, -1.0, 1.0), (1, 0.0, 1.0)]

    def learn(self) -> None:
        add(self.memory[: self.width], self.shown(0))

    def observe(self) -> None:
        out, seen = self.observations[self.row], assign(self.infos[self.row], self.shown(0))
        for i in range(self.width):
            out[i] = self.memory[i] / math.hypot(self.memory[i], self.unit)
        for i in range(len(seen)):
            out[self.width + i] = min(max((seen[i] - self.origin) / self.scale, -1.0), 1.0)
        out[-1] = self.time_left()


class ConvexNatureEncoding(ConvexLearnerEncoding):
    """The sum is of its own moves, and they and the learner's point are measured from their centres."""

    middle: float

    def configure(self, game: Any, **options: Any) -> None:
        data = game.data_space
        is_bounded = data.reach == data.bounds
        self.width, self.middle = data.size, float(data.centre()[0])
        self.unit = ((reach_and_diameter(data)[0] if is_bounded else 0) or 1.0) * math.sqrt(game.horizon)
        self.origin, self.scale = float(game.centre[0]), game.reach

    def learn(self) -> None:
        played = self.seat.step(0).move(0).values
        for i in range(self.width):
            self.memory[i] += played[i] - self.middle
