"""What a player sees of a player that it holds as a parameter: an object with the methods of its role.

The held player is reset before its holder, and draws from the holder's generator. The methods are compiled
for a compiled holder, and run as they stand for a plain one.
"""

from collections.abc import Iterator
from typing import Any, ClassVar

from olgame import native
from olgame.core.seat import Seat, Step
from olgame.core.slots import Slot
from olgame.core.spaces import WHOLE
from olgame.core.turns import NATURE, Turn
from olgame.errors import BadInput, IllegalMove
from olgame.native import Record, exported, record_at
from olgame.numerics import assign, differences, mix


class Held(Record):
    """A role's `Held` subclass can give its holder more methods, backed by optional `_turns`."""

    _turns: ClassVar[tuple[Turn, ...]] = ()

    @staticmethod
    def _spaces(spaces: dict[str, Any]) -> dict[str, Any]:
        """The spaces of the values that those turns name, given the game's."""
        return {}

    seat: Seat
    # A held adversary's clock and readings are its holder's, counted from its first move after a restart.
    holder: Seat
    readings: list[Slot]
    origins: list[Slot]
    began: int
    has_restarted: bool
    starts: int
    _copies: list["Held"]  # with itself first, if its holder asks for copies

    def __getattr__(self, name: str) -> Any:
        """In Python, the rest of the player is there too: its parameters, its state and its theorems."""
        if name.startswith("__") or "_given" not in vars(self):
            raise AttributeError(name)
        running = self.seat.occupant.running
        replaced = name in self._given.parameters() and not hasattr(running, name)  # as by `for_game`
        return getattr(self._given if replaced else running, name)

    def __repr__(self) -> str:
        return repr(self._given)

    def start(self, game: Any, seed: int = 0) -> Any:
        """A fresh copy of the player, apart from the one that is held."""
        return self._given.start(game, seed)

    def nth(self, place: int) -> Any:
        """One of the copies that the holder's `held_copies` asks for."""
        if not 0 <= place < len(self._copies):
            raise IndexError("there is no such copy of the held player; see held_copies")
        return native.record_like(self, self._copies[place])

    @exported()
    def restart(self, horizon: int) -> None:
        """Start the player afresh, tuned for this many rounds."""
        if horizon < 1:
            raise ValueError("restart needs a horizon of at least 1")
        self.seat.start(horizon)
        self.has_restarted, self.starts = True, self.seat.starts

    @exported()
    def _follow(self) -> None:
        is_new_match = self.starts != self.seat.starts
        if is_new_match or self.has_restarted:
            self.began = 0 if is_new_match else self.holder.player.t
            for address in self.origins:
                origin = record_at(Slot, address)
                assign(origin.values, record_at(Slot, origin.source).values, 1.0 - is_new_match)
            self.has_restarted, self.starts = False, self.seat.starts
        self.seat.player.t = self.holder.player.t - self.began
        for place in range(len(self.readings)):
            own, origin = record_at(Slot, self.readings[place]), record_at(Slot, self.origins[place])
            mix(own.values, record_at(Slot, origin.source).values, 1.0, origin.values, -1.0)

    @exported()
    def _ask(self, place: int) -> None:
        self.seat.take(place)
        step = self.seat.step(place)
        step.is_asked = True
        step.unanswered += 1

    @exported()
    def _ask_before(self, place: int, later: int) -> None:
        """A learner may count on moving before each update, so it is asked if its holder has not done so."""
        step, update = self.seat.step(place), self.seat.step(later)
        if step.unanswered > 1:  # the feedback may be late, and so not for the last move
            for i in range(len(step.inbox)):
                step.is_asked &= differences(step.shown(i).values, update.shown(i).values) == 0
        if not step.is_asked:
            for i in range(len(step.inbox)):
                assign(step.shown(i).values, update.shown(i).values)
            self.seat.take(place)
        step.is_asked, step.unanswered = False, max(step.unanswered - 1, 0)

    @exported()
    def _require_asked(self, place: int) -> None:
        step = self.seat.step(place)
        if not step.is_asked:
            raise IllegalMove("a held player was asked out of turn; call its methods in the order of a round")
        step.is_asked = False

    @exported()
    def _check_shown(self, place: int, argument: int) -> None:
        self.seat.step(place).shown(argument).check()

    @exported()
    def _end_round(self) -> None:
        self.seat.end_round()
        for address in self.seat.steps:
            record_at(Step, address).is_asked = False


def hold(seat: Seat, given: Any, base: type[Held]) -> Held:
    """The object through which the holder calls the player in this seat."""
    assert seat.holder is not None
    lines = ["class Held(Base):"]
    for step in seat.steps:
        lines += (f"    {line}" for line in _method(seat, step, base))
    held = native.Written("\n".join(lines), __name__, Base=base).definition(seat=seat, holder=seat.holder)
    held._given, held.readings = given, list(seat.readings.values())
    held.origins = [Slot(slot.name, slot.space) for slot in held.readings]
    for origin in held.origins:
        origin.source = seat.holder.readings[origin.name]
    return held


def _method(seat: Seat, step: Step, base: type[Held]) -> Iterator[str]:
    """A method that the base class has too gets an underscore, for that one to call."""
    turn, place = step.turn, seat.steps.index(step)
    yield f"def {'_' * hasattr(base, turn.method)}{turn.method}({', '.join(['self', *turn.sees])}):"
    yield f"    _step = self.seat.step({place})"
    for i, name in enumerate(turn.sees):
        yield f"    _step.shown({i}).hold{'_number' * seat.spaces[name].is_number}({name})"
        if seat.spaces[name].form == WHOLE:  # it may be used as an index
            yield f"    self._check_shown({place}, {i})"
    needed = [other for other in seat.steps if not (other.turn.optional or other.turn.once)]
    earlier = [other for other in needed if seat.steps.index(other) < place and other.moves]
    for other in earlier if step in needed else ():
        if turn.side != NATURE and other.turn.sees == turn.sees[: len(other.turn.sees)] and not turn.plays:
            yield f"    self._ask_before({seat.steps.index(other)}, {place})"
        elif other is earlier[-1] and turn.plays:
            yield f"    self._require_asked({seat.steps.index(other)})"
    if step is needed[0] and step is not needed[-1] and needed[-1].turn.when:  # which may have been skipped
        yield "    if _step.is_asked:"
        yield "        self._end_round()"
    if turn.side == NATURE and not turn.once:
        yield "    self._follow()"
    yield f"    self._ask({place})"
    if step is needed[-1]:
        yield "    self._end_round()"
    if turn.plays:
        moves = [_value(f"_step.move({i})", slot) for i, slot in enumerate(step.moves)]
        yield f"    return {'None if _step.move(0).is_absent else ' * turn.optional}{', '.join(moves)}"


def _value(code: str, slot: Slot) -> str:
    if slot.space.is_number:
        return f"{'int' if slot.space.form == WHOLE else 'float'}({code}.values[0])"
    return f"{code}.values.copy()"


class Unseated:
    """An adversary that cannot play in its holder's match. Python can still read it, and `start` it."""

    def __init__(self, given: Any, refusal: str, methods: list[str]) -> None:
        self._given, self._refusal, self._methods = given, refusal, methods

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in (*self._methods, "restart", "reset"):
            raise BadInput(
                f"{self._refusal}. Call its start(game) in reset(), and play the copy that it returns"
            )
        return getattr(self._given, name)

    def __repr__(self) -> str:
        return repr(self._given)
