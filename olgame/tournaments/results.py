"""What a tournament returns."""

import functools
from typing import TYPE_CHECKING, Any

from olgame.tournaments import bootstrap, growth, ranking, standings, statistics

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

    def compare(self, a: Any, b: Any) -> "pl.DataFrame":
        """Learner `a`'s regret minus `b`'s on the same draws, for each game and adversary, with a 95% interval.

        A learner is a label or a player. `better` names the one with less regret, if the interval excludes 0.
        """
        return statistics.compare(self.frame, a, b)

    @functools.cached_property
    def ranking(self) -> "pl.DataFrame":
        """For each game, the learners by their largest mean regret over the adversaries. Ties share a rank.

        A learner with a failed or missing pairing comes last, with a null `rank` and the `reason`.
        """
        return ranking.rank(self.pairs, self._means)

    @functools.cached_property
    def growth(self) -> "pl.DataFrame":
        """The fit regret = `scale` * horizon ** `exponent`, in each `family` of games that differ only in horizon.

        One row for each learner and adversary, and one for the learner's worst case, whose `adversary` is null.
        `low` and `high` are the exponent's 95% interval. `reason` says why a figure is null.
        """
        return growth.fit(self.pairs, self._means)

    @functools.cached_property
    def _means(self) -> dict[tuple[Any, ...], bootstrap.Mean]:
        return bootstrap.mean_regrets(self.frame)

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
