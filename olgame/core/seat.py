"""A seat at a game: the steps through which its occupant is shown values and makes its moves.

Behind a seat is a compiled class, a plain Python object, or nobody: then the caller writes the moves. A seat
gets only the values that its turns list, and only when such a turn comes.
"""

import functools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Annotated, Any

import numpy as np

from olgame import native
from olgame.core.slots import Slot, Track
from olgame.core.spaces import Space
from olgame.core.turns import GAME, Turn
from olgame.native import Pointer, Record, Stream, exported, kinds, record_at

# What a seat can ask of its occupant. Its turns are numbered on from FIRST_TURN.
CLEAR, RESET, FIRST_TURN = range(3)


class Clock(Record):
    """The start of every occupant's record."""

    t: int


class Horizon(Record):
    """The start of the record that a compiled player reads as `self.game`."""

    horizon: int


class Step(Record):
    """One turn of one seat. It has all that a call needs, since each pointer on the way costs time."""

    entry: Annotated[native.Entry | None, kinds.Address()]
    player: Clock
    is_busy: bool  # still set after an error, which tells who raised it
    seat: Annotated["Seat | None", kinds.Address()]
    next: Annotated[int, kinds.Shortcut()]  # the same step in a match that takes turns with this one
    entry_in_turns: Annotated[native.Entry | None, kinds.Address()]  # for that one too, and so on
    matches: int  # for which that entry is called
    is_compiled: bool
    is_opening: bool  # whether it is taken once, before the first round
    is_late: bool
    operation: int
    inbox: list[Slot]  # its arguments
    copies: list[Slot]  # those of them that must be fetched
    moves: list[Slot]
    first_move: int  # the place of its first, among all the seat's moves
    readings: list[Slot]  # for the game's steps: state that players may read
    condition: Annotated[Slot | None, kinds.Address()]
    waits: bool  # whether nobody is there to make its moves
    is_direct: bool  # whether it is always due, and has nothing to fetch or to wait for
    unanswered: int  # how often a holder has asked for its move without giving feedback
    is_asked: bool
    shown_in: int  # the last round, from 1, in which it came

    def __init__(self, seat: "Seat", turn: Turn, operation: int, moves: list[Slot]) -> None:
        self.seat, self.turn, self.operation, self.moves = seat, turn, operation, moves
        self.is_opening, self.is_late = turn.once, turn.late
        self.sources: Sequence[Slot | None] = ()

    def connect(self, sources: Sequence[Slot | None], is_trusted: bool = False) -> None:
        """Show it copies of the sources, or the slots themselves. For None, someone will fill the inbox."""
        assert self.seat is not None
        self.sources, spaces = sources, self.seat.spaces
        self.inbox = [
            source if source and is_trusted else Slot(name, spaces[name])
            for name, source in zip(self.turn.sees, sources, strict=True)
        ]
        self.is_direct = is_trusted and not self.turn.when
        if not is_trusted:
            self.hide(())

    def hide(self, names: Collection[str]) -> None:
        """Show it the centre of its space in place of each of these values."""
        for slot, source in zip(self.inbox, self.sources, strict=True):
            if slot.name in names:
                source = Slot(slot.name, slot.space)
                source.values[:] = slot.space.centre()
            slot.source = source
        self.copies = [slot for slot in self.inbox if slot.source]

    def shown(self, place: int) -> Slot:
        return record_at(Slot, self.inbox[place])

    def move(self, place: int) -> Slot:
        return record_at(Slot, self.moves[place])

    def reading(self, place: int) -> Slot:
        return record_at(Slot, self.readings[place])

    # All that follows is compiled.

    def following(self) -> Any:
        return native.cast_like(self, self.next)

    @exported()
    def call(self, operation: int) -> None:
        if self.entry:
            self.is_busy = True
            native.call_at(self.entry, (self.player, self, operation))
            self.is_busy = False

    def take(self, matches: int) -> None:
        """Call the occupant, in this match and in those that follow it."""
        if matches > 1 and self.entry_in_turns:
            self.matches = matches
            native.call_at(self.entry_in_turns, (self.player, self, self.operation))
        else:
            step = self
            for _ in range(matches):
                step.call(step.operation)
                step = step.following()

    def perform(self, matches: int) -> None:
        """`take`, and check the moves unless compiled code has."""
        self.take(matches)
        step = self
        for _ in range(matches):
            if not step.is_compiled:
                step.check()
            step = step.following()

    def take_late(self) -> None:
        """Take it as the end of the player's last round. Such a match takes no turns with others."""
        seat = record_at(Seat, self.seat)
        if seat.player.t > 0:
            seat.player.t -= 1
            self.call(self.operation)
            seat.end_round()

    def is_due(self) -> bool:
        return not self.condition or record_at(Slot, self.condition).values[0] != 0

    def skip(self) -> None:
        """Nothing is shown, and each move is the centre of its space."""
        for address in self.copies:
            record_at(Slot, address).is_absent = True
        for address in self.moves:
            slot = record_at(Slot, address)
            for i in range(len(slot.centre)):
                slot.values[i] = slot.centre[i]

    def show(self) -> None:
        for address in self.copies:
            record_at(Slot, address).fetch()

    def check(self) -> None:
        """For moves that Python wrote. Compiled code checks its own."""
        for address in self.moves:
            slot = record_at(Slot, address)
            native.call_at(slot.check_at, (slot,))


class Seat(Record):
    callback: Annotated[Callable[[int], None], kinds.Object()]
    player: Clock
    game_view: Horizon
    rng: Stream
    steps: list[Step]
    tracks: list[Track]  # its history, if it asks for one
    held: list["Seat"]  # of the players that its occupant holds
    start_at: Pointer
    prepares: bool
    prepare: Annotated[Callable[[int], None], kinds.Object()]

    # These tell other generators than `rng` where to start. A held player goes by its root's.
    seed: int
    repeat: int
    stream: int
    matches: int

    starts: int

    def __init__(
        self,
        name: str,
        turns: Sequence[Turn],
        spaces: Mapping[str, Space],
        holder: "Seat | None" = None,
        place: tuple[int, ...] = (),
    ) -> None:
        """A seat with nobody in it. Turns that name one move share its slot."""
        self.name, self.spaces, self.holder = name, spaces, holder
        self.place = place  # among the parameters of its holder, and of that one's
        self.player, self.game_view = Clock(), _NO_VIEW
        self.rng = holder.rng if holder else native.new_generator()
        self.occupant: Any = None
        self.former: list[Any] = []  # occupants that a stand-in has replaced in this match
        self.is_mixed = False  # whether a mixture sits here
        self.drawn: list[str] = []  # the label of the member that it drew, and of any that this one drew
        self.moves: dict[str, Slot] = {}
        self.readings = {name: Slot(name, spaces[name]) for turn in turns for name in turn.reads}
        steps = []
        for operation, turn in enumerate(turns, start=FIRST_TURN):
            first = len(self.moves)
            for name in turn.plays:
                self.moves[name] = self.moves.get(name) or Slot(name, spaces[name], turn.optional)
                self.moves[name].played_with = turn.plays
                if turn.when and turn.side != GAME:
                    self.moves[name].centre = np.array(spaces[name].centre(), float, ndmin=1)
            steps.append(Step(self, turn, operation, [self.moves[name] for name in turn.plays]))
            steps[-1].first_move = first
        self.steps = steps
        vars(self).update(held=[], tracks=[])
        native.point_at(self, Seat, "start")

    def call_back(self, callback: Callable[[int], None]) -> None:
        """Seat plain Python."""
        self.callback = callback
        self.call_into(_python_entry(), self.player, is_compiled=False)

    def call_into(self, entry: native.Entry | None, player: Any, is_compiled: bool = True) -> None:
        """Seat compiled code, which works on this record."""
        self.player = player
        for step in self.steps:
            step.entry, step.player, step.is_compiled = entry, player, is_compiled

    def was_busy(self) -> bool:
        """After an error: whether it came from its occupant. Asking forgets that."""
        busy = [step for step in self.steps if step.is_busy]
        for step in busy:
            step.is_busy = False
        return bool(busy)

    def step_of(self, method: str) -> Step | None:
        return next((step for step in self.steps if step.turn.method == method), None)

    def slots(self) -> Iterator[Slot]:
        """Its moves, and its own copies of what it is shown."""
        yield from self.moves.values()
        for step in self.steps:
            yield from (slot for slot in vars(step).get("inbox", ()) if slot not in step.sources)

    def family(self) -> list["Seat"]:
        """The seats of the players that it holds, innermost first, and then itself."""
        return [*(inner for seat in self.held for inner in seat.family()), self] if self.held else [self]

    @property
    def root(self) -> "Seat":
        """The seat at the board, which is this one unless its player is held."""
        return self.holder.root if self.holder else self

    def randomness(self) -> list[Any]:
        """What keeps the other generators than `rng`, for all in its family who have any."""
        occupants = (one for seat in self.family() for one in (*seat.former, seat.occupant))
        return [occupant.randomness for occupant in occupants if occupant and occupant.randomness]

    def drew(self) -> bool:
        """Whether its occupant, or a player that it holds, has drawn a random number in this match."""
        drew_aside = any(randomness.has_drawn() for randomness in self.randomness())
        return self.stream_drew() or drew_aside or self.has_mixture()

    def has_mixture(self) -> bool:
        """Whether a mixture sits here, or is held by whoever does."""
        return any(seat.is_mixed for seat in self.family())

    def ever_drew(self) -> bool:
        """`drew`, where a draw from another generator than `rng` counts in an earlier match too."""
        return self.drew() or any(randomness.drew_before for randomness in self.randomness())

    def leave(self) -> None:
        """Empty it for good, which undoes the cycles that would keep its buffers alive."""
        for step in self.steps:
            step.seat = step.entry = None
        self.occupant = None
        self.former, self.callback, self.prepare, self.held = [], _closed, _closed, []

    def step(self, place: int) -> Step:
        return record_at(Step, self.steps[place])

    # All that follows is compiled.

    @exported()
    def stream_drew(self) -> bool:
        return native.has_drawn(self.rng)

    def reseed(self, seed: int, repeat: int, stream: int) -> None:
        native.reseed(self.rng, seed, repeat, stream)
        self.seed, self.repeat, self.stream = seed, repeat, stream
        self.matches += 1

    @exported()
    def start(self, horizon: int) -> None:
        """Start its occupant afresh, after the players that it holds."""
        self.starts += 1
        self.game_view.horizon = horizon
        self.player.t = 0
        if self.prepares:
            native.call_python(self.prepare, horizon)
        elif len(self.steps):  # an empty seat may have none
            self.step(0).call(CLEAR)
        for address in self.steps:
            step = record_at(Step, address)
            step.unanswered, step.is_asked, step.shown_in, step.is_busy = 0, False, 0, False
        for held in self.held:
            native.call_at(self.start_at, (record_at(Seat, held), horizon))
        if len(self.steps):
            self.step(0).call(RESET)

    @exported()
    def take(self, place: int) -> None:
        """Take one of its steps outside a board: call the occupant, and check its moves."""
        step = self.step(place)
        step.show()
        step.perform(1)

    def keep_history(self) -> None:
        for address in self.tracks:
            record_at(Track, address).keep(self.player.t)

    def end_round(self) -> None:
        self.keep_history()
        self.player.t += 1


def _closed(operation: int) -> None:
    raise RuntimeError("the match is over")


_NO_VIEW = Horizon()  # nobody reads it


def _call_python(player: Clock, step: Step, operation: int) -> None:
    native.call_python(record_at(Seat, step.seat).callback, operation)


@functools.cache
def _python_entry() -> native.Entry:
    return native.Entry(_call_python, "the rules", Clock, Step)
