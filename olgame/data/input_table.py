"""A table that knows where its cells came from, so that an error can name the line."""

import fnmatch
import functools
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from olgame.arrays import Indices, Matrix, Vector
from olgame.data import cells, dates
from olgame.data.options import Dialect, listed, several
from olgame.errors import BadInput
from olgame.text import printable

Converted = tuple[pl.Series, BadInput | None]  # a column's numbers, and why it cannot play, if it cannot
_BLOCK = 2**15  # rows, which stay in the cache while they are transposed
_ROW_NUMBERS = re.compile(r"unnamed(_\d+)*|(index_)?level_\d+")
_IDENTIFIER = re.compile(r"(.*_)?id|index|idx|row|rownames|no|nr|")


@dataclass
class InputTable:
    """Columns as they were given. Text becomes numbers on request, so an unused column cannot fail."""

    source: str
    frame: pl.DataFrame
    places: Indices
    """Each row's line in a text file, or else its number from 1."""
    unit: str = "row"
    start: int = 1
    """The line or row just below the header."""
    shown_marks: frozenset[str] = frozenset()
    """The decimal marks that cells in the file's first lines cannot be read without."""
    commas_separate: bool = False
    index: list[str] = field(default_factory=list)
    """The columns that hold a pandas index."""
    label: str | None = None
    """The column of labels, if the format has one. Every other column is then a coordinate."""
    dialect: Dialect = field(default_factory=Dialect)
    notes: list[str] = field(default_factory=list)
    _kinds: dict[str, str] = field(default_factory=dict, init=False, repr=False)
    _numbers: dict[str, Converted] = field(default_factory=dict, init=False, repr=False)

    @functools.cached_property
    def columns(self) -> list[str]:
        return self.frame.columns

    def error(self, message: str, row: int | None = None) -> BadInput:
        place = "" if row is None else f", {self.unit} {self.places[row]}"
        return BadInput(printable(f"{self.source}{place}: {message}"))

    def column(self, name: str) -> pl.Series:
        """A column without its name, since Polars would take one such as ^x$ or * for a pattern."""
        return self.frame[name].alias("")

    def cell(self, name: str, row: int) -> str:
        """A cell as text."""
        value = self.column(name)[int(row)]
        return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value).strip()

    def gap(self, name: str, row: int, cause: str) -> BadInput:
        """The error for a cell with no value."""
        shown = f"holds {self.cell(name, row)!r}" if self.cell(name, row) else "is empty or NA"
        return self.error(f"column {name!r} {shown}, {cause}", row)

    def note_left_out(self, rows: Indices, reason: str) -> str:
        many, places = "s" * (len(rows) > 1), listed(self.places[rows].tolist(), 5)
        return f"Left out {len(rows):,} row{many} with {reason}: {self.unit}{many} {places}"

    def get(self, name: Any) -> str | None:
        return _closest(self.columns, str(name))

    def find(self, name: Any) -> str:
        """The column of this name, in any case if that leaves no doubt. With no header, 3 is column_3."""
        if (found := self.get(name)) is None:
            raise self.error(f"there is no column {str(name)!r}; choose from {listed(self.columns)}")
        return found

    def select(self, given: Any, among: list[str] | None = None, besides: Any = ()) -> list[str]:
        """The columns, or the names in `among`, that are given in full or by a pattern with * and ?.

        A pattern passes over those in `besides`.
        """
        names, found = self.columns if among is None else among, []
        for part in split_names(given, names):
            pattern = part.strip().casefold().replace("[", "[[]")
            if name := _closest(names, part):
                found.append(name)
            elif matches := [name for name in names if fnmatch.fnmatchcase(name.casefold(), pattern)]:
                found += [name for name in matches if name not in besides]
            else:
                raise self.error(f"there is no column {part!r}; choose from {listed(names)}")
        return list(dict.fromkeys(found))

    def filled(self, name: str) -> pl.Series:
        """A column of text, with null for the usual marks of a missing value. It is quicker than `tidy`."""
        column, marks = self.column(name), [*cells.MISSING, "nat", "NaT", "NaN", " ", *self.dialect.missing]
        gaps = column.is_in([*marks, *map(str.upper, marks), *map(str.title, marks)])
        return column.set(gaps, None) if gaps.any() else column

    def sample(self, name: str) -> pl.Series:
        """Up to 1,000 of the values in a column of text."""
        column = self.column(name).drop_nulls()
        sample = cells.tidy(column.gather_every(1 + len(column) // 1000), self.dialect.missing).drop_nulls()
        return sample if len(sample) else cells.tidy(column, self.dialect.missing).drop_nulls()[:1000]

    def kind(self, name: str) -> str:
        """What the column holds: "numbers", "booleans" written as words, "dates", "text" or "nothing"."""
        if name not in self._kinds:
            self._kinds[name] = self._kind(name)
        return self._kinds[name]

    def _kind(self, name: str) -> str:
        column = self.column(name)
        if column.null_count() == len(column):
            return "nothing"
        if column.dtype.is_float():
            first = column[0]  # the first cell nearly always decides, which saves time in a wide table
            filled = (first is not None and not np.isnan(first)) or column.is_not_nan().any()
            return "numbers" if filled else "nothing"
        if column.dtype.is_numeric() or column.dtype == pl.Boolean:
            return "numbers"
        if column.dtype != pl.String:
            return "dates" if column.dtype.is_temporal() else "text"
        if (sample := self.sample(name)).is_empty():
            return "nothing"
        words = sample.filter(~cells.is_number(cells.readings(sample)))
        # One word among numbers, however often it comes, is a mark for a missing value.
        if 2 * len(words) <= len(sample) or (len(words) < len(sample) and words.n_unique() == 1):
            return "numbers"
        if words.str.to_lowercase().is_in(list(cells.BOOLEANS)).all():
            return "booleans"
        few = sample.gather_every(1 + len(sample) // 50)
        return "dates" if 2 * sum(map(dates.is_date, few)) > len(few) else "text"

    def numbers(self, name: str) -> Vector:
        """The column as numbers, with NaN where it is empty."""
        return self.matrix([name])[:, 0]

    def matrix(self, names: list[str]) -> Matrix:
        """These columns side by side, as numbers."""
        columns = [self._convert(name) for name in names]
        if fault := next((fault for _, fault in columns if fault), None):
            raise fault
        frame = pl.DataFrame([column.alias(str(i)) for i, (column, _) in enumerate(columns)])
        result = np.empty((self.frame.height, len(names)))
        for start in range(0, len(result), _BLOCK):
            result[start : start + _BLOCK] = frame.slice(start, _BLOCK).to_numpy()
        return result

    def probe(self, name: str, rows: int | None = None) -> Vector:
        """A column or its first rows, with NaN too for a cell that `numbers` refuses."""
        return self._convert(name)[0].slice(0, rows).to_numpy()

    def has_words(self, name: str) -> bool:
        return self._convert(name)[1] is not None

    def has_percent_signs(self, name: str) -> bool:
        is_written = self.column(name).dtype == pl.String and self.kind(name) == "numbers"
        return is_written and bool(self.sample(name).str.contains("%").any())

    def is_whole(self, name: str) -> bool:
        """Whether it holds numbers, and none with a fraction."""
        parts = (self.probe(name, rows) for rows in (100, None))
        return self.kind(name) == "numbers" and not any((np.floor(part) < part).any() for part in parts)

    def can_label(self, name: str) -> bool:
        """Whether it could say which row is which, as text, dates and whole numbers can."""
        text = self.kind(name) == "text" and self.column(name).dtype == pl.String  # not lists or bytes
        return text or self.kind(name) == "dates" or self.is_whole(name)

    def is_row_numbers(self, name: str) -> bool:
        """Whether it holds whole numbers under no name, as pandas and R write them."""
        return bool(_ROW_NUMBERS.fullmatch(plain(name))) and self.is_whole(name)

    def is_identifier(self, name: str) -> bool:
        """Whether it holds row numbers, or whole numbers under a name such as id."""
        named = name.isascii() and _IDENTIFIER.fullmatch(plain(name))
        if named and self.is_whole(name):
            return bool(np.nanmax(self.probe(name)) > 1)  # 0 and 1 under "no" are an expert's advice
        return self.is_row_numbers(name)

    def key(self, name: str) -> pl.Series:
        """The column as it is compared: text has no padding and no case."""
        column = self.column(name)
        return column.str.strip_chars().str.to_lowercase() if column.dtype == pl.String else column

    def repeats(self, names: list[str]) -> bool:
        """Whether two rows have the same cells in these columns."""
        return self.frame[list(dict.fromkeys(names))].n_unique() < self.frame.height

    def groups(self, names: list[str]) -> Indices:
        """For each row, the first row that has the same keys in these columns."""
        keys = pl.DataFrame({str(i): self.key(name) for i, name in enumerate(names)})
        return keys.with_row_index("row").select(pl.col("row").min().over(keys.columns))["row"].to_numpy()

    def _convert(self, name: str) -> Converted:
        if name in self._numbers:
            return self._numbers[name]
        column, fault = self.column(name), None
        if column.dtype == pl.String:
            column, fault = self._parse(name, cells.tidy(column, self.dialect.missing))
        elif (kind := self.kind(name)) in ("dates", "text"):
            column = column.is_null().cast(pl.Float64) * np.nan
            fault = self.error(f"column {name!r} holds {kind}, not numbers")
        column = column if column.dtype == pl.Float64 else column.cast(pl.Float64)
        if self.dialect.missing:  # -999 is -999.0 too
            marks = pl.Series(self.dialect.missing).cast(pl.Float64, strict=False).drop_nulls().to_list()
            column = column.set(column.is_in(marks).fill_null(False), None)
        if not np.isfinite(float(column.sum())) and (endless := column.is_infinite()).any():
            row = endless.arg_true()[0]
            fault = self.error(f"column {name!r} holds {column[row]}, which is not a finite number", row)
            column = column.set(endless.fill_null(False), None)
        self._numbers[name] = column, fault
        return column, fault

    def _parse(self, name: str, text: pl.Series) -> Converted:
        if (answers := cells.yes_or_no(text)) is not None:
            return answers, None
        readings = cells.readings(text)
        votes = cells.votes(readings)
        mark = self.dialect.decimal or max(votes, key=votes.__getitem__, default=None)
        if mark is None and len(self.shown_marks) == 1:
            (mark,) = self.shown_marks
        numbers = readings[mark or "."]
        if mark is None and len(doubts := (readings["."] != readings[","]).arg_true()):
            row = doubts[0]
            if not self.commas_separate or text.str.contains(",", literal=True).any():
                return numbers, self.error(
                    f"{text[row]!r} in column {name!r} could be {readings['.'][row]:.12g} or "
                    f"{readings[','][row]:.12g}; name the decimal mark with --decimal . or --decimal ,",
                    row,
                )
        if (strange := numbers.is_null() & text.is_not_null()).any():
            row = strange.arg_true()[0]
            other = readings["." if mark == "," else ","][row] is not None
            cause = f"does not fit the decimal mark {mark!r}" if other else "is not a number"
            fix = "correct it" + ", or give it to --missing if it marks a missing value" * (not other)
            return numbers, self.error(f"{text[row]!r} in column {name!r} {cause}; {fix}", row)
        return numbers, None


def _closest(names: list[str], name: str) -> str | None:
    """The same name, or the only one that differs in case or in how its words are separated."""
    if name in names:
        return name
    for form in str.casefold, plain:
        wanted = form(name.strip())
        close = [other for other in names if wanted and form(other) in (wanted, f"column_{wanted}")]
        if close or set(name) & set("*?,"):
            break
    return close[0] if len(close) == 1 else None


def split_names(given: Any, names: list[str]) -> list[str]:
    """An option's values, each split at its commas unless it is one of `names` as it stands."""
    texts = map(str, several(given))
    return [part for text in texts for part in ([text] if _closest(names, text) else text.split(","))]


@functools.lru_cache(2**17)
def plain(name: str) -> str:
    """A name's words in lower case: storeId and "Store ID" are both store_id."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))
