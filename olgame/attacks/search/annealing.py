"""Anneals a sequence by random edits, in compiled code."""

import math
from typing import Any

import numpy as np

from olgame import native
from olgame.arrays import Matrix
from olgame.attacks.goal import is_within_limits
from olgame.attacks.rehearsal import Rehearsal
from olgame.attacks.sequences import Moves
from olgame.attacks.target import Target
from olgame.core.spaces import BOUNDED, SIGNED, WHOLE, forgive, nearest
from olgame.native import Stream, exported
from olgame.numerics import assign, total

_STEERING = 0.05


class Annealer(Rehearsal):
    """Edits `script`, which either becomes the `current` sequence or goes back to it.

    The columns of nature's widest move are called its actions.
    """

    current: Matrix
    current_score: float
    scores: Matrix  # in each repeat: those of `current`, and of the script
    matches: int  # that are left to play
    best: Matrix
    best_score: float
    rng: Stream
    widest: int
    distinct: int  # the actions that are edited; in a cycle, the others copy them
    kept_rounds: int
    period: int  # of the sequence, or 0 if it need not repeat
    low: int  # the rounds in which the script may differ from `current`
    high: int
    fractional: bool
    is_tied: bool  # whether all the actions but the first keep the same entries
    # The heat is steered so that `daring` of the edits that lose are kept. That fits a score of any scale.
    heat: float
    daring: float
    cooling: float  # of the daring, in each trial

    def __init__(
        self, target: Target, rounds: int | None = None, distinct: int | None = None, tactics: Any = None
    ) -> None:
        super().__init__(target, rounds)
        self.tactics, self.kept_rounds = tactics, target.kept_rounds
        sizes = np.diff(self.starts)
        self.widest, self.distinct = int(sizes.argmax()), distinct or int(sizes.max())
        self.current, self.best = np.zeros((2, *self.script.shape))
        self.scores, self.rng = np.zeros((2, self.repeats)), native.new_generator()

    def start_from(self, script: Any, declared: Moves) -> None:
        """Make it the `current` script. `declared` holds the optional moves that go with it."""
        self.current[:] = script
        for move, low, high in zip(
            np.split(self.current, self.starts[1:], axis=1), self.lows, self.highs, strict=False
        ):
            np.clip(move, low, high, out=move)

    # All that follows is compiled.

    @exported()
    def reseed(self, seed: int, run: int) -> None:
        native.reseed(self.rng, seed, run, 3)  # a stream that no player has

    @exported(nogil=True)
    def begin(self) -> None:
        """Start from `current`."""
        self.lay_out()
        for repeat in range(self.repeats):
            self.scores[0, repeat] = self.score_in(repeat)
        self.adopt(total(self.scores[0]) / self.repeats)

    @exported()
    def lay_out(self) -> None:
        self.restore(0, len(self.current))
        self.repair(0, len(self.current))
        self.store(self.current, 0, len(self.current))

    @exported()
    def adopt(self, score: float) -> None:
        self.current_score = self.best_score = self.discounted(score)
        self.heat, self.matches = 0.0, 0
        self.store(self.best, 0, len(self.best))

    @exported(nogil=True)
    def anneal(self, trials: int) -> None:
        """Play the matches of so many trials. An edit that is given up early leaves some for others."""
        self.matches += trials * self.repeats
        while self.matches > 0:
            self.propose()
            before, score = self.matches, self.raced()
            self.decide(score, (before - self.matches) / self.repeats)

    @exported()
    def propose(self) -> None:
        low, high = self.edit()
        while self.rng.random() < 0.3:  # some gains need two edits at once
            first, last = self.edit()
            low, high = min(low, first), max(high, last)
        self.repair(low, high)
        self.restore(low, self.kept_rounds)
        if self.period > 0:
            self.make_cycle(low)
            low, high = 0, len(self.current)
        self.low, self.high = low, high

    @exported()
    def decide(self, score: float, trials: float) -> None:
        """Keep the script or go back, given its score, and cool by the trials that this took."""
        score = self.discounted(score)
        if self.keeps(self.current_score - score):
            self.current_score = score
            assign(self.scores[0], self.scores[1])
            self.store(self.current, self.low, self.high)
            if score > self.best_score + 1e-12 * abs(self.best_score):
                self.best_score = score
                self.store(self.best, 0, len(self.best))
        else:
            self.restore(self.low, self.high)
        self.daring *= self.cooling**trials

    def raced(self) -> float:
        """The script's mean score, or -inf as soon as its repeats show it to be behind `current`."""
        lead = squares = 0.0
        for repeat in range(self.repeats):
            if repeat >= 2 and lead < -math.sqrt(squares):
                return -math.inf
            if repeat >= 4 and squares == 0:  # the edit changes nothing
                return total(assign(self.scores[1], self.scores[0])) / self.repeats
            self.scores[1, repeat] = self.score_in(repeat)
            gain = self.scores[1, repeat] - self.scores[0, repeat]
            lead, squares, self.matches = lead + gain, squares + gain * gain, self.matches - 1
        return total(self.scores[1]) / self.repeats

    def discounted(self, score: float) -> float:
        """What the script's score is worth, for a subclass that prefers simple scripts."""
        return score

    def keeps(self, loss: float) -> bool:
        """Whether to keep an edit that lowers the score by so much."""
        if loss <= 1e-12 * abs(self.current_score):
            return True
        if self.daring == 0 or not is_within_limits(self.current_score - loss):
            return False
        if self.heat == 0:
            self.heat = loss * self.daring**2
        is_kept = loss < -self.heat * math.log(1 - self.rng.random())
        self.heat *= math.exp(_STEERING * (1 - is_kept / self.daring) * math.sqrt(self.daring))
        return is_kept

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
        else:
            high = self.edit_actions(kind, low, high)
        return low, high

    def edit_actions(self, kind: int, low: int, high: int) -> int:
        """Make an edit of kind 9, 10 or 11, and return where it ends."""
        if kind == 9:
            self.swap_actions(low, high)
        elif kind == 10 and self.fractional and self.forms[self.widest] == BOUNDED:
            self.soften(low, high)
        else:
            self.take_turns(low, high)
        return high

    def change(self, low: int, high: int, period: int) -> None:
        """Give one entry a new value, in every `period`th round."""
        place, i, others = self.widest, self.below(self.distinct), len(self.forms) - 1
        if others and self.below(4) < min(others, 3):
            place = (place + 1 + self.any_of(others)) % (others + 1)
            i = self.any_of(len(self.move(low, place)))
        old, floor, top = self.move(low, place)[i], self.lows[place], self.highs[place]
        new = top if old < (floor + top) / 2 else floor
        if self.forms[place] == WHOLE and top > 1:
            new = float(self.below(int(top) + 1))
        elif (
            self.fractional
            and self.forms[place] != WHOLE
            and self.forms[place] != SIGNED
            and self.below(3) > 0
        ):
            step = self.step() * (top - floor)
            new = min(max(old + step if floor <= old + step <= top else old - step, floor), top)
        has_twins = self.period == 0 and len(self.move(low, place)) > 2 and self.below(2) == 0
        for t in range(low, high, period):
            move = self.move(t, place)
            old = move[i]
            for j in range(len(move) if has_twins else 0):  # the entries that are equal stay so
                move[j] = new if move[j] == old else move[j]
            move[i] = new

    def swap_actions(self, low: int, high: int) -> None:
        i, j = self.below(self.distinct), self.below(self.distinct)
        for t in range(low, high):
            row = self.move(t, self.widest)
            row[i], row[j] = row[j], row[i]

    def soften(self, low: int, high: int) -> None:
        """Move one action, or all like it, by an amount that grows or fades over the rounds."""
        i, floor, top = self.below(self.distinct), self.lows[self.widest], self.highs[self.widest]
        step, slope, is_shared = self.step() * (top - floor), self.below(3) - 1, self.below(3) > 0
        for t in range(low, high):
            row, done = self.move(t, self.widest), (t - low + 0.5) / (high - low)
            old = row[i]
            row[i] = min(
                max(old + step * (1.0 if slope == 0 else done if slope > 0 else 1 - done), floor), top
            )
            for j in range(len(row) if is_shared else 0):
                row[j] = row[i] if row[j] == old else row[j]

    def take_turns(self, low: int, high: int) -> None:
        """A few actions take turns to be the only high one, or the only low one. One may be left alone."""
        n, floor, top = self.distinct, self.lows[self.widest], self.highs[self.widest]
        first, count, stay = self.below(n), 1 + self.below(n), self.size(high - low)
        is_high, favourite = self.below(2) == 1, self.below(n) if self.below(3) == 0 else -1
        for t in range(low, high):
            row, chosen = self.move(t, self.widest), (first + (t - low) // stay % count) % n
            for i in range(n):
                if i != favourite:
                    row[i] = top if (i == chosen) == is_high else floor

    def make_cycle(self, low: int) -> None:
        """Fill the script with copies of the distinct actions, in one period from round `low` or before."""
        low = min(low, len(self.script) - self.period)
        for t in range(len(self.script)):
            assign(self.script[t], self.script[low + (t - low) % self.period])
            row = self.move(t, self.widest)
            for i in range(len(row)):
                row[i] = row[i % self.distinct]

    def repair(self, low: int, high: int) -> None:
        """Move what an edit took out of its space back in."""
        for place in range(len(self.forms)):
            form, floor, top = self.forms[place], self.lows[place], self.highs[place]
            for t in range(low, high if form != BOUNDED else low):
                if not forgive(self.move(t, place), form, floor, top, False):
                    nearest(self.move(t, place), form, floor, top)

    def any_of(self, count: int) -> int:
        """`below`, with no draw where there is no choice."""
        return self.below(count) if count > 1 else 0

    def below(self, count: int) -> int:
        return int(self.rng.random() * count)

    def size(self, most: int) -> int:
        """From 1 to `most`, with each scale as likely as any other."""
        return min(int((most + 1.0) ** self.rng.random()), most)

    def step(self) -> float:
        """From -1 to 1, on any scale down to 1 / 256."""
        return (2 * self.rng.random() - 1) / self.size(256)

    def fetch(self, t: int, source: int) -> None:
        assign(self.script[t], self.current[min(max(source, 0), len(self.current) - 1)])

    def restore(self, low: int, high: int) -> None:
        for t in range(low, high):
            self.fetch(t, t)

    def store(self, table: Matrix, low: int, high: int) -> None:
        for t in range(low, high):
            assign(table[t], self.script[t])
