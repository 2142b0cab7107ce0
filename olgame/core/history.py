"""The earlier rounds of a match, for a player that asks for them."""

from typing import Any

from olgame import native
from olgame.core.board import new_tracks
from olgame.core.seat import Clock, Seat
from olgame.core.slots import Track
from olgame.core.spaces import WHOLE
from olgame.core.turns import Turn
from olgame.native import Record


class History(Record):
    """A subclass has an attribute for each value that a seat sees or plays, with a row for each round."""

    _clock: Clock
    _tracks: list[Track]

    def _rows(self, place: int) -> Any:
        return native.read_only(native.record_at(Track, self._tracks[place]).rows[: self._clock.t])

    def _integers(self, place: int) -> Any:
        return native.read_only(native.record_at(Track, self._tracks[place]).integers[: self._clock.t])


def new_history(seat: Seat, at_home: dict[Turn, Turn]) -> Any:
    """It is empty until `keep` fills it in. A guest has only its own game's values, by their names there."""
    titles = {} if at_home else {name: name for name in _names(seat)}
    for turn, own in at_home.items():
        titles |= zip((*turn.sees[: len(own.sees)], *turn.plays), (*own.sees, *own.plays), strict=False)
    lines = ["class History(History):"]
    for place, name in enumerate(_names(seat)):
        space = seat.spaces[name]
        is_whole = space.form == WHOLE and name not in _unsure(seat)
        code = f"_integers({place})" if is_whole else f"_rows({place})" + "[:, 0]" * space.is_number
        if name in titles:
            lines += ["    @property", f"    def {titles[name]}(self):", f"        return self.{code}"]
    return native.Written("\n".join(lines), __name__).definition()


def keep(history: History, seat: Seat, horizon: int) -> None:
    """Have the seat keep its values for the history. Its steps must be connected."""
    if len(seat.tracks) == 0:
        slots = {slot.name: slot for step in seat.steps for slot in (*step.inbox, *step.moves)}
        seat.tracks = new_tracks(
            [slots[name] for name in _names(seat)], horizon, f"the history of {seat.name}", _unsure(seat)
        )
    history._clock, history._tracks = seat.player, seat.tracks


def _names(seat: Seat) -> list[str]:
    turns = (step.turn for step in seat.steps if not step.turn.once)
    return list(dict.fromkeys(name for turn in turns for name in (*turn.sees, *turn.plays)))


def _unsure(seat: Seat) -> set[str]:
    """The values that a round may lack."""
    turns = [step.turn for step in seat.steps]
    return {name for turn in turns for name in (*turn.sees * bool(turn.when), *turn.plays * turn.optional)}
