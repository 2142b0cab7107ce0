"""Reads CSV and Parquet files."""

import codecs
import collections
import gzip
import io
import os
import re
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from olgame.data import cells
from olgame.data.layout import Layout, find_layout, records
from olgame.data.table import Table, from_memory
from olgame.errors import BadInput
from olgame.text import printable

if TYPE_CHECKING:
    import polars as pl

_HEAD_LINES = 100
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_SUMMARY = re.compile(
    r"(grand )?(totals?|totale|totaal|sum|summe|somme|gesamt|mean|average)( \d{4})?:?", re.IGNORECASE
)
_THREE_DECIMALS = re.compile(rb"\.\d{3}(?!\d)")
_FOOTNOTE = re.compile(r"^[#`*]|[^\W\d]{3}.*\s")


def read_table(
    data: Any, *, decimal: str | None = None, header: bool | None = None, name: str = "data"
) -> Table:
    """A CSV or Parquet file, a pandas or Polars frame, or an array, as a `Table`.

    `decimal` ("." or ",") and `header` settle what a file leaves in doubt.
    """
    import polars as pl

    if decimal not in (None, *cells.MARKS):
        raise BadInput(f"the decimal mark must be '.' or ',', not {decimal!r}")
    if not isinstance(data, str | os.PathLike):
        table = from_memory(data, name)
    else:
        source = os.fspath(data)
        try:
            raw = Path(data).expanduser().read_bytes()  # Polars would take a name for a pattern or a URL
            raw = gzip.decompress(raw) if raw.startswith(b"\x1f\x8b") else raw
            if raw.startswith(b"PAR1\x15"):
                table = from_memory(pl.read_parquet(raw), source)
            else:
                table = _from_text(_as_utf8(raw), source, decimal, header)
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise BadInput(
                printable(f"{source}, line {line}: the encoding changes here; save it as CSV in UTF-8")
            ) from None
        except (OSError, EOFError, zlib.error, pl.exceptions.PolarsError, BadInput) as error:
            cause = getattr(error, "strerror", None) or str(error).splitlines()[0]
            raise BadInput(printable(f"cannot read {source}: {cause}")) from None
    table.decimal = decimal
    if table.frame.is_empty():
        raise table.error("it has no rounds")
    return table


def _as_utf8(raw: bytes) -> bytes:
    if raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise BadInput("it is a workbook or an archive; save the table as CSV or Parquet")
    if not raw.isascii():
        from charset_normalizer import from_bytes

        # Column names are too little text to judge by, so the first encoding that fits is taken.
        head = raw[: raw.find(b"\n", 65536) + 1 or None]
        sample = raw if head.isascii() or b"\0" in head else head
        fits = (from_bytes(sample, steps=1, cp_isolation=[name], threshold=10).best() for name in _ENCODINGS)
        fit = next(filter(None, fits), None)
        if fit is None or fit.encoding != "utf_8":
            raw = b"\0" if fit is None else raw.decode(fit.encoding).encode()
        raw = raw.removeprefix(codecs.BOM_UTF8)
    if b"\0" in raw[:4096]:
        raise BadInput("it is neither Parquet nor text in a known encoding; save it as CSV in UTF-8")
    if b"\r" in raw[:65536] and (b"\n" not in raw[:65536] or b"\r\r\n" in raw[:65536]):
        raw = raw.replace(b"\r\r\n", b"\n").replace(b"\r", b"\n")
    return raw.removesuffix(b"\x1a")


def _from_text(raw: bytes, source: str, decimal: str | None, header: bool | None) -> Table:

    stream = io.BytesIO(raw)
    head = b"".join(stream.readline() for _ in range(_HEAD_LINES))
    layout = find_layout(head.decode(), header)
    start = sum(map(len, head.split(b"\n")[: layout.skip])) + layout.skip
    frame = _read_cells(raw, start, layout, decimal)
    places = np.arange(layout.skip + 1, layout.skip + 1 + frame.height)
    notes = list(layout.notes)
    if layout.separator == "," and not (decimal or layout.marks) and _THREE_DECIMALS.search(raw, start):
        notes.append("a point is read as the decimal mark, since commas separate the cells")

    if (blank := _blank_rows(frame)).any() and raw.find(b"NA", start) >= 0:
        frame = _read_cells(raw, start, layout, decimal, as_text=True)  # a row of NA is a round
        blank = _blank_rows(frame)
    if blank.any():
        frame, places = frame.filter(~blank), places[~blank]
    while frame.height > 1 and _ends_in_footer(frame):
        notes.append(f"line {places[-1]} is a total or a footnote, and is left out")
        frame, places = frame[:-1], places[:-1]
    if frame.height and frame[:, -1].has_nulls():  # Polars pads a short row, whose cells may have shifted
        if raw.count(layout.separator.encode(), start) != frame.height * (frame.width - 1):
            _check_widths(raw, layout, int(places[-1]))
    unused = [c.name for c, name in zip(frame, layout.names, strict=True) if name == "unnamed"]
    frame = frame.drop(name for name in unused if frame[name].null_count() == frame.height)
    notes = [f"{source}: {note}" for note in notes]
    return Table(
        source, frame, places, "line", layout.skip + 1, decimal, layout.marks, layout.separator == ",", notes
    )


def _read_cells(
    raw: bytes, start: int, layout: Layout, decimal: str | None, as_text: bool = False
) -> "pl.DataFrame":
    """Polars reads plain numbers itself where the decimal mark is beyond doubt. The rest stays text."""
    import polars as pl

    names = _distinct([name or f"column_{i}" for i, name in enumerate(layout.names, start=1)])
    marks = {decimal} if decimal else layout.marks
    comma = marks == {","} and layout.separator != "," and raw.find(b".", start) < 0
    plain = comma or marks == {"."} or (not marks and (layout.separator == "," or raw.find(b".", start) < 0))

    def read(numbers: bool) -> "pl.DataFrame":
        kinds = [pl.Float64 if numbers and numeric else pl.String for numeric in layout.numeric]
        return pl.read_csv(
            raw,
            has_header=False,
            skip_lines=layout.skip,
            separator=layout.separator,
            schema=dict(zip(names, kinds, strict=True)),
            null_values=["NA", ""] if numbers else [""],
            decimal_comma=comma and numbers,
            raise_if_empty=False,
        )

    try:
        return read(plain and not as_text)
    except pl.exceptions.PolarsError:
        pass
    try:
        return read(False)
    except pl.exceptions.PolarsError:
        # Rows of other lengths, or loose quotes. The standard library can tell on which line.
        rows: list[list[str | None]] = []
        for line, row in _check_widths(raw, layout):
            rows += [[None] * len(names)] * (line - layout.skip - 1 - len(rows))
            rows.append([cell or None for cell in (row + [""] * len(names))[: len(names)]])
        return pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row")


def _check_widths(raw: bytes, layout: Layout, last: int = 0) -> list[tuple[int, list[str]]]:
    """The rows with their lines. None may have too many cells, nor, up to line `last`, too few."""
    width = len(layout.names)
    named = max((i for i, name in enumerate(layout.names, start=1) if name != "unnamed"), default=width)
    rows = [(line, row) for line, _, row in records(raw.decode(), layout.separator) if line > layout.skip]
    for line, row in rows:
        if any(map(str.strip, row[width:])) or (len(row) < named and line <= last):
            raise BadInput(
                f"line {line} has {len(row)} cell{'s' * (len(row) != 1)}, but the table has {width} columns; "
                "keep the separators of empty cells, and put quotes round a cell that holds one"
            )
    return rows


def _blank_rows(frame: "pl.DataFrame") -> Any:
    import polars as pl

    empty = [pl.col(pl.Float64).is_null(), pl.col(pl.String).str.strip_chars().fill_null("") == ""]
    if not all(column.has_nulls() for column in frame if column.dtype != pl.String):
        return np.zeros(frame.height, bool)
    return frame.select(pl.all_horizontal(empty)).to_series().to_numpy()


def _ends_in_footer(frame: "pl.DataFrame") -> bool:
    first, *others = frame.row(-1)
    if first is None and frame.height > 3 and len(others) > 1 and not frame[:-1, 0].has_nulls():
        return all(map(_ends_in_its_sum, frame.get_columns()[1:]))
    if not (isinstance(first, str) and others) or (frame[:, 0] == first).sum() > 1:
        return False
    alone = all(cell is None for cell in others)
    return bool(_SUMMARY.fullmatch(first.strip()) or (alone and _FOOTNOTE.search(first)))


def _ends_in_its_sum(column: "pl.Series") -> bool:
    if not column.dtype.is_float():
        return False
    values = column.to_numpy()
    return bool(np.count_nonzero(values[:-1]) > 1 and np.isclose(np.nansum(values[:-1]), values[-1], 1e-4, 0))


def _distinct(names: list[str]) -> list[str]:
    for name, count in collections.Counter(names).items():
        if count > 1 and name != "unnamed":
            raise BadInput(f"the header names {count} columns {name!r}; give each its own name")
    return [f"unnamed_{i}" if name == "unnamed" else name for i, name in enumerate(names, start=1)]
