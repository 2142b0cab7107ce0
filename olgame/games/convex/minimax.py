"""Best play in the convex game, where it is known."""

import math
from typing import Any

import numpy as np

from olgame.arrays import Vector
from olgame.attacks import Value
from olgame.core import Player, state
from olgame.core.spaces import IN_BALL, SUMS_TO_ONE
from olgame.games.hedge import cover
from olgame.native import function
from olgame.numerics import add, blend, dot


class BestPlay(Player):
    """The minimax point, from nature's moves so far. Both sides' minimax players go by it."""

    total: Vector = state()  # of the z; for the quadratic loss, of their offsets from the centre
    share: float = state()
    walk: Vector = state()

    def for_game(self, game: Any) -> Player:
        self.require(
            is_solved(game),
            f"{game!r} is not solved; it plays the quadratic loss up to horizon 1e9, and the linear loss on "
            "a ball, on Reals or in one dimension",
        )
        return self

    def reset(self) -> None:
        self.total, self.walk = np.zeros(self.game.dim), cover.new_walk(self.game.horizon)
        self.share = shrinkage(self.game.horizon)[0] if self.game.is_quadratic else 0.0

    def best_point(self) -> Vector:
        game, left = self.game, max(self.game.horizon - self.t, 1)
        if game.is_quadratic:
            return blend(game.centre, 1.0, self.total, self.share)
        if game.dim == 1:
            upper = cover.first_weight(self.walk, left - 1, self.total[0])
            return np.full(1, game.low + upper * (game.high - game.low))
        return self.total * (-game.reach / math.sqrt(dot(self.total, self.total) + left))

    def take_in(self, z: Vector) -> None:
        add(self.total, z)
        if self.game.is_quadratic:
            add(self.total, self.game.centre, -1.0)
            self.share *= 2 / (1 + math.sqrt(1 + 4 * self.share))  # undoes a step of `shrinkage`


def is_solved(game: Any) -> bool:
    if game.is_quadratic:
        return game.horizon <= 10**9  # `shrinkage` takes a step for each round
    return game.is_linear and (game.form == IN_BALL or game.dim == 1)


def value(game: Any) -> Value | None:
    """Where the linear game is not solved, a fair coin between two opposite moves gives a lower bound."""
    if game.is_quadratic and is_solved(game):
        return Value(game.reach**2 / 2 * shrinkage(game.horizon)[1], True)
    if not game.is_linear:
        return None
    if game.form == IN_BALL and game.dim > 1:
        return Value(game.reach * math.sqrt(game.horizon), True)
    half_width = game.diameter / 2 if game.form == SUMS_TO_ONE else game.reach
    return Value(half_width * 2 * cover.value(game.horizon), is_solved(game))


@function()
def shrinkage(horizon: int) -> tuple[float, float]:
    """For the quadratic loss: a_1, and the sum of all a_t, where a_T = 1 / T and a_(t-1) = a_t + a_t^2."""
    share = total = 1 / horizon
    for _ in range(horizon - 1):
        share += share * share
        total += share
    return share, total
