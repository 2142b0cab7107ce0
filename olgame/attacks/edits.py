"""Anneals a sequence by random edits, in compiled code."""

import contextlib
import math
from collections.abc import Iterator
from typing import Self

import numpy as np

from olgame import native
from olgame.arrays import Matrix, Vector
from olgame.attacks.geometry import ROOM, SHRINK, keep_across
from olgame.attacks.rehearsal import Rehearsal
from olgame.games import Game
from olgame.native import Stream, exported
from olgame.numerics import assign, dot, mix
from olgame.players import Learner


class Annealer(Rehearsal):
    """Edits `script`, which either becomes the `current` sequence or goes back to it.

    A sequence is one table here: each row ends with its round's outcome or label.
    """

    current: Matrix
    current_regret: float
    best: Matrix
    best_regret: float
    rng: Stream
    has_numbers: bool
    distinct: int  # the actions that are edited; in a cycle, the others copy them
    period: int  # of the sequence, or 0 if it need not repeat
    margin: float  # 0 outside the linear game
    axis: Vector  # the separator, of length 1
    fractional: bool
    heat: float
    cooling: float

    def __init__(
        self,
        game: Game,
        learner: Learner,
        seed: int,
        repeats: int,
        margin: float | None,
        rounds: int | None = None,
        distinct: int | None = None,
    ) -> None:
        super().__init__(game, learner, seed, repeats, rounds)
        self.distinct = distinct or game.width
        self.current, self.best = np.zeros((2, len(self.script.rows), game.width + 1))
        self.rng, self.axis = native.new_generator(), np.zeros(game.width)
        self.has_numbers, self.margin = game.kind in ("experts", "linear"), margin or 0.0

    @contextlib.contextmanager
    def at_work(self) -> Iterator[Self]:
        """Names the player at fault in an error, and closes the table afterwards."""
        try:
            yield self
        except Exception as error:
            raise self.board.blame(error) from error.__cause__
        finally:
            self.table.close()

    # All that follows is compiled.

    @exported(nogil=True)
    def begin(self, seed: int, run: int) -> None:
        """Start from `current`."""
        native.reseed(self.rng, seed, run, 3)  # a stream that no player has
        self.restore(0, len(self.current))
        self.current_regret = self.best_regret = self.regret()
        self.store(self.best, 0, len(self.best))

    @exported(nogil=True)
    def anneal(self, steps: int) -> None:
        horizon = len(self.current)
        for _ in range(steps):
            low, high = self.edit()
            while self.rng.random() < 0.3:  # some gains need two edits at once
                first, last = self.edit()
                low, high = min(low, first), max(high, last)
            if self.margin > 0:
                self.keep_margin(low, high)
            if self.period > 0:
                self.make_cycle(low)
                low, high = 0, horizon
            regret = self.regret()
            if regret >= self.current_regret + self.heat * math.log(1 - self.rng.random()):
                self.current_regret = regret
                self.store(self.current, low, high)
                if regret > self.best_regret + 1e-12 * horizon:
                    self.best_regret = regret
                    self.store(self.best, 0, horizon)
            else:
                self.restore(low, high)
            self.heat *= self.cooling

    def edit(self) -> tuple[int, int]:
        """Change the script, and return the range of rounds that may differ."""
        horizon, kind = len(self.current), self.below(12)
        low = 0 if self.below(10) == 0 else self.below(horizon)
        high = horizon if self.below(4) == 0 else low + self.size(horizon - low)
        if kind < 2:
            high = low + 1
            self.change(low, high, 1)
        elif kind < 4:
            self.change(low, high, 1 if kind == 2 else self.size(horizon))
        elif kind < 6:  # a shift, which inserts rounds at one end and deletes them at the other
            by = self.size(high - low) * (1 if kind == 4 else -1)
            wraps = self.below(2) == 0
            for t in range(low, high):
                self.fetch(t, low + (t - low + by) % (high - low) if wraps else t + by)
        elif kind == 6:  # repeat the rounds that come first
            period = self.size(high - low)
            for t in range(low, high):
                self.fetch(t, low + (t - low) % period)
        elif kind == 7:  # copy from elsewhere
            source = self.below(horizon)
            for t in range(low, high):
                self.fetch(t, source + t - low)
        elif kind == 8:  # swap two rounds
            self.fetch(low, high - 1)
            self.fetch(high - 1, low)
        elif self.margin > 0:
            high = low + 1
            self.turn_point(low)
        elif kind == 9:
            self.swap_actions(low, high)
        else:
            self.take_turns(low, high)
        return low, high

    def change(self, low: int, high: int, period: int) -> None:
        """Give one entry a new value, in every `period`th round."""
        rows, numbers = self.script.rows, self.script.numbers
        i = self.below(self.distinct)
        of_number = self.has_numbers and self.margin == 0 and self.below(4) == 0
        old = numbers[low] if of_number else rows[low, i]
        new = 1.0 if old < 0.5 else 0.0
        if self.margin > 0 or (self.fractional and self.below(3) > 0):
            step = (2 * self.rng.random() - 1) / self.size(256)
            floor = -1.0 if self.margin > 0 else 0.0
            new = min(max(old + step if 0 <= old + step <= 1 or floor < 0 else old - step, floor), 1.0)
        for t in range(low, high, period):
            if of_number:
                numbers[t] = new
            else:
                rows[t, i] = new

    def swap_actions(self, low: int, high: int) -> None:
        rows = self.script.rows
        i, j = self.below(self.distinct), self.below(self.distinct)
        for t in range(low, high):
            rows[t, i], rows[t, j] = rows[t, j], rows[t, i]

    def take_turns(self, low: int, high: int) -> None:
        """A few actions take turns to be the only one hit, or the only one spared. One may be left alone."""
        rows = self.script.rows
        n = self.distinct
        first, count, stay = self.below(n), 1 + self.below(n), self.size(high - low)
        its, favourite = float(self.below(2)), self.below(n) if self.below(3) == 0 else -1
        for t in range(low, high):
            chosen = (first + (t - low) // stay % count) % n
            for i in range(n):
                if i != favourite:
                    rows[t, i] = its if i == chosen else 1 - its

    def make_cycle(self, low: int) -> None:
        """Fill the script with copies of the distinct actions, in one period from round `low` or before."""
        rows, numbers, period = self.script.rows, self.script.numbers, self.period
        low = min(low, len(rows) - period)
        for t in range(len(rows)):
            source = low + (t - low) % period
            numbers[t] = numbers[source]
            for i in range(rows.shape[1]):
                rows[t, i] = rows[source, i % self.distinct]

    def turn_point(self, t: int) -> None:
        """Draw a new point of the least margin, with either label."""
        point, label = self.script.rows[t], 2.0 * self.below(2) - 1
        for i in range(len(point)):
            point[i] = self.rng.random() - 0.5
        keep_across(point, self.axis)
        assign(point, point, 1 / self.size(8))
        self.script.numbers[t] = label

    def keep_margin(self, low: int, high: int) -> None:
        """Move each point that needs it back into the unit ball, and beyond the margin."""
        for t in range(low, high):
            point, label = self.script.rows[t], self.script.numbers[t]
            height = label * dot(point, self.axis)
            if height < self.margin + ROOM / 4 or dot(point, point) > 1 - ROOM / 4:
                height = min(max(height, self.margin + ROOM), 1.0)
                off = min(keep_across(point, self.axis), math.sqrt(1 - height * height))
                mix(point, self.axis, label * height * SHRINK, point, off * SHRINK)

    def below(self, count: int) -> int:
        return int(self.rng.random() * count)

    def size(self, most: int) -> int:
        """From 1 to `most`, with each scale as likely as any other."""
        return min(int((most + 1.0) ** self.rng.random()), most)

    def fetch(self, t: int, source: int) -> None:
        row = self.current[min(max(source, 0), len(self.current) - 1)]
        assign(self.script.rows[t], row[:-1])
        self.script.numbers[t] = row[-1]

    def restore(self, low: int, high: int) -> None:
        for t in range(low, high):
            self.fetch(t, t)

    def store(self, table: Matrix, low: int, high: int) -> None:
        for t in range(low, high):
            assign(table[t, :-1], self.script.rows[t])
            table[t, -1] = self.script.numbers[t]
