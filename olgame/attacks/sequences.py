"""Nature's moves in a match, as one table and as an adversary that plays them again."""

import itertools
from typing import Any

import numpy as np

from olgame.arrays import Matrix
from olgame.catalogue import built_in
from olgame.core import NATURE, Adversary, Game
from olgame.core.spaces import SIGNED, WHOLE
from olgame.engine import Match

MAX_KEPT = 2 * 10**7  # rounds times actions; a larger sequence stays a rule that generates it
Moves = dict[str, Any]  # by name: a row or a number for each round, or the one value of an opening move


class Columns:
    """The layout of a table that has a row for each round, with all the moves that one side must make.

    A move that is made once is in the first row.
    """

    def __init__(self, game: Game, side: str = NATURE) -> None:
        protocol = game.protocol
        turns = [turn for turn in protocol.of(side) if not turn.optional]
        self.spaces = {name: protocol.spaces[name] for turn in turns for name in turn.plays}
        self.once = {name for turn in turns if turn.once for name in turn.plays}
        *starts, self.width = itertools.accumulate((space.size for space in self.spaces.values()), initial=0)
        self.starts = dict(zip(self.spaces, starts, strict=True))

    @property
    def is_finite(self) -> bool:
        """Whether every move is an extreme point."""
        return all(space.form in (WHOLE, SIGNED) for space in self.spaces.values())

    def table(self, moves: Moves) -> Matrix:
        parts = [np.reshape(moves[name], (-1, space.size)) for name, space in self.spaces.items()]
        rounds = max(map(len, parts))
        return np.hstack([np.broadcast_to(part, (rounds, part.shape[1])) for part in parts], dtype=float)

    def moves(self, table: Matrix) -> Moves:
        moves = {}
        for (name, space), start in zip(self.spaces.items(), self.starts.values(), strict=True):
            part = table[:, start] if space.is_number else table[:, start : start + space.size]
            moves[name] = part[0] if name in self.once else part
        return moves

    def declared(self, moves: Moves) -> Moves:
        """The optional moves, which are in no column."""
        return {name: value for name, value in moves.items() if name not in self.spaces}


def moves_by(game: Game, side: str, moves: Moves) -> Moves:
    """Those of the recorded and the opening moves that are one side's."""
    return {name: moves[name] for turn in game.protocol.of(side) for name in turn.plays if name in moves}


def moves_of(match: Match) -> Moves:
    return moves_by(match.game, NATURE, match.moves | match.opening)


def replay_of(game: Game, table: Matrix, declared: Moves | None = None) -> Adversary:
    """A `Replay` of the table, and of the optional moves in `declared`."""
    columns = Columns(game)
    return replay_of_moves(columns.moves(table) | columns.declared(declared or {}))


def replay_of_moves(moves: Moves) -> Any:
    return built_in(NATURE)["Replay"](**moves, name="the attack")  # a plug-in, so it is looked up
