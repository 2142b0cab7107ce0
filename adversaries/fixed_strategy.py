"""The column player that never learns."""

from typing import Any

import numpy as np

from olgame import MatrixAdversary, Player, Vector, compiled
from olgame.core.spaces import distribution


@compiled
class FixedStrategy(MatrixAdversary):
    """Plays one mixed strategy in every round.

    Parameters
    ----------
    weights
        A weight for each column. By default they are even.

    Examples
    --------
    >>> import olgame as og
    >>> game = og.MatrixGame([[0, 1], [1, 0]], horizon=100)
    >>> og.play(game, "FTL", FixedStrategy([0.75, 0.25])).regret
    0.25
    """

    oblivious = True

    weights: Vector | None = None

    def for_game(self, game: Any) -> Player:
        if self.weights is not None:
            distribution("FixedStrategy's weights", self.weights, game.columns)
        return self

    def respond(self, weights: Vector) -> Vector:
        if self.weights is None:
            return np.full(self.game.columns, 1 / self.game.columns)
        return self.weights.copy()
