"""Plays several matches by turns on one thread. That is quicker if they are compiled, or batched."""

import itertools
from collections.abc import Callable, Sequence

from olgame.core.board import most_in_turns
from olgame.core.table import Table
from olgame.engine.match import run

_ROUNDS_A_TABLE = 30_000  # by which taking turns has saved the time that one more table takes to make


def tables_worth_making(table: Table, repeats: int) -> int:
    """How many tables like this one should share so many repeats."""
    if table.prepares or any(seat.former for seat in table.board.seats()):
        return 1  # each table would prepare again, which may be a whole attack
    if table.board.is_batched:
        return min(most_in_turns(table.board), repeats)
    if table.runs_python:
        return 1
    return max(min(most_in_turns(table.board), repeats, repeats * table.game.horizon // _ROUNDS_A_TABLE), 1)


def run_in_turns(tables: Sequence[Table], advance: Callable[[int], None], stop: int | None = None) -> None:
    """Play the matches that have been started on these tables, which seat the same players."""
    for leader, follower in itertools.pairwise(tables):
        leader.board.lead(follower.board.address)
    run(tables[0], lambda rounds: advance(rounds * len(tables)), stop, tables[1:])
