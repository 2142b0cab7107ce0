"""The seats of the linear game, for an RL agent."""

import math
from typing import Any, ClassVar

from olgame.arrays import Vector
from olgame.core.limits import checked_margin
from olgame.core.seat import Step
from olgame.envs.encoding import Encoding, Parts
from olgame.games.linear.geometry import USUAL_MARGIN
from olgame.native import function
from olgame.numerics import add, assign, dot, fill, mix


@function()
def _inverse_length(vector: Vector) -> float:
    length = math.sqrt(dot(vector, vector))
    return 1 / length if length > 1e-150 else 0.0


class LinearLearnerEncoding(Encoding):
    """`memory` holds the sum of y x."""

    counts = "mistakes"

    radius: float

    @classmethod
    def observation_parts(cls, game: Any, side: str) -> Parts:
        return [(3 * game.dim, -1.0, 1.0), (1, 0.0, 1.0)]

    @classmethod
    def info_parts(cls, game: Any, side: str) -> list[tuple[str, type | int]]:
        return [("point", game.dim), ("label", float)]

    def begin(self) -> None:
        self.radius = 1e-150
        fill(self.seat.step(0).move(0).values, 0.0)

    def learn(self) -> None:
        x, y, info = self.shown(0), self.shown(1)[0], self.infos[self.row]
        add(self.memory, assign(info[: len(x)], x), y)
        info[len(x)] = y
        self.radius = max(self.radius, math.sqrt(dot(x, x)))

    def observe(self) -> None:
        dim, info, w = len(self.memory), self.infos[self.row], self.seat.step(0).move(0).values
        self.put(0, self.memory, 1 / (self.radius * max(self.seat.player.t, 1)))
        self.put(dim, info[:dim], info[dim] / self.radius)
        self.put(2 * dim, w, _inverse_length(w))
        self.observations[self.row, 3 * dim] = self.time_left()


class LinearNatureEncoding(Encoding):
    """With a margin it draws a separator, kept in `memory`, and moves each point to keep that margin."""

    options: ClassVar = {"margin": USUAL_MARGIN}
    counts = "mistakes"

    margin: float  # 0 for none

    def configure(self, game: Any, **options: Any) -> None:
        self.margin = checked_margin(options["margin"]) or 0.0

    @classmethod
    def observation_parts(cls, game: Any, side: str) -> Parts:
        return [(2 * game.dim, -1.0, 1.0), (2, 0.0, 1.0)]

    @classmethod
    def info_parts(cls, game: Any, side: str) -> list[tuple[str, type | int]]:
        return [("weights", game.dim)]

    def begin(self) -> None:
        separator, axis = self.seat.step(0).move(0), self.memory
        separator.is_absent = self.margin == 0
        if self.margin > 0:
            for i in range(len(axis)):
                axis[i] = self.seat.rng.standard_normal()
            assign(separator.values, assign(axis, axis, _inverse_length(axis)))

    def decode(self, step: Step) -> None:
        self.decode_each(step)
        x, y, axis = step.move(0).values, step.move(1).values[0], self.memory
        if self.margin > 0 and not self.is_waived:
            # The factors next to 1 keep rounding from taking a point out of the ball or into the margin.
            assign(x, x, min(1.0, _inverse_length(x) * (1 - 1e-12)))
            height, wanted = y * dot(axis, x), self.margin * (1 + 1e-9) + 1e-14
            if height < wanted:
                add(x, axis, -y * height)
                room = math.sqrt(1 - wanted * wanted) * (1 - 1e-12)
                mix(x, axis, y * wanted, x, min(1.0, room * _inverse_length(x)))

    def observe(self) -> None:
        dim, out = len(self.memory), self.observations[self.row]
        w = assign(self.infos[self.row], self.shown(0))
        self.put(0, w, _inverse_length(w))
        self.put(dim, self.memory, 1.0)
        out[2 * dim], out[2 * dim + 1] = 1 - 1 / (1 + math.sqrt(dot(w, w))), self.time_left()
