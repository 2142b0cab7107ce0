"""Real data as an adversary: tables from files and frames, and learners compared on them."""

from olgame.data.columns import as_numbers, played_columns
from olgame.data.comparison import Comparison, Standing
from olgame.data.dataset import Dataset
from olgame.data.files import read_table
from olgame.data.frames import check_same_index
from olgame.data.margin import widest_separator
from olgame.data.panel import Panel
from olgame.data.run import replay
from olgame.data.table import Table

__all__ = [
    "Comparison",
    "Dataset",
    "Panel",
    "Standing",
    "Table",
    "as_numbers",
    "check_same_index",
    "played_columns",
    "read_table",
    "replay",
    "widest_separator",
]
