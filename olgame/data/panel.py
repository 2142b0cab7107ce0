"""Learners ranked on several series, each of which is played apart."""

from dataclasses import dataclass
from typing import Any

from olgame.data.comparison import SHOWN, Comparison, Ranking, Standing
from olgame.text import printable, table


@dataclass(repr=False, kw_only=True)
class Panel(Ranking):
    """What `replay` returns for several series. Its standings add up the rounds of all of them.

    Each series has its own range, best expert and best mixture, and every learner starts afresh in it.
    """

    series: dict[str, Comparison]
    """Each series' own comparison, by its name."""

    def parts(self) -> list[Comparison]:
        return list(self.series.values())

    def pooled(self, rows: list[Standing]) -> Standing:
        """One learner's or comparator's results in all the series, as one."""
        first, horizon = rows[0], sum(part.game.horizon for part in self.parts())
        for name, row in zip(self.series, rows, strict=True):
            if row.error:
                return Standing(first.name, player=first.player, error=f"in {name}: {row.error}")
        sums: dict[str, Any] = {}
        for figure in "loss", "regret", "bound", "updates":
            values = [getattr(row, figure) for row in rows]
            sums[figure] = None if None in values else sum(values)
        # Bounds that each hold with high probability do not hold together with the same.
        if len({row.bound_kind for row in rows}) > 1 or first.bound_kind not in ("always", "expected"):
            sums["bound"] = None
        return Standing(
            first.name,
            self.parts()[0].units.score(sums["loss"], horizon),
            **sums,
            bound_kind=None if sums["bound"] is None else first.bound_kind,
            broken=any(row.broken for row in rows),
            column=first.column if len({row.column for row in rows}) == 1 else None,
            player=first.player,
        )

    def facts(self) -> dict[str, Any]:
        series = {name: part.facts() for name, part in self.series.items()}
        return super().facts() | {"series": series}

    def __repr__(self) -> str:
        rounds = sum(part.game.horizon for part in self.parts())
        title = f"{self.sources[0]}: {len(self.series):,} series, played apart, of {rounds:,} rounds in all"
        parts = self.parts()[:SHOWN]
        alone = parts[0].dataset.best_column
        header = ["series", "rounds", *([alone, self.metric] if alone else []), "best learner", self.metric]
        below = [f"{len(self.series) - SHOWN:,} more series are in --json"] * (len(self.series) > SHOWN)
        below += [f"{part.rounds.series}: {note}" for part in parts for note in part.notes]
        each = table(header, map(_cells, parts))
        return "\n".join([self._summary(title, []), "", each, *[""] * bool(below), *map(printable, below)])


def _cells(part: Comparison) -> list[str]:
    cells = [printable(str(part.rounds.series)), f"{part.game.horizon:,}"]
    alone = [row for row in part.standings if row.column is not None]
    for row in *alone, next(row for row in part.standings if row.player):
        cells += [printable(row.column or row.name), "-" if row.score is None else f"{row.score:.6g}"]
    return cells
