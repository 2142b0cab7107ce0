"""A seat at a game: the buffers through which any player is shown the game and makes its moves.

The rules see only seats. Behind one is a compiled class, a plain Python object, or nobody: then the caller
writes the moves. A player never holds the buffers that the rules settle on.
"""

import functools
from collections.abc import Callable
from typing import Annotated, Any, Literal

import numpy as np

from olgame import native
from olgame.arrays import Vector
from olgame.games import fouls
from olgame.native import Record, Stream, exported, kinds
from olgame.numerics import add, assign, fill, masked, normalise, total

# What a seat can ask of its player.
CLEAR = 0  # forget the last match
RESET = 1
MOVE = 2  # act, predict or advise
REPLY = 3  # update or respond: the last call of a round
EXTRA = 4  # a hook that only some players have


class Clock(Record):
    """The start of every player's record."""

    t: int


class Seat(Record):
    entry: Annotated[native.Entry | None, kinds.Address()]
    callback: Annotated[Callable[[int], None], kinds.Object()]
    player: Clock
    rng: Stream
    seed: int  # these four tell a player's other generators where to start
    repeat: int
    stream: int
    starts: int
    family: list["Seat"]  # the seats of the players that this one holds, innermost first, and then itself
    starters: list["Seat"]  # those that a start tells. A stand-in changes `family`, and never this

    facts: Annotated["Facts", kinds.Address()]  # the game as its player sees it; an empty seat has none

    shown: Vector  # the player's own copy of what it is shown
    given: float
    totals: Vector  # the player's own copy of each action's total loss
    move: Vector
    echo: Vector  # gets a second copy of each move: what the opponent is shown
    measured: bool  # whether the three below describe the move
    lowest: float
    highest: float
    mass: float
    answer: float
    has_extra: bool
    weighs: bool  # it plays weights, even in the experts game
    abstains: bool  # it may give NaN for an absent expert, or knows what to do with one

    holds_adversary: bool
    holder: Annotated["Seat | None", kinds.Address()]  # of a held adversary
    waiting: bool  # a held adversary that was restarted, and has not moved since
    paused: bool  # it is waiting, or one of its holders is
    asked: bool  # a held player has made this round's first move
    unanswered: int  # a held learner's predictions that have had no update

    busy: bool  # still set after an error, which tells who raised it
    fouled: bool
    rule: int
    index: int
    value: float

    def __init__(self, name: str, width: int, rng: np.random.Generator | None = None) -> None:
        """A seat with nobody in it."""
        buffers = {name: zeros(width) for name in ("shown", "totals", "move")}
        super().__init__(entry=None, player=Clock(), rng=rng or native.new_generator(), **buffers)
        self.echo, self.family, self.starters = self.move, [self], [self]
        self.name = name
        self.game: Any = None
        self.randomness: Any = None  # the player's other generators, if it has any
        self.refused: str | None = None  # the text of a move of the wrong kind, if Python made it
        self.oblivious = False  # whether an adversary sits here that is known to ignore the weights
        self.compiled_by: Literal["olgame", "user"] | None = None  # whose compiled class sits here, if any

    def call_back(self, callback: Callable[[int], None]) -> None:
        """Seat plain Python."""
        self.entry, self.callback = _python_entry(), callback

    def is_harmless(self) -> bool:
        """Whether it is olgame's own compiled code, which never writes to what it is shown."""
        return self.compiled_by == "olgame"

    def show_to(self, other: "Seat") -> None:
        """Each move will be in `other.shown`: a copy, unless `other` can be trusted with the original."""
        if other.is_harmless():
            other.shown = self.move
        self.echo = other.shown

    def drew(self) -> bool:
        """Whether its player, or one that it holds, has drawn a random number in this match."""
        return self.stream_drew() or any(s.randomness and s.randomness.has_drawn() for s in self.family)

    def ever_drew(self) -> bool:
        """`drew`, where a draw from another generator than `rng` counts in an earlier match too."""
        return self.drew() or any(seat.randomness and seat.randomness.drew_before for seat in self.family)

    @exported()
    def stream_drew(self) -> bool:
        return native.has_drawn(self.rng)

    def reseed(self, seed: int, repeat: int, stream: int) -> None:
        native.reseed(self.rng, seed, repeat, stream)
        self.tell_seed(seed, repeat, stream, 0)

    @exported()
    def tell_seed(self, seed: int, repeat: int, stream: int, starts: int) -> None:
        for place, address in enumerate(self.starters):
            seat = native.record_at(Seat, address)
            seat.seed, seat.repeat, seat.stream, seat.starts = seed, repeat, stream + 2 * place, starts

    def is_empty(self) -> bool:
        return not self.entry

    @exported()
    def call(self, operation: int) -> None:
        if self.entry:
            self.busy = True
            native.call_at(self.entry, (self.player, self, operation))
            self.busy = False

    def reply(self) -> None:
        self.call(REPLY)
        self.player.t += 1

    @exported()
    def tell_family(self, operation: int) -> None:
        for address in self.starters:
            seat = native.record_at(Seat, address)
            seat.starts += operation == CLEAR
            seat.player.t = seat.unanswered = 0
            seat.asked = seat.waiting = False
            if seat.holder:
                fill(seat.totals, 0.0)
            seat.busy = seat.fouled = seat.measured = False
            seat.call(operation)

    def share_round(self, losses: Vector) -> None:
        """End the round for the adversaries that it holds, whether or not they were asked to move."""
        for place in range(len(self.family) - 2, -1, -1):  # holders first
            seat = native.record_at(Seat, self.family[place])
            if seat.holder:
                seat.paused = seat.waiting or native.record_at(Seat, seat.holder).paused
                seat.asked = False
                if not seat.paused:
                    seat.player.t += 1
                    add(seat.totals, losses)

    @exported()
    def set_horizon(self, horizon: int) -> None:
        for address in self.starters:
            facts = native.record_at(Seat, address).facts
            if facts:
                native.record_at(Facts, facts).horizon = horizon

    def refuse(self, rule: int, index: int, value: float) -> None:
        self.fouled, self.rule, self.index, self.value = True, rule, index, value
        raise fouls.Foul

    def show(self, values: Any) -> None:
        """Show values that come from another player, not from the rules."""
        count, row = native.take(values, self.shown)
        if count != len(self.shown):
            self.refuse(fouls.PASSED, len(self.shown), count)
        if native.in_compiled_code():
            assign(self.shown, row)

    def deliver(self, values: Any) -> None:
        count, row = native.take(values, self.move)
        if count != len(self.move):
            native.remember(self, values)
            self.refuse(fouls.ROW, len(self.move), count)
        if native.in_compiled_code():  # one pass copies and measures; from Python, `check_move` does it
            self.lowest, self.highest, self.mass = _copy_and_measure(row, self.move, self.echo)
            self.measured = True

    def deliver_number(self, value: Any) -> None:
        answer = native.number(value)
        if answer is None:
            native.remember(self, value)
            self.refuse(fouls.NUMBER, 0, 0)
        else:
            self.answer = answer

    def check_move(self, rule: int, low: float, high: float) -> None:
        move = self.move
        if not self.measured:
            self.lowest, self.highest, self.mass = _copy_and_measure(move, move, self.echo)
        self.measured = False
        # NaN shows only in the sum.
        if not (low <= self.lowest and self.highest <= high and self.mass == self.mass):
            self.clip_move(rule, low, high)

    def clip_move(self, rule: int, low: float, high: float) -> None:
        """Clip a move that only rounding took out of its range, and refuse any other."""
        move, mass = self.move, 0.0
        for index in range(len(move)):
            if not low - fouls.ROUNDING <= move[index] <= high + fouls.ROUNDING:
                self.refuse(rule, index, move[index])
        for index in range(len(move)):
            move[index] = self.echo[index] = min(max(move[index], low), high)
            mass += move[index]
        self.mass = mass

    def check_answer(self, rule: int) -> None:
        if not 0 <= self.answer <= 1:
            self.answer = fouls.clipped(self.answer)
            if not 0 <= self.answer <= 1:
                self.refuse(rule, 0, self.answer)

    def check_label(self) -> None:
        if abs(self.answer) != 1:
            if not abs(abs(self.answer) - 1) <= fouls.ROUNDING:
                self.refuse(fouls.LABEL, 0, self.answer)
            self.answer = 1.0 if self.answer > 0 else -1.0

    def check_weights(self) -> None:
        self.check_move(fouls.WEIGHT, 0.0, 1.0)
        if not fouls.sums_to_one(self.mass, len(self.move)):
            self.refuse(fouls.SUM, 0, self.mass)

    def leave_out(self, absent: Vector) -> None:
        """Move the weights just played off the experts marked 1."""
        if self.has_extra:  # only the learner can tell apart weights that have underflowed
            self.show(absent)
            self.call(EXTRA)
            self.check_weights()
        weights = self.move
        if total(masked(weights, weights, absent, 0.0)) == 0:
            for i in range(len(weights)):
                weights[i] = 1 - absent[i]
        normalise(weights)
        self.mass = 1.0


@native.sweep(writes=("move", "echo"), reduces=("min", "max", "sum"))
def _copy_and_measure(row: Vector, move: Vector, echo: Vector) -> Any:
    return row, row, row, row, row


def zeros(length: int) -> Vector:
    """A buffer that starts on a cache line, so that no load straddles two."""
    memory = np.zeros(length + 8)
    skip = -memory.__array_interface__["data"][0] % 64 // 8
    return memory[skip : skip + length]


def _call_python(player: Clock, seat: Seat, operation: int) -> None:
    native.call_python(seat.callback, operation)


@functools.cache
def _python_entry() -> native.Entry:
    return native.Entry(_call_python, "the rules", Clock(), Seat)


class Facts(Record):
    """A game, as compiled players see it."""

    n: int
    dim: int
    horizon: int
    sample: bool
    exp_concavity: float
    steepness: float
    has_scorer: bool
    scorer: Seat

    def pay(self, prediction: float, outcome: float) -> float:
        if not self.has_scorer:
            raise TypeError("only the experts game has a loss function")
        self.scorer.answer, self.scorer.given = prediction, outcome
        self.scorer.call(MOVE)
        return fouls.clipped(self.scorer.answer)

    def slope(self, prediction: float, outcome: float) -> float:
        if not self.steepness:
            raise TypeError("only the square, absolute and pinball losses have a known slope")
        self.scorer.answer, self.scorer.given = prediction, outcome
        self.scorer.call(EXTRA)
        return self.scorer.answer
