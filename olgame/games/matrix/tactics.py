"""How the row is attacked. The column then cares only for the row's regret, and not for its own losses."""

from typing import Any

import numpy as np

from olgame.arrays import Vector
from olgame.attacks import Tactics
from olgame.attacks.sequences import Moves
from olgame.core import Adversary, compiled, state
from olgame.engine.verdicts import rounding
from olgame.games.matrix.roles import MatrixAdversary
from olgame.numerics import argmax, dot, fill


@compiled
class BlindColumn(MatrixAdversary):
    """Plays the column that costs the row most. Its own best response might help the row."""

    strategy: Vector = state()

    def reset(self) -> None:
        self.strategy = np.zeros(self.game.columns)

    def respond(self, weights: Vector) -> Vector:
        for column in range(self.game.columns):
            self.strategy[column] = dot(weights, self.game.row_faces[column])
        worst = argmax(self.strategy)
        fill(self.strategy, 0.0)[worst] = 1.0
        return self.strategy


class MatrixTactics(Tactics):
    opening_method = "the row's worst column in each round"
    shows_only_moves = True

    def blind(self) -> Adversary:
        return BlindColumn()

    def best_move(self, moves: Moves, shares: Vector) -> Any:
        losses = self.game.losses @ (shares @ moves["column_weights"])
        return 1.0 * (np.arange(self.game.rows) == losses.argmin())

    @property
    def tie(self) -> float:
        horizon, losses = self.game.horizon, self.game.losses
        size = horizon * float(abs(losses).max())
        return rounding(horizon, size, size, unit=float(np.ptp(losses)))

    def figures_in_common(self) -> dict[str, Any]:
        return super().figures_in_common() | {"n": self.game.rows}
