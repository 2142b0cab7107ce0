"""How one seat looks to an RL agent: what it observes, and what its actions mean.

A lens reads only its own seat, so it cannot show what the rules have not shown. Environments and `Policy`
use the same lenses.
"""

import math
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from gymnasium.spaces import Box, Discrete, Space
from numpy.typing import NDArray

from olgame import native
from olgame.arrays import Indices, Matrix, Shape, Vector
from olgame.games import Game
from olgame.games.fouls import ROUNDING
from olgame.games.seat import Facts, Seat, zeros
from olgame.native import Record
from olgame.numerics import least

Observations = Annotated[NDArray[np.float32], Shape("float32", 2)]
Parts = list[tuple[int, float, float]]
BEGIN, DECODE, LEARN, OBSERVE = range(4)


@dataclass(frozen=True)
class Options:
    """The choices that change what nature's actions mean."""

    discrete: bool = False
    margin: float | None = None


class Lens(Record):
    """It works on one row of three arrays, which all the environments of a vector share."""

    moves_first: ClassVar[bool]  # in a round
    indices: ClassVar[tuple[str, ...]] = ()  # the keys of `info` that are integers

    entry: Annotated[native.Entry, native.kinds.Address()]
    seat: Seat
    game: Facts
    row: int
    actions: Matrix
    observations: Observations
    exact: Matrix  # in float64, what the seat was last shown
    own: Vector  # the lens's memory of the match
    scale: float
    low: float
    high: float
    whole: bool  # whether an action is a whole number
    may_lack: int  # how many of an action's first numbers may be NaN

    def __init__(self, game: Game, seat: Seat, sheet: Any, row: int) -> None:
        super().__init__(seat=seat, game=sheet.facts, row=row, own=zeros(game.width))
        self.actions, self.observations, self.exact = sheet.actions, sheet.observations, sheet.exact
        self.scale = 1 / math.sqrt(game.horizon)
        self.low, self.high, self.whole = sheet.low, sheet.high, sheet.whole
        self.configure(sheet.options)
        self.entry = sheet.first.entry if sheet.first else native.Entry(serve, "the environment", self, Seat)
        sheet.first = sheet.first or self

    def configure(self, options: Options) -> None:
        """Take what it needs from the options."""

    @classmethod
    def action_space(cls, game: Any, options: Options) -> Space[Any]:
        raise NotImplementedError

    @classmethod
    def observation_parts(cls, game: Any) -> Parts:
        """The length, and the least and greatest value, of each part of the observation."""
        raise NotImplementedError

    @classmethod
    def exact_parts(cls, game: Any) -> dict[str, int | None]:
        """The keys of `info`, each with its length, or None for one number."""
        raise NotImplementedError

    @classmethod
    def legal_range(cls, space: Any) -> tuple[float, float]:
        return (0.0, float(space.n - 1)) if isinstance(space, Discrete) else (-ROUNDING, 1 + ROUNDING)

    # All that follows is compiled.

    @native.exported()
    def tell(self, operation: int) -> None:
        native.call_at(self.entry, (self, self.seat, operation))

    @native.exported()
    def first_illegal(self, skipped: Indices) -> int:
        """The place, among all the rows' actions, of the first number that is out of range; or -1."""
        actions, low, high, whole = self.actions, self.low, self.high, self.whole
        numbers, faults = actions.reshape(actions.size), 0
        for i in range(len(numbers)):  # without a branch, since nearly always there is none
            faults += not ((low <= numbers[i]) & (numbers[i] <= high))
        if faults == 0 and not whole:
            return -1
        for row in range(len(actions)):
            for i in range(actions.shape[1]):
                value = actions[row, i]
                legal = low <= value <= high and not (whole and value != np.floor(value))
                if not legal and not skipped[row] and not (i < self.may_lack and math.isnan(value)):
                    return row * actions.shape[1] + i
        return -1

    def begin(self) -> None:
        """Forget the last match."""

    def decode(self) -> None:
        """Turn the action into the seat's move."""

    def learn(self) -> None:
        """Take in the round that has just ended."""

    def observe(self) -> None:
        """Write the observation."""

    def put(self, at: int, values: Vector, scale: float) -> None:
        out = self.observations[self.row, at:]
        for i in range(len(values)):
            out[i] = values[i] * scale

    def put_gaps_and_time(self, totals: Vector) -> None:
        out, best = self.observations[self.row], least(totals)
        for i in range(len(totals)):
            out[i] = (totals[i] - best) * self.scale
        out[len(totals)] = self.time_left()

    def time_left(self) -> float:
        return 1 - self.seat.player.t / self.game.horizon


def serve(lens: Any, seat: Seat, operation: int) -> None:
    if operation == OBSERVE:
        lens.observe()
    elif operation == DECODE:
        lens.decode()
    elif operation == LEARN:
        lens.learn()
    else:
        lens.own[:] = 0.0
        lens.exact[lens.row, :] = 0.0
        seat.shown[:] = 0.0
        seat.given = 0.0
        lens.begin()


def gaps_and_time(game: Any) -> Parts:
    return [(game.n, 0.0, game.horizon * (1 / math.sqrt(game.horizon))), (1, 0.0, 1.0)]


def unit_box(length: int, low: float = 0.0) -> Box:
    return Box(low, 1.0, (length,), np.float32)


@native.function()
def into_unit_range(out: Vector, values: Vector) -> None:
    for i in range(len(out)):
        out[i] = 0.0 if values[i] < 0 else 1.0 if values[i] > 1 else values[i]  # NaN stays
