"""A matrix match's own figures, as measures: for a tournament's columns, an attack's goal or a reward."""

from typing import Any, ClassVar

import numpy as np

from olgame.arrays import Vector
from olgame.core import Measure, compiled, state
from olgame.core.measure import OfMatch
from olgame.numerics import add, dot, least


class Gap(OfMatch):
    """The gap of the average strategies."""

    needs_moves = False
    figure: ClassVar[str] = "gap"

    def of(self, match: Any) -> float:
        value = getattr(match, self.figure)
        self.require(value is not None, f"it measures a matrix game, not {match.game!r}")
        return value


class LastGap(Gap):
    """The gap of the last round's strategies."""

    figure: ClassVar[str] = "last_gap"


@compiled
class ColumnLoss(Measure):
    """The column's total loss."""

    paid: float = state()

    def update(self, column_weights: Vector, column_losses: Vector) -> None:
        self.paid += dot(column_weights, column_losses)

    def value(self) -> float:
        return self.paid


@compiled
class ColumnRegret(ColumnLoss):
    """The column's total loss minus the best column's."""

    totals: Vector = state()

    def reset(self) -> None:
        self.totals = np.zeros(self.game.columns)

    def update(self, column_weights: Vector, column_losses: Vector) -> None:
        super().update(column_weights, column_losses)
        add(self.totals, column_losses)

    def value(self) -> float:
        return self.paid - least(self.totals)
