"""The figures of a match in a matrix game."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from olgame.arrays import Vector
from olgame.core import Summary

_STRATEGIES = "weights", "column_weights"


@dataclass
class MatrixSummary(Summary):
    """Its `loss`, `totals` and `regret` are the row's. Every figure is in the units of the matrices."""

    column_loss: float | None = None
    """The column's total loss."""
    column_regret: float | None = None
    """That minus the best column's, against the strategies that the row played."""
    row_average: Vector | None = None
    """The mean of the row's strategies, weighted as the game's `averaging` says."""
    column_average: Vector | None = None
    gap: float | None = None
    """What the two would gain together, each by its best answer to the other's average: 0 at an equilibrium.

    In a zero-sum game that is the duality gap, max(x'A) - min(A y).
    """
    last_gap: float | None = None
    """The same, for the strategies of the last round."""
    _shown: dict[str, Summary] = field(default_factory=dict, repr=False, compare=False)

    def shown_to(self, side: str) -> Summary | None:
        return self._shown.get(side)


def gain(weights: Any, losses: Any) -> Any:
    """What a player would save by its best action: one number, or one for each row."""
    return (weights * (losses - losses.min(axis=-1, keepdims=True))).sum(axis=-1)


def last_gaps(match: Any) -> Vector:
    """The gap of each round's strategies, in a recorded match."""
    return match.game.gap(*map(match.recorded, _STRATEGIES))


def gaps(match: Any) -> Vector:
    """The gap of the averages after each round, in a recorded match."""
    shares = np.arange(1.0, match.game.horizon + 1)[:, None] ** match.game.averaging
    sums = ((shares * match.recorded(name)).cumsum(axis=0) for name in _STRATEGIES)
    return match.game.gap(*(each / shares.cumsum(axis=0) for each in sums))
