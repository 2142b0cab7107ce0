"""What a tournament returns."""

import functools
from typing import TYPE_CHECKING, Any

from olgame.tournaments import standings, statistics

if TYPE_CHECKING:
    import polars as pl


class Results:
    """`frame` has one row for each pairing and repeat. Printing it gives the regret table."""

    def __init__(self, matches: "pl.DataFrame", provenance: dict[str, Any] | None = None) -> None:
        self.frame = matches.drop("curve")
        self.provenance = provenance or {}
        """The machines, games, learners and adversaries behind the matches, with users' source code."""
        keys = "game", "horizon", "learner", "adversary", "seed", "repeat"
        self.curves = matches.select(*keys, "curve").drop_nulls("curve")
        """The first 100 repeats' regret after each round, or after 100 evenly spaced ones."""

    def __repr__(self) -> str:
        return standings.as_text(self.pairs, self.failures)

    @functools.cached_property
    def pairs(self) -> "pl.DataFrame":
        """One row for each pairing: mean regret with its 95% interval, the bound, and whether it broke."""
        return statistics.summarise(self.frame)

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
