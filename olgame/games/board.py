"""A match in progress. Every interface plays by calling a board, so the rules exist once."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np

from olgame import interrupts, native
from olgame.arrays import Indices, Matrix, Vector
from olgame.errors import BadInput, IllegalMove
from olgame.games import fouls
from olgame.games.seat import CLEAR, RESET, Seat, zeros
from olgame.games.summary import Summary
from olgame.native import Record, Stream, exported, kinds
from olgame.numerics import assign, fill, least

MAX_RECORDED_BYTES = 4 * 2**30
CURVE_POINTS = 1000


class Board(Record):
    """A round is a fixed order of turns. Subclasses say what each turn does."""

    # The names of the moves that `record` keeps: the rows of `first` and `second`, the columns of `numbers`.
    rows: ClassVar[tuple[str, str]]
    columns: ClassVar[tuple[str, ...]] = ()

    learner: Seat
    nature: Seat
    rng: Stream  # the game's own draws
    horizon: int
    t: int
    turn: int
    loss: float
    totals: Vector

    pulse: interrupts.Pulse
    beats: int  # that it has seen
    on_beat: Annotated[Callable[[int], None], kinds.Object()]  # is told the rounds finished

    marks: Indices  # the rounds after which the curve takes a point, and then -1
    curve: Vector
    marked: int

    recording: bool
    first: Matrix
    second: Matrix
    numbers: Matrix

    def __init__(self, game: Any, learner: Seat, nature: Seat) -> None:
        super().__init__(learner=learner, rng=native.new_generator())
        self.pulse, self.beats, self.on_beat = interrupts.PULSE, interrupts.PULSE.beats, interrupts.answer
        self.seat_nature(nature)
        self.game, self.horizon = game, game.horizon
        self.marks = np.array([-1])

    def seat_nature(self, nature: Seat) -> None:
        self.nature = nature
        self.totals = nature.totals if nature.is_harmless() else zeros(len(nature.totals))
        self.connect()

    def connect(self) -> None:
        """Show each player the other's move."""
        self.learner.show_to(self.nature)
        self.nature.show_to(self.learner)

    def keep_curve(self, points: int = CURVE_POINTS) -> None:
        rounds = curve_rounds(self.game.horizon, points)
        self.marks, self.curve = np.append(rounds, -1), np.zeros(len(rounds))

    def keep_moves(self, tables: int = 2) -> None:
        horizon, width = self.game.horizon, self.game.width
        size = 8 * horizon * (tables * width + len(self.columns))
        if size > MAX_RECORDED_BYTES:
            raise BadInput(
                f"recording every move of {self.game!r} needs {size / 2**30:,.1f} GiB, and the limit is "
                f"{MAX_RECORDED_BYTES // 2**30} GiB; play a smaller game, or play without recording"
            )
        self.recording = True
        self.first, self.second = np.zeros((horizon, width)), np.zeros((horizon, width))
        self.numbers = np.zeros((horizon, len(self.columns)))

    def moves(self) -> dict[str, Any]:
        """The recorded moves by name. Row t belongs to round t + 1."""
        rows = zip(self.rows, (self.first, self.second), strict=True)
        return {
            name: kept[: self.t] for name, kept in (*rows, *zip(self.columns, self.numbers.T, strict=True))
        }

    def summary(self) -> Summary:
        return Summary(len(self.totals), self.t, self.loss, self.best_loss(), self.totals.copy())

    def theorems_apply(self) -> bool:
        """Whether the learner met the game that its theorems are about."""
        return True

    def samples(self) -> bool:
        """Whether the learner pays for a random draw, which makes a sure bound an expected one."""
        return False

    def anyone_drew(self) -> bool:
        return self.learner_drew() or self.nature.drew()

    def learner_drew(self) -> bool:
        """Whether the learner drew a random number, or the game drew one for it."""
        return self.game_drew() or self.learner.drew()

    def seats(self) -> list[Seat]:
        return [*self.learner.family, *self.nature.family]

    def blame(self, error: BaseException) -> BaseException:
        """The error to raise for one that came out of this board, naming the player behind it."""
        return blame(error, self.seats(), self.t + 1)

    # All that follows is compiled.

    @exported(nogil=True)
    def start(self, seed: int, repeat: int) -> None:
        self.clear(seed, repeat)
        self.open()

    @exported()
    def clear(self, seed: int, repeat: int) -> None:
        self.learner.reseed(seed, repeat, 0)
        self.nature.reseed(seed, repeat, 1)
        native.reseed(self.rng, seed, repeat, 2)
        self.t = self.turn = self.marked = 0
        self.loss = 0.0
        fill(self.totals, 0.0)
        fill(self.nature.totals, 0.0)
        self.learner.set_horizon(self.horizon)  # a holder may have restarted its learners with another
        self.nature.set_horizon(self.horizon)
        self.learner.tell_family(CLEAR)
        self.nature.tell_family(CLEAR)

    @exported()
    def open(self) -> None:
        self.learner.tell_family(RESET)
        self.nature.tell_family(RESET)
        self.set_up()

    def set_up(self) -> None:
        """Whatever the game does once the players are ready."""

    @exported(nogil=True)
    def play(self, stop: int) -> None:
        """Take a turn, and go on until round `stop` is over or it is the turn of an empty seat."""
        while True:
            self.take_turn()
            if self.beats != self.pulse.beats:
                self.beats = self.pulse.beats
                native.call_python(self.on_beat, self.t)
            if self.t >= stop or self.mover().is_empty():
                break

    if TYPE_CHECKING:

        def take_turn(self) -> None:
            """Ask the mover, judge its move, and pass the turn on. An illegal move changes nothing."""

    def mover(self) -> Seat:
        return self.learner if self.turn == 0 else self.nature

    @exported()
    def best_loss(self) -> float:
        return self.comparator_loss()

    def comparator_loss(self) -> float:
        return least(self.totals)

    @exported()
    def game_drew(self) -> bool:
        return native.has_drawn(self.rng)

    def charge(self, losses: Vector) -> float:
        """Add the losses to the totals, and return their mean under the learner's move."""
        return _charge(self.totals, self.nature.totals, losses, self.learner.move) / self.learner.mass

    def keep(self, first: Vector, second: Vector) -> None:
        assign(self.first[self.t], first)
        assign(self.second[self.t], second)

    def last_losses(self) -> Vector:
        return self.nature.move

    def end_round(self) -> None:
        self.learner.reply()
        if self.nature.holds_adversary:
            self.nature.share_round(self.last_losses())
        self.t += 1
        self.turn = 0
        if self.t == self.marks[self.marked]:
            self.curve[self.marked] = self.loss - self.comparator_loss()
            self.marked += 1


def curve_rounds(horizon: int, points: int = CURVE_POINTS) -> Indices:
    """The rounds after which a regret curve takes a point."""
    count = min(points, horizon)
    return np.arange(1, count + 1) * horizon // max(count, 1)


@native.sweep(writes=("totals", "told"), reduces=("sum",))
def _charge(totals: Vector, told: Vector, losses: Vector, weights: Vector) -> Any:
    return totals + losses, totals + losses, weights * losses


def blame(error: BaseException, seats: list[Seat], round_: int) -> BaseException:
    """Turn a foul into an `IllegalMove`; add to any other error a note of who raised it."""
    fouled = [seat for seat in seats if seat.fouled]
    busy = [seat for seat in seats if seat.busy]
    for seat in seats:
        seat.fouled = seat.busy = False
    if isinstance(error, fouls.Foul) and fouled:
        seat = fouled[0]
        hint = fouls.hint(seat.rule, seat.value, seat.refused)
        seat.refused = None
        return IllegalMove(fouls.accusation(seat.name, seat.rule, seat.index, seat.value, round_) + hint)
    if isinstance(error, Exception) and busy:
        advice = "; remove @compiled to see the line" if busy[0].compiled_by == "user" else ""
        error.add_note(f"raised by {busy[0].name} in round {round_}{advice}")
    return error
