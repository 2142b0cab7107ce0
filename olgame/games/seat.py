"""A seat at a game: the buffers through which any player is shown the game and makes its moves.

The rules see only seats. Behind one is a compiled class, a plain Python object, or nobody: then the caller
writes the moves. A player never holds the buffers that the rules settle on.
"""

import functools
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np

from olgame import native
from olgame.arrays import Vector
from olgame.games import fouls
from olgame.native import Record, Stream, exported, kinds
from olgame.numerics import total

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
    family: list["Seat"]  # the seats of the learners that this one holds, innermost first, and then itself

    shown: Vector  # the player's own copy of what it is shown
    given: float
    totals: Vector  # the player's own copy of each action's total loss
    move: Vector
    answer: float
    has_extra: bool
    weighs: bool  # it plays weights, even in the experts game
    abstains: bool  # it may give NaN for an absent expert, or knows what to do with one

    busy: bool  # still set after an error, which tells who raised it
    fouled: bool
    rule: int
    index: int
    value: float

    def __init__(self, name: str, width: int, rng: np.random.Generator | None = None) -> None:
        """A seat with nobody in it."""
        buffers = {name: np.zeros(width) for name in ("shown", "totals", "move")}
        super().__init__(entry=None, player=Clock(), rng=rng or native.new_generator(), **buffers)
        self.family = [self]
        self.name = name

    def call_back(self, callback: Callable[[int], None]) -> None:
        """Seat plain Python."""
        self.entry, self.callback = _python_entry(), callback

    def is_empty(self) -> bool:
        return not self.entry

    @exported()
    def call(self, operation: int) -> None:
        if self.entry:
            self.busy = True
            native.call_entry(self.entry, self.player, self, operation)
            self.busy = False

    def reply(self) -> None:
        self.call(REPLY)
        self.player.t += 1

    @exported()
    def tell_family(self, operation: int) -> None:
        for address in self.family:
            seat = native.record_at(Seat, address)
            seat.player.t, seat.busy, seat.fouled = 0, False, False
            seat.call(operation)

    def refuse(self, rule: int, index: int, value: float) -> None:
        self.fouled, self.rule, self.index, self.value = True, rule, index, value
        raise fouls.Foul

    def show(self, values: Any) -> None:
        """Show values that come from another player, not from the rules."""
        count = native.take(values, self.shown)
        if count != len(self.shown):
            self.refuse(fouls.PASSED, len(self.shown), count)

    def deliver(self, values: Any) -> None:
        count = native.take(values, self.move)
        if count != len(self.move):
            self.refuse(fouls.ROW, len(self.move), count)

    def deliver_number(self, value: Any) -> None:
        answer = native.number(value)
        if answer is None:
            self.refuse(fouls.NUMBER, 0, 0)
        else:
            self.answer = answer

    def check_move(self, rule: int, low: float, high: float) -> None:
        move, legal = self.move, True
        for i in range(len(move)):  # no early exit, so that it vectorises; NaN fails both tests
            legal &= (move[i] >= low) & (move[i] <= high)
        if not legal:
            index = 0
            while low <= move[index] <= high:
                index += 1
            self.refuse(rule, index, move[index])

    def check_answer(self, rule: int) -> None:
        if not 0 <= self.answer <= 1:
            self.refuse(rule, 0, self.answer)

    def check_weights(self) -> float:
        """Return their sum."""
        self.check_move(fouls.WEIGHT, 0.0, 1 + fouls.SUM_TOLERANCE)
        mass = total(self.move)
        if abs(mass - 1) > fouls.SUM_TOLERANCE:
            self.refuse(fouls.SUM, 0, mass)
        return mass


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
    has_scorer: bool
    scorer: Seat

    def pay(self, prediction: float, outcome: float) -> float:
        if not self.has_scorer:
            raise TypeError("only the experts game has a loss function")
        self.scorer.shown[0], self.scorer.given = prediction, outcome
        self.scorer.call(MOVE)
        return self.scorer.move[0]
