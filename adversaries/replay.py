"""Plays given data."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from olgame import (
    Adversary,
    BadInput,
    BanditGame,
    ExpertsAdversary,
    ExpertsGame,
    HedgeAdversary,
    HedgeGame,
    LinearAdversary,
    LinearGame,
    Matrix,
    Player,
    Vector,
    compiled,
)
from olgame.data import as_numbers, check_same_index, played_columns, read_table
from olgame.data.table import plain
from olgame.games.fouls import ROUNDING

# For each game: the table with a row for each round, and the column that goes with it.
_DATA = {"hedge": ("losses",), "experts": ("advice", "outcomes"), "linear": ("points", "labels")}
# In a file, a table has the columns loss_0, loss_1 and so on. The separator fills its first row only.
_TABLES = {"losses": "loss", "advice": "advice", "points": "x", "separator": "separator"}
_COLUMNS = {"outcomes": "outcome", "labels": "label"}


class Replay(Adversary):
    """Plays given data, a row each round. Data longer than the match plays its first rows.

    The data is copied once, when it is given. An illegal value is refused in the round that plays it.
    It may be arrays, or pandas or Polars frames and series, whose nulls are NaN. A frame with a column of
    dates or text, or one that looks like an index, is refused. `olgame.replay` chooses columns and scales.

    Parameters
    ----------
    losses
        Hedge and bandits: a column for each action. Or, for any game, the path of a file that `save` wrote.
    advice, outcomes
        For the experts game: a column for each expert, with NaN where it is absent, and the outcomes.
    points, labels
        For the linear game. Of two label values (numbers, booleans or text), the one that sorts first
        becomes -1 and the other +1. If all labels are the same, they must be -1, 0 or False, or 1 or True.
    separator
        For the linear game, optional: the vector that the margin and the regret are measured against.

    Examples
    --------
    >>> import olgame as og
    >>> from olgame.agents import EWA
    >>> og.play(og.HedgeGame(n=2, horizon=2), EWA(eta=np.log(3)), Replay([[1, 0], [0, 1]])).loss
    1.25
    >>> Replay(points=[[1, 0], [0, 1]], labels=["yes", "no"]).labels.tolist()
    [1.0, -1.0]
    """

    games = (HedgeGame, ExpertsGame, LinearGame, BanditGame)

    losses: Matrix | None = None
    advice: Matrix | None = None
    outcomes: Vector | None = None
    points: Matrix | None = None
    labels: Vector | None = None
    separator: Vector | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "losses" and isinstance(value, str | os.PathLike):
            vars(self)["_file"], value = _read(value), None
        if value is None:  # the fields are set in order, so the later ones find the file read
            value = vars(self).get("_file", {}).pop(name, None)
        if name in _TABLES or name in _COLUMNS:
            if name in _COLUMNS and value is not None:
                check_same_index(vars(self).get("_table"), value)
            elif value is not None:
                vars(self)["_table"] = value
            ndim = 1 if name in (*_COLUMNS, "separator") else 2
            value = as_numbers(value, f"Replay's {name}", ndim, labels=name == "labels")
        super().__setattr__(name, _signs(value) if name == "labels" and value is not None else value)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the data as a CSV file, from which `Replay(path)` reads the same bits."""
        import polars as pl

        parts = []
        for name, values in self.parameters().items():
            if values is not None and name in _COLUMNS:
                parts.append(pl.DataFrame({_COLUMNS[name]: values}))
            elif values is not None:
                table = np.atleast_2d(values)
                parts.append(pl.from_numpy(table, _header(name, table.shape[1]), orient="row"))
        rows = parts[0].height
        frame = pl.DataFrame([c.extend_constant(None, rows - len(c)) for part in parts for c in part])
        with Path(path).expanduser().open("wb") as file:
            frame.write_csv(file)

    def _given(self) -> tuple[str, ...]:
        names = (name for names in _DATA.values() for name in names)
        return tuple(name for name in names if getattr(self, name) is not None)

    def validate(self) -> None:
        vars(self).pop("_file", None)
        vars(self).pop("_table", None)
        given = self._given()
        self.require(given in _DATA.values(), "give losses, or advice and outcomes, or points and labels")
        shape = getattr(self, given[0]).shape
        self.require(len(shape) == 2, f"{given[0]} must be a table with a row a round, not shape {shape}")
        for name in given[1:]:
            found = getattr(self, name).shape
            self.require(
                found == shape[:1],
                f"{name} needs one value for each of the {shape[0]} rows of {given[0]}, not shape {found}",
            )
        if self.separator is not None:
            self.require(self.points is not None, "a separator goes with points and labels")
            self.require(
                self.separator.shape == shape[1:],
                f"the separator must have {shape[1]} coordinates, not shape {self.separator.shape}",
            )

    def for_game(self, game: Any) -> Player:
        needed = _DATA["hedge" if isinstance(game, BanditGame) else game.kind]
        self.require(self._given() == needed, f"to play {game!r} it needs {' and '.join(needed)}")
        data = [getattr(self, name) for name in needed]
        rows, columns = data[0].shape
        shape = f"its {needed[0]} have shape {data[0].shape}, but {game!r} needs"
        self.require(columns == game.width, f"{shape} {game.width} columns")
        self.require(rows >= game.horizon, f"{shape} {game.horizon} rows")
        if isinstance(game, LinearGame):
            return _Points(data[0], data[1], self.separator)
        return _Advice(*data) if isinstance(game, ExpertsGame) else _Losses(*data)


def _header(name: str, width: int) -> list[str]:
    return [f"{_TABLES[name]}_{i}" for i in range(width)]


def _read(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The parameters that `Replay.save` wrote. An index, dates or remarks may have been added since."""
    table = read_table(path, header=True)
    names = {name: [found] for name, column in _COLUMNS.items() if (found := table.get(column))}
    columns = {plain(column): column for column in table.columns}
    for name, prefix in _TABLES.items():
        header = _header(name, sum(column.startswith(f"{prefix}_") for column in columns))
        if header and set(header) <= set(columns):
            names[name] = [columns[column] for column in header]
    known = {column for held in names.values() for column in held}
    if strange := played_columns(table, known) if known else table.columns:
        raise table.error(
            f"it has a column {strange[0]!r}, but the header must be loss_0, loss_1, ... or "
            "advice_0, ..., outcome or x_0, ..., label; olgame.replay takes any table"
        )
    data = {}
    for name, held in names.items():
        values = np.column_stack([table.numbers(column) for column in held])
        values = values[:1] if name == "separator" else values
        if name != "advice" and len(gaps := np.argwhere(np.isnan(values))):
            raise table.gap(held[gaps[0, 1]], gaps[0, 0], "but only advice may be missing; fill it in")
        data[name] = values if name in _TABLES and name != "separator" else values.ravel()
    if tuple(name for parts in _DATA.values() for name in parts if name in data) not in _DATA.values():
        raise table.error("it must hold losses, or advice and an outcome, or points and a label")
    return data


def _signs(labels: Any) -> Any:
    """The labels as -1 and +1. A NaN among numbers stays, for the rules to refuse in its round."""
    try:
        values = np.asarray(labels, dtype=float)  # text too, since "+1" sorts before "-1"
        values = np.where(abs(abs(values) - 1) <= ROUNDING, np.sign(values), values)
        known = np.isfinite(values)
    except (TypeError, ValueError):
        values = np.asarray(labels, dtype=object)
        for row, label in enumerate(values.flat, start=1):
            if not isinstance(label, str | bytes) or not label.strip():
                raise BadInput(
                    f"Replay's labels must be all numbers or all text, but label {row} is {label!r}"
                ) from None
        values, known = values.astype(str), np.full(values.shape, True)
    classes = np.unique(values[known]).tolist()
    if len(classes) > 2:
        shown = ", ".join(map(repr, classes[:5])) + ", ..." * (len(classes) > 5)
        raise BadInput(f"Replay's labels must take two values, not {len(classes)}: {shown}")
    if len(classes) == 1 and classes[0] not in (-1, 0, 1):
        raise BadInput(
            f"Replay's labels are all {classes[0]!r}, which could mean -1 or +1; give one of those"
        )
    signs = np.where(values == (classes[1] if len(classes) == 2 else 1), 1.0, -1.0)
    return signs if known.all() else np.where(known, signs, values)


@compiled
class _Losses(HedgeAdversary):
    losses: Matrix

    def respond(self, weights: Vector) -> Vector:
        return self.losses[self.t]


@compiled
class _Advice(ExpertsAdversary):
    absences = True

    advice: Matrix
    outcomes: Vector

    def advise(self) -> Vector:
        return self.advice[self.t]

    def respond(self, advice: Vector, prediction: float) -> float:
        return self.outcomes[self.t]


@compiled
class _Points(LinearAdversary):
    points: Matrix
    labels: Vector
    axis: Vector | None

    def respond(self, w: Vector) -> tuple[Vector, float]:
        return self.points[self.t], self.labels[self.t]

    def separator(self) -> Vector | None:
        return self.axis
