"""What is drawn of a matrix game."""

from typing import Any

from olgame.arrays import Vector
from olgame.core import Summary
from olgame.games.matrix.summary import gaps, last_gaps
from olgame.pictures import Panel, Picture, Series


class MatrixPicture(Picture):
    across, comparator = "action", "best row"

    def natures(self, match: Any) -> Series:
        return Series("column's weight", match.column_weights, 0.0, 1.0)

    def learners(self, match: Any) -> Series:
        return Series("row's weight", match.weights, 0.0, 1.0)

    def gaps(self, match: Any) -> dict[str, Vector]:
        return {"each round's strategies": last_gaps(match), "their averages": gaps(match)}

    def panels(self, board: Any, summary: Summary) -> list[Panel]:
        return [self.panel(board, "weights", "Row"), self.panel(board, "column_weights", "Column")]

    def figures(self, board: Any, summary: Summary) -> str:
        return f"{super().figures(board, summary)}   gap {summary.gap:,.3g}"
