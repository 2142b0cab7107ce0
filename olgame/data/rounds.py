"""A table as the rounds of a game."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from olgame.arrays import Indices, Matrix, Vector
from olgame.data import cells
from olgame.data.alignment import align
from olgame.data.columns import choose, matrix, why_not
from olgame.data.table import Table, listed
from olgame.errors import BadInput


@dataclass
class Rounds:
    """The rows that can be played, in the data's own units."""

    table: Table
    rows: Indices
    """Each round's row in the table."""
    columns: list[str]
    left_out: dict[str, str]
    values: Matrix
    """Forecasts, losses or points."""
    target: str | None = None
    answers: Vector = field(default_factory=lambda: np.zeros(0))
    """Outcomes, or labels of -1 and +1."""
    notes: list[str] = field(default_factory=list)
    future: Indices = field(default_factory=lambda: np.zeros(0, np.int64))
    """The table's rows after the last outcome, which are predicted but not scored."""

    def oldest_first(self) -> None:
        """Turn round a table that starts with its latest date, or the learners would see the future."""
        for name in [name for name, why in self.left_out.items() if why == "dates"][:1]:
            column = self.table.frame[name]
            first, last = str(column[0]), str(column[-1])
            # Dates that start with the year sort as text; others may have the day or the month first.
            if first > last and column.cast(str).str.contains(r"^\d{4}\D\d\d(\D\d\d|$)").all():
                if not column.has_nulls() and column.is_sorted(descending=True):
                    self.rows, self.answers = self.rows[::-1], self.answers[::-1]
                    self.values = self.values[::-1].copy()
                    self.notes.append(f"The dates in {name!r} fall, so the last row is played first")

    def set_aside_future(self) -> None:
        end = len(self.answers) - int(np.isnan(self.answers[::-1]).argmin())
        self.future = self.rows[end:][~np.isnan(self.values[end:]).all(axis=1)]
        if len(self.future):
            self.notes.append(f"Rows after the last outcome, which --out predicts: {len(self.future):,}")

    def drop(self, unwanted: Any, reason: str) -> None:
        if unwanted.all():
            raise self.table.error(f"every row has {reason}")
        if count := int(unwanted.sum()):
            places = listed(self.table.places[self.rows[unwanted]].tolist(), 5)
            many = "s" * (count > 1)
            self.notes.append(f"Left out {count:,} row{many} with {reason}: {self.table.unit}{many} {places}")
            kept = ~unwanted
            self.rows, self.values, self.answers = self.rows[kept], self.values[kept], self.answers[kept]

    def refuse(self, faults: Any, cause: str) -> None:
        if faults.any():
            row, column = divmod(int(faults.argmax()), len(self.columns))
            value = self.values[row, column]
            shown = "is empty" if math.isnan(value) else f"holds {value:.12g}"
            raise self.table.error(f"column {self.columns[column]!r} {shown}, {cause}", self.rows[row])

    def span(self, given: Any) -> tuple[float, float]:
        """The range that is mapped onto [0, 1]: the given one, or [0, 1] itself, or the data's."""
        low = float(self.answers.min(initial=np.nanmin(self.values)))
        high = float(self.answers.max(initial=np.nanmax(self.values)))
        if given is None:
            if not high - low < 1e150:
                raise self.table.error(f"its range, {low:g} to {high:g}, is too wide to square")
            if low >= 0 and high <= 1:
                return 0.0, 1.0
            return low, high if high > low else low + max(1.0, abs(low))
        try:
            low, high = map(float, given)
        except (TypeError, ValueError):
            raise BadInput(f"the range must be two numbers, low and high, not {given!r}") from None
        if not 0 < high - low < 1e150:
            raise BadInput(f"the range must be finite, with its low end first, not {low:g} to {high:g}")
        outside = f"outside the range {low:.12g} to {high:.12g}"
        self.refuse((self.values < low) | (self.values > high), outside)
        for i in np.flatnonzero((self.answers < low) | (self.answers > high))[:1]:
            raise self.table.error(f"the outcome is {self.answers[i]:.12g}, {outside}", self.rows[i])
        return low, high


def gather(
    kind: str, table: Table, second: Table | None, target: Any, columns: Any, ignore: Any, positive: Any
) -> Rounds:
    """The rounds of a game of this kind. `second` holds the target, if `table` does not."""
    rows = np.arange(table.frame.height)
    if kind in ("hedge", "bandit"):
        used, left_out = choose(table, None, columns, ignore)
        rounds = Rounds(table, rows, used, left_out, matrix(table, used), notes=list(table.notes))
        rounds.oldest_first()
        rounds.refuse(np.isnan(rounds.values), "but every action needs a loss; for forecasts, give --target")
        return rounds

    holder = second or table
    notes: list[str] = []
    name = _only_column(holder, second is not None) if target is None else holder.find(target)
    if holder.kind(name) == "nothing":
        raise holder.error(f"column {name!r} is empty")
    if kind == "linear":
        answers = _labels(holder, name, positive, notes)
    elif holder.kind(name) == "text":
        first = int(holder.frame[name].is_not_null().arg_max() or 0)
        raise holder.error(
            f"column {name!r} holds text, such as {holder.frame[name][first]!r}; "
            "for labels, add --game linear",
            first,
        )
    else:
        answers = holder.numbers(name)
    known, own = answers, name if name in table.columns else None
    if second is not None:
        pairs, how = align(table, second, name)
        answers = np.where(pairs >= 0, answers[pairs], np.nan)
        notes += [*second.notes, f"The target is in {second.source}, {how}"]
        # Two files may each call a column by one name, unless it is the target that was asked for.
        if own and target is None and not np.array_equal(table.numbers(own), answers, equal_nan=True):
            own = None
    used, left_out = choose(table, own, columns, ignore, known if kind == "experts" else None)
    left_out |= {own: "named like the target"} if second and own else {}
    rounds = Rounds(table, rows, used, left_out, matrix(table, used), name, answers, table.notes + notes)
    rounds.oldest_first()
    if kind == "experts":
        rounds.set_aside_future()
    rounds.drop(np.isnan(rounds.answers), "no label" if kind == "linear" else "no outcome")
    if kind == "linear":
        rounds.refuse(np.isnan(rounds.values), "but a point needs every coordinate")
    elif (gaps := np.isnan(rounds.values)).any():
        rounds.drop(gaps.all(axis=1), "no forecast")
    return rounds


def _only_column(table: Table, separate: bool) -> str:
    names = table.columns
    if separate and len(names) > 1:
        names = [name for name in names if why_not(table, name) is None]
    if not separate or len(names) != 1:
        raise table.error(f"name the column to predict with --target; choose from {listed(table.columns)}")
    return names[0]


def _labels(table: Table, name: str, positive: Any, notes: list[str]) -> Vector:
    """-1 and +1, with NaN for no label."""
    import polars as pl

    if table.kind(name) == "numbers":
        column = pl.Series(table.numbers(name)).fill_nan(None)
        if isinstance(positive, str):
            number = pl.Series([positive]).cast(pl.Float64, strict=False)[0]
            positive = (
                {"true": 1.0, "false": 0.0}.get(positive.lower(), positive) if number is None else number
            )
    else:
        text = table.frame[name].cast(pl.String).str.strip_chars()
        column = text if set(text.drop_nulls().unique()) == {"+", "-"} else cells.tidy(text)
    classes = column.drop_nulls().unique().sort().to_list()
    if positive is None:
        if len(classes) != 2 and classes not in ([-1], [0], [1]):
            raise table.error(
                f"column {name!r} must hold two labels, not {listed(classes, 5)}; "
                "name the one that is +1 with --positive"
            )
        positive = classes[1] if len(classes) == 2 else 1
    elif positive not in classes:
        raise table.error(f"no label in column {name!r} is {positive!r}; choose from {listed(classes)}")
    notes.append(f"The label {positive!r} is +1, and any other is -1")
    return (column == positive).cast(pl.Float64).to_numpy() * 2 - 1
