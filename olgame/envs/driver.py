"""The compiled side of a seated policy. It observes and moves, and calls Python only for the action."""

import functools
import weakref
from collections.abc import Callable
from typing import Annotated, Any, Self

import numpy as np

from olgame import native
from olgame.arrays import Indices, Matrix
from olgame.core.seat import CLEAR, FIRST_TURN, Clock, Seat, Step
from olgame.envs.buffers import Buffers
from olgame.envs.encoding import BEGIN, DECODE, LEARN, OBSERVE, Encoding, Observations
from olgame.native import exported, kinds, record_at
from olgame.numerics import assign

# What it asks of Python. A number above these asks for the actions of so many rows of the stack.
GROW, REFIT, REFUSE, ASK = range(-2, 2)
_NO_STEP = -1

DRIVERS: "weakref.WeakValueDictionary[int, Driver]" = weakref.WeakValueDictionary()
"""By address, since compiled code can name the matches of a stack in no other way."""


class Driver(Clock):
    """Where matches take turns, the first one's driver stacks all their observations for one call."""

    seat: Annotated[Seat | None, kinds.Address()]
    encoding: Encoding
    buffers: Buffers
    callback: Annotated[Callable[[int], None], kinds.Object()]
    none: Indices

    stack: Observations
    answers: Matrix
    members: Indices  # the drivers that filled the stack
    rows_wanted: int
    is_answered: bool  # whether Python took the stack, and did not leave each match to ask alone

    is_fresh: bool  # whether Python has yet to hear of this match
    learnt: int  # rounds
    # Where moves are simultaneous: the step whose action it has chosen already, and the last that it took.
    chosen: int
    taken: int

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        self = super().__new__(cls)
        DRIVERS[self.address] = self
        return self

    def __init__(self, seat: Seat, occupant: Any) -> None:
        super().__init__(seat=seat, callback=occupant.serve_driver, none=np.zeros(1, np.int64))
        self.occupant = occupant

    # All that follows is compiled.

    def start(self, operation: int) -> None:
        seat = record_at(Seat, self.seat)
        if operation == CLEAR:
            self.is_fresh, self.learnt, self.chosen, self.taken = True, 0, _NO_STEP, _NO_STEP
            for place in range(len(seat.steps)):
                step = seat.step(place)
                if len(step.moves) and step.move(0).is_optional:
                    step.move(0).is_absent = True
        else:
            if self.encoding.horizon != seat.game_view.horizon:  # its holder has restarted it
                native.call_python(self.callback, REFIT)
            self.encoding.tell(BEGIN, 1)

    def mark(self, operation: int) -> int:
        """A number for this step of this round."""
        return self.t * (FIRST_TURN + len(record_at(Seat, self.seat).steps)) + operation

    def look(self) -> None:
        if self.t > self.learnt:
            self.encoding.tell(LEARN, 1)
            self.learnt = self.t
        self.encoding.tell(OBSERVE, 1)

    def stack_on(self, first: Any, row: int) -> None:
        seen, out = self.buffers.observations[0], first.stack[row]
        for i in range(len(seen)):
            out[i] = seen[i]

    def choose(self, step: Step, matches: int) -> None:
        """Fill the action of each of the matches that take this step together."""
        is_alike, each, self.rows_wanted = matches > 1, step, matches
        if is_alike and matches > len(self.stack):
            self.ask(GROW)
        for row in range(matches):
            driver = native.cast_like(self, each.player)
            driver.look()
            is_alike &= driver.buffers.whole == self.buffers.whole
            if is_alike:
                driver.stack_on(self, row)
                self.members[row] = native.address_of(driver)
            each = each.following()
        self.is_answered = False
        if is_alike:
            self.ask(matches)
        each = step
        for row in range(matches):
            driver = native.cast_like(self, each.player)
            if self.is_answered:
                assign(driver.buffers.actions[0], self.answers[row])
            else:
                driver.ask(ASK)
            each = each.following()

    def ask(self, request: int) -> None:
        first = record_at(Seat, self.seat).step(0)  # so that an error names the policy
        first.is_busy = True
        native.call_python(self.callback, request)
        first.is_busy = False

    @exported()
    def move(self, operation: int) -> None:
        """Play the action in its buffers."""
        self.encoding.due, self.taken = operation - FIRST_TURN, self.mark(operation)
        self.buffers.use(0, self.encoding.due)
        if self.buffers.first_illegal(self.none) >= 0:
            self.ask(REFUSE)
        self.encoding.tell(DECODE, 1)

    def take(self, step: Step, matches: int) -> None:
        if len(step.moves) and not step.move(0).is_optional:
            if self.chosen != self.mark(step.operation):
                self.choose(step, matches)
            for _ in range(matches):
                native.cast_like(self, step.player).move(step.operation)
                step = step.following()

    def glance(self, step: Step, matches: int) -> None:
        """Choose while the opponent moves. The step's operation is its own next to that move, if any."""
        seat = record_at(Seat, self.seat)
        if native.address_of(seat.player) == native.address_of(self):  # another may have its seat
            if self.taken != self.mark(step.operation):
                self.choose(step, matches)
                for _ in range(matches):
                    native.cast_like(self, step.player).chosen = self.mark(step.operation)
                    step = step.following()


def _serve(driver: Any, step: Step, operation: int) -> None:
    if operation >= FIRST_TURN:
        driver.take(step, 1)
    else:
        driver.start(operation)


def _serve_in_turns(driver: Any, step: Step, operation: int) -> None:
    driver.take(step, step.matches)


def _glance(driver: Any, step: Step, operation: int) -> None:
    driver.glance(step, 1)


def _glance_in_turns(driver: Any, step: Step, operation: int) -> None:
    driver.glance(step, step.matches)


@functools.cache
def entry(*, glances: bool = False, in_turns: bool = False) -> native.Entry:
    function = ((_serve, _serve_in_turns), (_glance, _glance_in_turns))[glances][in_turns]
    return native.Entry(function, "the environment", Driver, Step)
