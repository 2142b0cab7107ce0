"""Nature's ways to hurt a learner in the convex game."""

import math
from typing import Any

import numpy as np

from olgame.arrays import Vector
from olgame.core import compiled, state
from olgame.games.convex.geometry import TINY, shifted
from olgame.games.convex.roles import ConvexAdversary
from olgame.games.linear.geometry import keep_across, make_unit
from olgame.native import function
from olgame.numerics import add, argmin, assign, fill


@function()
def sideways(total: Vector, lean: Vector) -> Vector:
    """The unit vector at right angles to `total` that goes furthest along `lean`. It needs two dimensions."""
    axis, side = total.copy(), lean.copy()
    make_unit(axis)
    if keep_across(side, axis) == 0:
        fill(side, 0.0)[argmin(np.abs(axis))] = 1.0
        keep_across(side, axis)
    return side


class Pushing(ConvexAdversary):
    """An adversary for the linear and the quadratic loss."""

    z: Vector = state()
    aside: Vector = state()  # a unit vector within the domain, which on a simplex is no axis

    def for_game(self, game: Any) -> Any:
        self.require(game.is_linear or game.is_quadratic, "it plays the linear and the quadratic loss")
        return self

    def reset(self) -> None:
        self.z = np.zeros(self.game.dim)
        self.aside = self.game.corner(self.z) - self.game.centre
        make_unit(self.aside)

    def against(self, x: Vector) -> Vector:
        """Set `z` to what makes x lose most, compared with the centre."""
        game, z = self.game, self.z
        squared_length = shifted(z, x, game.centre, -1.0)
        if game.is_quadratic:
            return assign(z, game.corner(z))
        if squared_length <= TINY * TINY:
            return assign(z, self.aside)
        return assign(z, z, 1 / math.sqrt(squared_length))


@compiled
class ConvexPlan(Pushing):
    """Until round `switch` it hurts the learner's point, or `turns` at right angles to the sum of its moves.

    Those moves are shrunk to `size`. Then it repeats the move that hurts the point of that round, which a
    learner is slow to leave if its steps have shrunk or its sums have grown.
    With `waits` it repeats one move before the switch too.
    """

    turns: bool = False
    waits: bool = False
    size: float = 1.0
    switch: int = 0
    total: Vector = state()

    def reset(self) -> None:
        super().reset()
        self.total = np.zeros(self.game.dim)

    def respond(self, x: Vector) -> Vector:
        if self.t > self.switch or (self.waits and 0 < self.t < self.switch):
            return self.z
        if self.turns and self.t < self.switch:
            assign(self.z, sideways(self.total, x - self.game.centre))
        else:
            self.against(x)
        if self.t < self.switch and self.size < 1:
            add(assign(self.z, self.z, self.size), self.game.centre, (1 - self.size) * self.game.is_quadratic)
        add(self.total, self.z)
        return self.z


def convex_plans(game: Any) -> list[dict[str, Any]]:
    kinds = [(False, False), (False, True), *[(True, False)] * (game.is_linear and game.dim > 1)]
    sizes = 1.0, 0.5, 1 / math.sqrt(game.horizon), 0.0
    return [{"turns": turns, "waits": waits, "size": size} for size in sizes for turns, waits in kinds]
