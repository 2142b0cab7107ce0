"""Noisy data around a centre that moves."""

import numpy as np

from olgame import ConvexAdversary, Vector, compiled, state
from olgame.core.spaces import draw
from olgame.numerics import mix


@compiled
class Drifting(ConvexAdversary):
    """Plays a target that glides between random points of the data space, mixed with a fresh random point.

    Parameters
    ----------
    legs
        How many glides a match has. With 0 the target stays, and the rounds are independent and alike.
    noise
        The share of the fresh point, in [0, 1].

    Examples
    --------
    >>> import olgame as og
    >>> match = og.play(og.ConvexGame(2, 100), "OGD", Drifting(legs=0, noise=0), record=True)
    >>> bool((match.data == match.data[0]).all())
    True
    """

    legs: int = 1
    noise: float = 0.5
    leg: int = state()
    origin: Vector = state()
    goal: Vector = state()

    def validate(self) -> None:
        self.require(self.legs >= 0, "legs must be at least 0")
        self.require(0 <= self.noise <= 1, "noise must lie in [0, 1]")

    def fresh(self) -> Vector:
        game = self.game
        return draw(np.empty(game.data_size), game.data_form, game.data_low, game.data_high, self.rng)

    def reset(self) -> None:
        self.leg, self.origin, self.goal = 0, self.fresh(), self.fresh()

    def respond(self, x: Vector) -> Vector:
        gone = self.t * (self.legs / self.game.horizon)
        if gone >= self.leg + 1:
            self.leg, self.origin, self.goal = int(gone), self.goal, self.fresh()
        z, share = self.fresh(), gone - self.leg
        return mix(z, z, self.noise, (1 - share) * self.origin + share * self.goal, 1 - self.noise)
