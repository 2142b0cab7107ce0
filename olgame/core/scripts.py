"""A player of any game that recites given moves."""

from typing import Any

import numpy as np

from olgame.arrays import Matrix
from olgame.core.component import compiled
from olgame.core.roles import Adversary, Learner, Universal
from olgame.core.seat import Step
from olgame.core.turns import NATURE
from olgame.native import Record, prefetch, record_at


class _Line(Record):
    """Where one move is written: in these rows, from this column on."""

    rows: Matrix
    start: int


class _Lines(Record):
    lines: list[_Line]


class Lines:
    """A table and a first column for each of one side's moves, in order. Copies of a player share them."""

    def __init__(self, places: list[tuple[Matrix, int]]) -> None:
        self.places = places

    def __deepcopy__(self, memo: Any) -> "Lines":
        return self

    def __repr__(self) -> str:
        return f"<{len(self.places)} moves>"

    def as_record(self) -> Record:
        return _Lines(lines=[_Line(rows=rows, start=start) for rows, start in self.places])


class _Reciting(Universal):
    """Plays row t in round t. An optional move that has no rows is not made."""

    moves: Any

    def serve(self, step: Step) -> None:
        for place in range(len(step.moves)):
            line, slot = record_at(_Line, self.moves.lines[step.first_move + place]), step.move(place)
            rows, size = line.rows, len(slot.values)
            if self.t >= len(rows):
                if not slot.is_optional:
                    raise IndexError("there are no moves left to replay")
                slot.is_absent = True
            elif size == 1:
                slot.is_absent = False
                slot.put_number(rows[self.t, line.start])
            else:
                slot.is_absent = False
                slot.put(rows[self.t][line.start : line.start + size])
                if size > 16 and self.t + 4 < len(rows):  # wide data outruns the processor's own guesses
                    prefetch(rows[self.t + 4])


@compiled
class Script(_Reciting, Adversary):
    oblivious = True

    absences: bool = False


@compiled
class _LearnersScript(_Reciting, Learner):
    pass


_NO_ROWS = np.zeros((0, 1)), 0


def script_of(game: Any, tables: dict[str, Matrix], absences: bool) -> Script:
    """A player of these tables, one for each move. They are not copied."""
    places = [(tables[name], 0) if name in tables else _NO_ROWS for name in _names(game)]
    return Script(Lines(places), absences)


def script_in(game: Any, table: Matrix, starts: dict[str, int], side: str = NATURE) -> Any:
    """A player of one table, as it is in each round. Each move begins at its column in `starts`."""
    places = [(table, starts[name]) if name in starts else _NO_ROWS for name in _names(game, side)]
    return (Script if side == NATURE else _LearnersScript)(Lines(places))


def _names(game: Any, side: str = NATURE) -> list[str]:
    return [name for turn in game.protocol.of(side) for name in turn.plays]
