"""Which columns take part, and why the others do not."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from olgame.arrays import Matrix, Vector
from olgame.data.table import Table, from_memory, is_frame

_INDEX = re.compile(
    r"|unnamed.*|level_\d|__index_level_\d+__|#|no\.?|nr|t|idx|row|rownames|round|step|period|datum"
    r"|time|hour|day|weekday|week|month|quarter|year|(.*[\W_])?(id|index|date|datetime|timestamp)"
    r"|ds|yr|jahr|monat|woche|tag|stunde|zeit|année|annee|mois|jour|año|mes|anno|mese|horizon"
    r"|(fiscal|calendar|iso)[\W_]?(year|week)|(hour|day|week|month)[\W_]?(of.+|num|number|no|nr)"
)
_SURELY_RISING = 8  # rows; fewer may rise by chance


def why_not(table: Table, name: str, outcomes: Vector | None = None) -> str | None:
    """Why the column is no expert, action or coordinate, or None if it may be one."""
    kind = table.kind(name)
    if kind != "numbers":
        return {"nothing": "empty"}.get(kind, kind)
    if _INDEX.fullmatch(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()):  # storeId as store_id
        return "named like an index or a date"
    values = table.numbers(name)
    if _are_fractional_years(values[:100]):
        return "counts like an index or a date"
    if (values[:100] % 1 > 0).any() or len(values := values[~np.isnan(values)]) < 3:
        return None
    steps = np.diff(values) * np.sign(values[-1] - values[0])
    # A forecast of something that grows rises too, but it stays near the outcomes.
    apart = outcomes is None or values.min() > np.nanmax(outcomes) or values.max() < np.nanmin(outcomes)
    if (steps == 1).all():
        return "counts like an index or a date"
    if len(values) < _SURELY_RISING or not steps.any():
        return None
    low, high = values.min(), values.max()
    years = low >= 1900 and high <= 2100 and (steps >= 0).all()
    shuffled = low in (0, 1) and high - low + 1 == len(values) == len(np.unique(values))
    if years or shuffled or (apart and (steps > 0).all()):
        return "counts like an index or a date"
    if apart and (outcomes is not None or _are_dates(values)):
        return "whole numbers, like a code or a date"
    return None


def _are_fractional_years(values: Vector) -> bool:
    """Whether they are months or quarters as R's time series have them: 2020, 2020.25, ..."""
    if len(values) < _SURELY_RISING or not 1900 <= values[0] <= 2100:
        return False
    return any(np.allclose(np.diff(values), 1 / parts, atol=0.002) for parts in (4, 12))


def _are_dates(values: Vector) -> bool:
    """Whether they are all written like 20240131."""
    import polars as pl

    if values.min() < 1900_01_01 or values.max() > 2100_12_31:
        return False
    return not pl.Series(values).cast(pl.Int64).cast(str).str.to_date("%Y%m%d", strict=False).has_nulls()


def named(table: Table, names: Any) -> list[str]:
    """The columns that a name or a list of names stands for. One text may list several, with commas."""
    names = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    parts = (
        part for name in map(str, names) for part in ([name] if name in table.columns else name.split(","))
    )
    return list(dict.fromkeys(map(table.find, parts)))


def choose(
    table: Table, target: str | None, columns: Any, ignore: Any, outcomes: Vector | None = None
) -> tuple[list[str], dict[str, str]]:
    """The columns to use, and the others with the reason for each."""
    wanted = None if columns is None else named(table, columns)
    ignored = [] if ignore is None else named(table, ignore)
    if wanted and target in wanted:
        raise table.error(f"{target!r} is the target, so it cannot be one of --columns too")
    reasons = {}
    for name in table.columns:
        if name in ignored:
            reasons[name] = "ignored"
        elif name != target and wanted is not None and name not in wanted:
            reasons[name] = "not asked for"
        elif name != target and wanted is None and (reason := why_not(table, name, outcomes)):
            reasons[name] = reason
    used = [name for name in wanted or table.columns if name != target and name not in reasons]
    if not used:
        others = "; ".join(f"{name!r}: {reason}" for name, reason in list(reasons.items())[:12])
        raise table.error(f"no column of numbers is left to play ({others or 'it has only the target'})")
    return used, reasons


def matrix(table: Table, names: list[str]) -> Matrix:
    columns = [table.numbers(name) for name in names]
    result = np.empty((table.frame.height, len(names)))
    rows = max(256, 2**15 // len(names))  # a block at a time stays in the cache
    for start in range(0, len(result), rows):
        np.stack([column[start : start + rows] for column in columns], 1, result[start : start + rows])
    return result


def as_numbers(data: Any, what: str, ndim: int, labels: bool = False) -> Any:
    """A pandas or Polars object as an array, with NaN for nulls. Anything else is passed through.

    A column of dates or text, or a table's column that looks like an index, is refused. `labels` may be text.
    """
    if not is_frame(data):
        return data
    table = from_memory(data, what)
    if not table.columns:
        raise table.error("there are no columns")
    if ndim == 1:
        if len(table.columns) > 1:
            raise table.error(f"give one column, not {len(table.columns)}")
        name = table.columns[0]
        return table.frame[name].to_list() if labels and table.kind(name) == "text" else table.numbers(name)
    reasons = {name: why_not(table, name) for name in table.columns}
    if found := [f"{name!r} ({why})" for name, why in reasons.items() if why not in (None, "empty")]:
        raise table.error(
            f"drop the column{'s' * (len(found) > 1)} {', '.join(found)}, "
            "or pass .to_numpy() if every column is meant to play"
        )
    return matrix(table, table.columns)
