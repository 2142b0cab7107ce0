"""Two players seated at a board."""

import copy
from typing import Any

from olgame.games import Game
from olgame.games.base import MAX_SEED, whole_number
from olgame.games.seat import Seat
from olgame.players.occupant import Occupant, cast_for, overrides
from olgame.players.roles import Adversary, Learner


def checked_seed(name: str, value: Any) -> int:
    return whole_number(name, value, 0, MAX_SEED)


class Table:
    """It plays any number of matches, one after another. A player given as None leaves its seat empty.

    A table can be copied or pickled in mid-match.
    """

    def __init__(self, game: Game, learner: Learner | None, adversary: Adversary | None) -> None:
        self.game, self.players = game, (learner, adversary)
        # Both are checked before either is compiled, so that a mistake is reported at once.
        learning = None if learner is None else (cast_for(game, learner, Learner), learner.label)
        opposing = None if adversary is None else (cast_for(game, adversary, Adversary), adversary.label)
        self.learner = Occupant(game, *learning) if learning else None
        self.nature = Occupant(game, *opposing) if opposing else None
        self._prepares = self.nature and overrides(type(self.nature.player), Adversary, "prepare")
        self._host = self.nature
        self.board = game.board(
            game, self._seat(self.learner, "the learner"), self._seat(self.nature, "nature")
        )

    def _seat(self, occupant: Occupant | None, name: str) -> Seat:
        return occupant.seat if occupant else Seat(name, self.game.width)

    @property
    def is_compiled(self) -> bool:
        """Whether all the players who move are native code."""
        return all(occupant.is_compiled for occupant in (self.learner, self.nature) if occupant)

    @property
    def needs_python_to_start(self) -> bool:
        """Whether `start` has more to do than the board's own."""
        return bool(self._prepares)

    def start(self, seed: int, repeat: int) -> None:
        """Begin a match. Its draws depend on the seed and the repeat alone."""
        try:
            if self._prepares:
                self._prepare(seed, repeat)
            else:
                self.board.start(seed, repeat)
        except Exception as error:
            raise self.board.blame(error) from error.__cause__

    def play(self, stop: int) -> None:
        """Take a turn, and go on until round `stop` is over or it is an empty seat's turn."""
        try:
            self.board.play(stop)
        except Exception as error:
            raise self.board.blame(error) from error.__cause__

    def _prepare(self, seed: int, repeat: int) -> None:
        assert self._host is not None
        self.nature = self._host
        self.board.seat_nature(self._host.seat)
        self.board.clear(seed, repeat)
        stand_in = self._host.prepare(copy.deepcopy(self.players[0]))
        if stand_in is None:
            self.board.open()
            return
        # A stand-in that was chosen without a draw would be chosen again, so a search runs only once.
        self._prepares = self.board.anyone_drew()
        self.nature = Occupant(self.game, cast_for(self.game, stand_in, Adversary), self._host.seat.name)
        self.board.seat_nature(self.nature.seat)
        self.board.start(seed, repeat)
