"""A table that knows where its cells came from, so that an error can name the line."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from olgame.arrays import Indices, Vector
from olgame.data import cells
from olgame.errors import BadInput
from olgame.text import printable

if TYPE_CHECKING:
    import polars as pl


@dataclass
class Table:
    """Columns as they were given. Text becomes numbers on request, so an unused column cannot fail."""

    source: str
    frame: "pl.DataFrame"
    places: Indices
    """Each row's line in a text file, or else its number from 1."""
    unit: str = "row"
    start: int = 1
    """The place just below the header."""
    decimal: str | None = None
    """The decimal mark, if the user gave it."""
    shown_marks: frozenset[str] = frozenset()
    """The decimal marks that the file's first lines prove."""
    commas_separate: bool = False
    notes: list[str] = field(default_factory=list)
    _numbers: dict[str, Vector] = field(default_factory=dict, init=False, repr=False)

    @property
    def columns(self) -> list[str]:
        return self.frame.columns

    def error(self, message: str, row: int | None = None) -> BadInput:
        place = "" if row is None else f", {self.unit} {self.places[row]}"
        return BadInput(printable(f"{self.source}{place}: {message}"))

    def find(self, name: Any) -> str:
        """The column of this name, in any case if that leaves no doubt."""
        name = str(name)
        close = [column for column in self.columns if column.casefold() == name.strip().casefold()]
        if name not in self.columns and len(close) != 1:
            raise self.error(f"there is no column {name!r}; choose from {listed(self.columns)}")
        return name if name in self.columns else close[0]

    def kind(self, name: str) -> str:
        """What the column holds: "numbers", "dates", "text" or "nothing"."""
        import polars as pl

        column = self.frame[name]
        if column.dtype.is_float():
            return "numbers" if column.is_not_nan().any() else "nothing"
        if column.null_count() == len(column):
            return "nothing"
        if column.dtype.is_numeric() or column.dtype == pl.Boolean:
            return "numbers"
        if column.dtype != pl.String:
            return "dates" if column.dtype.is_temporal() else "text"
        filled = column.drop_nulls()
        sample = cells.tidy(filled.gather_every(1 + len(filled) // 1000)).drop_nulls()
        if sample.is_empty() and (sample := cells.tidy(filled).drop_nulls()).is_empty():
            return "nothing"
        numbers = cells.parse(sample, ".").is_not_null() | cells.parse(sample, ",").is_not_null()
        if 2 * numbers.sum() >= len(sample):
            return "numbers"
        return "dates" if sample.str.contains(r"^\d{1,4}[-/.]\w{1,3}[-/.]\d|^\d{4}-\d\d$").all() else "text"

    def numbers(self, name: str) -> Vector:
        """The column as numbers, with NaN where it is empty."""
        if name not in self._numbers:
            self._numbers[name] = self._convert(name)
        return self._numbers[name]

    def _convert(self, name: str) -> Vector:
        import polars as pl

        column = self.frame[name]
        if column.dtype == pl.String:
            column = self._parse(name, cells.tidy(column))
        elif (kind := self.kind(name)) in ("dates", "text"):
            raise self.error(f"column {name!r} holds {kind}, not numbers")
        values = column.cast(pl.Float64).to_numpy()
        if (endless := np.isinf(values)).any():
            row = int(endless.argmax())
            raise self.error(f"column {name!r} holds {values[row]}, which is not a finite number", row)
        return values

    def _parse(self, name: str, text: "pl.Series") -> "pl.Series":
        readings = {mark: cells.parse(text, mark) for mark in cells.MARKS}
        votes = cells.votes(readings)
        mark = self.decimal or max(votes, key=votes.__getitem__, default=None)
        if mark is None and len(self.shown_marks) == 1:
            (mark,) = self.shown_marks
        if mark is None and len(doubts := (readings["."] != readings[","]).arg_true()):
            row = doubts[0]
            if not self.commas_separate or text.str.contains(",", literal=True).any():
                raise self.error(
                    f"{text[row]!r} in column {name!r} could be {readings['.'][row]:.12g} or "
                    f"{readings[','][row]:.12g}; name the decimal mark with --decimal . or --decimal ,",
                    row,
                )
        numbers = readings[mark or "."]
        for row in (numbers.is_null() & text.is_not_null()).arg_true()[:1]:
            other = readings["." if mark == "," else ","][row] is not None
            cause = f"does not fit the decimal mark {mark!r}" if other else "is not a number"
            raise self.error(f"{text[row]!r} in column {name!r} {cause}; correct it, or empty the cell", row)
        return numbers


def listed(names: list[Any], most: int = 12) -> str:
    return ", ".join(map(repr, names[:most])) + f" and {len(names) - most:,} more" * (len(names) > most)


def is_frame(data: Any) -> bool:
    """Whether it is a frame or a series of pandas or Polars, neither of which is imported to tell."""
    return any(cls.__module__.partition(".")[0] in ("pandas", "polars") for cls in type(data).__mro__)


def check_same_index(first: Any, second: Any) -> None:
    """Rows are paired by position, which would be wrong for pandas objects that label them differently."""
    left, right = (data.index if hasattr(data, "iloc") else None for data in (first, second))
    if left is not None and right is not None and len(left) == len(right) and not left.equals(right):
        raise BadInput(
            "the two pandas objects have different indexes, so their rows may not belong together; "
            "align them, or pass .to_numpy() to pair them by position"
        )


def from_memory(data: Any, source: str) -> Table:
    """A frame, a series, a dictionary of columns or an array."""
    import polars as pl

    try:
        if hasattr(data, "iloc"):
            parts = list(data.items()) if data.ndim == 2 else [(data.name or source, data)]
            frame = pl.DataFrame([_from_pandas(str(name), part) for name, part in parts])
        elif isinstance(data, pl.LazyFrame):
            frame = data.collect()
        elif isinstance(data, pl.Series):
            frame = data.to_frame(data.name or source)
        elif isinstance(data, pl.DataFrame | dict):
            frame = pl.DataFrame(data, strict=False)
        else:
            array = np.ma.filled(data.astype(float), np.nan) if np.ma.isMA(data) else np.asarray(data)
            columns = enumerate(array.reshape(len(array), -1).T, start=1)
            frame = pl.DataFrame({f"column_{i}": c.tolist() if c.dtype == object else c for i, c in columns})
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise BadInput(f"{source} must be a table: {str(error).splitlines()[0]}") from None
    frame = frame.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
    return Table(source, frame, np.arange(1, frame.height + 1))


def _from_pandas(name: str, series: Any) -> "pl.Series":
    """Without `polars.from_pandas`, which needs PyArrow for text and for nullable numbers."""
    import polars as pl

    if series.dtype.kind in "biuf":
        return pl.Series(name, series.to_numpy(dtype=float, na_value=np.nan))
    if series.dtype.kind == "M":
        return pl.Series(name, series.to_numpy(dtype="datetime64[us]"))
    return pl.Series(name, [None if gap else str(x) for x, gap in zip(series, series.isna(), strict=True)])
