"""Matrix games."""

from olgame.games.matrix.measures import ColumnLoss, ColumnRegret, Gap, LastGap
from olgame.games.matrix.roles import MatrixAdversary
from olgame.games.matrix.rules import MatrixGame

__all__ = ["ColumnLoss", "ColumnRegret", "Gap", "LastGap", "MatrixAdversary", "MatrixGame"]
