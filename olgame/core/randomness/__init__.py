"""Brings all that a plain player draws, from whatever generator, under the match's seed."""

from olgame.core.randomness.reach import Reach
from olgame.core.randomness.streams import (
    Randomness,
    long_loans,
    note_started,
    refuse_fixed_seed,
    within_match,
)

__all__ = ["Randomness", "Reach", "long_loans", "note_started", "refuse_fixed_seed", "within_match"]
