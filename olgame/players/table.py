"""Two players seated at a board."""

import copy
from typing import Any

from olgame.games import Game
from olgame.games.base import MAX_SEED, whole_number
from olgame.games.seat import Seat
from olgame.players.occupant import Occupant, cast_for
from olgame.players.preparation import MAX_STAND_INS, endless_stand_ins
from olgame.players.roles import Adversary, Learner


def _closed(operation: int) -> None:
    raise RuntimeError("the match is over")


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
        self.nature = Occupant(game, *opposing, against=learner) if opposing else None
        self._prepares = self.nature and self.nature.prepares
        self._host = self.nature
        self.stand_in_was_drawn = False
        family = [member for head in (self.learner, self.nature) if head for member in head.family]
        self._surroundings = [member.surroundings for member in family if member.surroundings]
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

    @property
    def runs_python(self) -> bool:
        """Whether a player, its `prepare` or a loss is plain Python."""
        return bool(self._prepares) or any("callback" in vars(seat) for seat in self.board.seats())

    def has_drawn(self) -> bool:
        """Whether this match, so far, could have gone otherwise with another seed."""
        return bool(self._prepares) or self.board.anyone_drew()

    def start(self, seed: int, repeat: int) -> None:
        """Begin a match. Its draws depend on the seed and the repeat alone."""
        try:
            if self._prepares:
                self._prepare(seed, repeat)
            else:
                self.board.start(seed, repeat)
        except Exception as error:
            raise self.board.blame(error) from error.__cause__
        self.require_same_globals()

    def play(self, stop: int) -> None:
        """Take a turn, and go on until round `stop` is over or it is an empty seat's turn."""
        try:
            self.board.play(stop)
        except Exception as error:
            raise self.board.blame(error) from error.__cause__
        if self._surroundings:
            self.require_same_globals()

    def require_same_globals(self) -> None:
        """Raise if a compiled player has missed a change to a value that its plain self would read."""
        for surroundings in self._surroundings:
            surroundings.require_unchanged()

    def close(self) -> None:
        """End the table's use. Its buffers are then freed with it, and not when cycles are next collected."""
        for seat in self.board.seats():
            seat.family, seat.starters, seat.callback = [], [], _closed
        for head in filter(None, (self.learner, self.nature)):
            for occupant in head.family:
                occupant.family = []

    def _prepare(self, seed: int, repeat: int) -> None:
        """Seat the adversary, then each stand-in that it or the last stand-in names."""
        assert self._host is not None
        nature, drew = self._host, False
        for _ in range(MAX_STAND_INS):
            self.nature = nature
            self.board.seat_nature(nature.seat)
            self.board.clear(seed, repeat)
            prepares = nature.prepares
            stand_in = nature.prepare(copy.deepcopy(self.players[0])) if prepares else None
            if stand_in is None or stand_in is nature.running:
                # A stand-in that was chosen without a draw would be chosen again, so a search runs only once.
                self._prepares, self.stand_in_was_drawn = prepares or drew, drew
                self.board.open()
                return
            drew = drew or self.board.anyone_drew()
            nature = nature.replaced_by(stand_in)
        raise endless_stand_ins(nature.seat.name)
