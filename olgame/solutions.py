"""Best play where it is known, for players to build on. `attack` rests on the same code."""

from olgame.attacks.cover import first_weight, new_walk
from olgame.attacks.geometry import MAX_MARGIN, ROOM, SHRINK, hug, keep_across, make_unit
from olgame.attacks.minimax import needs_table
from olgame.attacks.small_games import best_weights, corners, cost, outlook, thin, values

__all__ = [
    "MAX_MARGIN",
    "ROOM",
    "SHRINK",
    "best_weights",
    "corners",
    "cost",
    "first_weight",
    "hug",
    "keep_across",
    "make_unit",
    "needs_table",
    "new_walk",
    "outlook",
    "thin",
    "values",
]
