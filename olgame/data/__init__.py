"""Real data as an adversary: tables from files and frames, and learners compared on them."""

from olgame.data.columns import as_numbers
from olgame.data.comparison import Comparison, Standing
from olgame.data.contest import replay
from olgame.data.files import read_table
from olgame.data.margin import widest_separator
from olgame.data.table import Table, check_same_index

__all__ = [
    "Comparison",
    "Standing",
    "Table",
    "as_numbers",
    "check_same_index",
    "read_table",
    "replay",
    "widest_separator",
]
