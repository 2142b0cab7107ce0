"""The seats of the linear game."""

import math
from typing import Any

from gymnasium.spaces import Space

from olgame.arrays import Vector
from olgame.envs.lens import Lens, Options, Parts, unit_box
from olgame.games.fouls import MAX_COORDINATE
from olgame.native import function
from olgame.numerics import add, assign, dot, fill, mix


@function()
def _inverse_length(vector: Vector) -> float:
    length = math.sqrt(dot(vector, vector))
    return 1 / length if length > 1e-150 else 0.0


class _Unbounded(Lens):
    @classmethod
    def legal_range(cls, space: Any) -> tuple[float, float]:
        """The game takes any w and any x, so the Box is only where sampling and training look."""
        return -MAX_COORDINATE, MAX_COORDINATE


class LinearLearnerLens(_Unbounded):
    moves_first = True

    radius: float

    @classmethod
    def action_space(cls, game: Any, options: Options) -> Space[Any]:
        return unit_box(game.dim, -1.0)

    @classmethod
    def observation_parts(cls, game: Any) -> Parts:
        return [(3 * game.dim, -1.0, 1.0), (1, 0.0, 1.0)]

    @classmethod
    def exact_parts(cls, game: Any) -> dict[str, int | None]:
        return {"point": game.dim, "label": None}

    def begin(self) -> None:
        self.radius = 1e-150
        fill(self.seat.move, 0.0)

    def decode(self) -> None:
        assign(self.seat.move, self.actions[self.row])

    def learn(self) -> None:
        x, y, exact = self.seat.shown, self.seat.given, self.exact[self.row]
        add(self.own, assign(exact[: len(x)], x), y)
        exact[len(x)] = y
        self.radius = max(self.radius, math.sqrt(dot(x, x)))

    def observe(self) -> None:
        dim, exact, w = self.game.dim, self.exact[self.row], self.seat.move
        self.put(0, self.own, 1 / (self.radius * max(self.seat.player.t, 1)))
        self.put(dim, exact[:dim], exact[dim] / self.radius)
        self.put(2 * dim, w, _inverse_length(w))
        self.observations[self.row, 3 * dim] = self.time_left()


class LinearNatureLens(_Unbounded):
    """With a margin it draws a separator, kept in `own`, and moves each point until it keeps that margin."""

    moves_first = False

    margin: float  # 0 for none
    waived: bool  # for this match, because a player with a separator of its own has the seat

    def configure(self, options: Options) -> None:
        self.margin = options.margin or 0.0

    @classmethod
    def action_space(cls, game: Any, options: Options) -> Space[Any]:
        return unit_box(game.dim + 1, -1.0)

    @classmethod
    def observation_parts(cls, game: Any) -> Parts:
        return [(2 * game.dim, -1.0, 1.0), (2, 0.0, 1.0)]

    @classmethod
    def exact_parts(cls, game: Any) -> dict[str, int | None]:
        return {"weights": game.dim}

    def begin(self) -> None:
        self.waived, self.seat.answer = False, self.margin > 0
        if self.margin > 0:
            for i in range(self.game.dim):
                self.own[i] = self.seat.rng.standard_normal()
            assign(self.seat.move, assign(self.own, self.own, _inverse_length(self.own)))

    def decode(self) -> None:
        x, action, axis = self.seat.move, self.actions[self.row], self.own
        assign(x, action[: len(x)])
        y = self.seat.answer = 1.0 if action[len(x)] >= 0 else -1.0
        if self.margin > 0 and not self.waived:
            # The factors next to 1 keep rounding from taking a point out of the ball or into the margin.
            assign(x, x, min(1.0, _inverse_length(x) * (1 - 1e-12)))
            height, wanted = y * dot(axis, x), self.margin * (1 + 1e-9) + 1e-14
            if height < wanted:
                add(x, axis, -y * height)
                room = math.sqrt(1 - wanted * wanted) * (1 - 1e-12)
                mix(x, axis, y * wanted, x, min(1.0, room * _inverse_length(x)))

    def observe(self) -> None:
        dim, out = self.game.dim, self.observations[self.row]
        w = assign(self.exact[self.row], self.seat.shown)
        self.put(0, w, _inverse_length(w))
        self.put(dim, self.own, 1.0)
        out[2 * dim], out[2 * dim + 1] = 1 - 1 / (1 + math.sqrt(dot(w, w))), self.time_left()
