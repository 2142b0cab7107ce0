"""Pairs the rows of two tables."""

import numpy as np

from olgame.arrays import Indices
from olgame.data.columns import why_not
from olgame.data.table import Table, listed


def align(table: Table, other: Table, target: str) -> tuple[Indices, str]:
    """For each row of `table`, its row in `other` or -1, and how they were paired."""
    shared = [name for name in table.columns if name in other.columns and name != target]
    keys = [name for name in shared if why_not(table, name) not in (None, "empty")]
    # pandas and R number the rows of each file afresh, so any other key is a better one.
    numbered = [name for name in keys if name.startswith("unnamed") and table.kind(name) == "numbers"]
    keys = [name for name in keys if name not in numbered] or keys
    if keys == numbered != [] and table.frame.height != other.frame.height:
        if all((np.diff(side.numbers(keys[0])) == 1).all() for side in (table, other)) and (
            table.numbers(keys[0])[0] == other.numbers(keys[0])[0]
        ):
            raise table.error(
                f"it has {table.frame.height:,} rows and {other.source} has {other.frame.height:,}, and each "
                "numbers its own; give both a date column, or name the first column if its numbers pair them"
            )
    if keys:
        return _by_key(table, other, keys), f"paired by {listed(keys)}"
    rows = _by_position(table, other)
    # Dates under two different headings still show whether the rows belong together.
    dates = [[name for name in t.columns if t.kind(name) == "dates"] for t in (table, other)]
    if len(dates[0]) == len(dates[1]) == 1:
        mine, theirs = table.frame[dates[0][0]].cast(str), other.frame[dates[1][0]].cast(str)
        for row in np.flatnonzero((mine != theirs.gather(rows)).fill_null(False).to_numpy() & (rows >= 0))[
            :1
        ]:
            raise table.error(
                f"its date is {mine[int(row)]}, but {other.source} has {theirs[int(rows[row])]} there; "
                "give the two columns one name to pair the rows by date",
                row,
            )
    return rows, "paired by position"


def _by_key(table: Table, other: Table, keys: list[str]) -> Indices:
    import polars as pl

    def key_columns(side: Table) -> "pl.DataFrame":
        return pl.DataFrame(
            pl.Series(str(i), side.numbers(name))
            if table.kind(name) == other.kind(name) == "numbers"
            else side.frame[name].cast(pl.String).str.strip_chars().alias(str(i))
            for i, name in enumerate(keys)
        )

    mine, theirs = key_columns(table), key_columns(other)
    if mine.equals(theirs):
        return np.arange(mine.height)
    for row in theirs.is_duplicated().arg_true()[:1]:
        raise other.error(f"{listed(keys)} repeats, so its rows cannot be paired with {table.source}'s", row)
    rows = mine.join(theirs.with_row_index("row"), mine.columns, how="left", maintain_order="left")["row"]
    if rows.null_count() == len(rows):
        raise table.error(f"no value of {listed(keys)} is in {other.source}; write them the same way in both")
    return rows.cast(pl.Int64).fill_null(-1).to_numpy()


def _by_position(table: Table, other: Table) -> Indices:
    """A blank line is padding, or else a round with no values. The counts must tell which."""
    mine, theirs = (side.places - side.start for side in (table, other))
    gaps = [len(side) != side[-1] + 1 for side in (mine, theirs)]
    if len(mine) == len(theirs):
        if all(gaps) and (odd := mine != theirs).any():
            raise table.error(
                f"blank lines here and in {other.source} are in different places, so the rows may not belong "
                "together; delete them, or write NA for a missing value",
                int(odd.argmax()),
            )
        return np.arange(len(mine))
    if mine[-1] != theirs[-1]:
        raise table.error(
            f"it has {len(mine):,} rows, but {other.source} has {len(theirs):,}; give both the same rows, "
            "or a date or index column of the same name"
        )
    rows = np.searchsorted(theirs, mine)
    return np.where(theirs[rows] == mine, rows, -1)
