"""What a tournament returns."""

import functools
from typing import TYPE_CHECKING

from olgame.tournaments import standings, statistics

if TYPE_CHECKING:
    import polars as pl


class Results:
    """`frame` has one row for each pairing and repeat. Printing it gives the regret table."""

    def __init__(self, frame: "pl.DataFrame", risks: dict[str, float]) -> None:
        self.frame, self._risks = frame, risks

    def __repr__(self) -> str:
        return standings.as_text(self.pairs, self.failures)

    @functools.cached_property
    def pairs(self) -> "pl.DataFrame":
        """One row for each pairing: mean regret with its 95% interval, the bound, and whether it broke."""
        return statistics.summarise(self.frame, self._risks)

    @property
    def broken(self) -> "pl.DataFrame":
        """The pairings in which a learner's bound failed."""
        return self.pairs.filter("broken")

    @property
    def failures(self) -> "pl.DataFrame":
        """The matches that ended in an error."""
        return self.frame.filter(self.frame["error"].is_not_null())

    @property
    def ok(self) -> bool:
        """Whether every match was played and every bound held."""
        return self.failures.is_empty() and self.broken.is_empty()
