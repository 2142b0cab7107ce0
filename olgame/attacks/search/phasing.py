"""Anneals a plan of phases by random edits, in compiled code."""

from typing import Any

import numpy as np

from olgame.arrays import Matrix
from olgame.attacks.goal import is_within_limits
from olgame.attacks.search.annealing import Annealer
from olgame.attacks.search.phases import (
    BLEND,
    HURT,
    IN_TURN,
    LENGTH,
    MOST_PHASES,
    OBLIVIOUS_RULES,
    RULE,
    RULES,
    SETTINGS,
    SHARE,
    STAY,
    STEADY,
    ObliviousPhases,
    Phases,
)
from olgame.attacks.sequences import Columns, Moves, moves_by
from olgame.attacks.target import Target
from olgame.core import LEARNER, NATURE, Adversary
from olgame.core.spaces import SIGNED, WHOLE
from olgame.native import exported
from olgame.numerics import assign


def stretched(plan: Matrix, factor: float, power: float) -> Matrix:
    """The plan for a longer game. Phases grow by a `power` of its factor, and the longest takes the rest."""
    longer = plan.copy()
    lengths, stays = longer[::2, LENGTH], longer[::2, STAY]
    growth = np.where(lengths > 2, factor**power, 1.0)  # a round or two are an opening
    longest = lengths.argmax()
    growth[longest] += (factor * lengths.sum() - growth @ lengths) / lengths[longest]
    stays *= np.where(stays >= lengths, growth, 1.0)
    lengths[:] = np.round(lengths * growth)
    return longer


class PhaseAnnealer(Annealer):
    """Its `script` is a plan."""

    count: int  # of the phases
    rules: int  # how many of them it may use
    can_blend: bool
    toll: float  # the share of the score that each phase must earn

    def __init__(self, target: Target, adapts: bool) -> None:
        """If it `adapts`, its plans may read the learner's weights."""
        self.adapts = adapts
        super().__init__(target)
        self.can_blend = not np.isin(self.forms, [WHOLE, SIGNED]).any()
        self.toll = 0.01 if target.is_noisy else 0.001
        record: Any = self.table.board.nature.player
        record.plan = self.script
        # Against a learner that draws nothing the moves are recorded, so they may follow from anything.
        if adapts and record.watches < 0 and not target.is_noisy:
            size, values = record.high - record.low, self.table.board.values
            own = (values[name].values for name in self.table.board.protocol.moves(LEARNER))
            record.weights = next((row for row in own if len(row) == size), record.weights)
        self.rules = RULES if record.watches >= 0 or len(record.weights) else OBLIVIOUS_RULES

    def new_script(self, columns: Columns, rounds: int) -> Matrix:
        return np.zeros((2 * MOST_PHASES, columns.width + SETTINGS))

    def player(self, plan: Matrix) -> Adversary:
        protocol, columns = self.target.game.protocol, self.columns
        starts = [columns.starts.get(name, -1) for turn in protocol.of(NATURE) for name in turn.plays]
        name = max(columns.spaces, key=lambda name: (name not in columns.once, columns.spaces[name].size))
        low, size = columns.starts[name], columns.spaces[name].size
        # The round's moves are all chosen at nature's first.
        seen = protocol.movers[protocol.moves(NATURE)[0]].sees if self.adapts else ()
        fits = [name in protocol.moves(LEARNER) and protocol.spaces[name].size == size for name in seen]
        cls = Phases if self.adapts else ObliviousPhases
        return cls(plan, np.array(starts), low, low + size, [*fits, True].index(True) if any(fits) else -1)

    def start_from(self, script: Any, declared: Moves) -> None:
        if script is None:
            self.draw_plan()
        else:
            self.current[:] = script

    def played(self, plan: Matrix) -> Moves:
        """Nature's moves under a plan."""
        self.script[:] = plan
        self.board.keep_moves()
        self.score()
        return moves_by(self.target.game, NATURE, self.board.moves() | self.board.opening_moves())

    # All that follows is compiled.

    @exported()
    def draw_plan(self) -> None:
        """Make `current` a random plan of two or three phases."""
        self.script[:] = 0.0
        count = 2 + self.below(2)
        for k in range(count):
            self.draw_phase(2 * k, k > 0)
            self.script[2 * k, LENGTH] = 1 + self.below(2 * self.rounds // count)
        self.count = count
        self.end_at_horizon()
        self.store(self.current, 0, len(self.script))

    def count_phases(self) -> int:
        count = 1
        while count < MOST_PHASES and self.script[2 * count, LENGTH] > 0:
            count += 1
        return count

    def discounted(self, score: float) -> float:
        """Phases that earn nothing would take edits from those that do."""
        return score - self.toll * abs(score) * self.count_phases() if is_within_limits(score) else score

    def edit(self) -> tuple[int, int]:
        plan, self.count = self.script, self.count_phases()
        self.end_at_horizon()
        k, kind = 2 * self.below(self.count), self.below(21)
        if kind < 5:
            self.change_length(k)
        elif kind < 8:
            self.change_setting(k)
        elif kind < 9:
            self.draw_rule(k)
        elif kind < 13:
            self.change_entries(k + (plan[k, RULE] != STEADY and self.below(2) == 0))
        elif kind < 14:
            self.draw_moves(k, True)
        elif kind < 15:
            self.exchange(k)
        elif kind < 18 and self.count < MOST_PHASES:
            self.insert(k, kind > 15)
        elif kind < 19 and self.count < MOST_PHASES:
            self.wait(k * self.below(2))
        elif self.count > 1:
            self.drop(k)
        return 0, len(plan)

    def end_at_horizon(self) -> None:
        """Drop the phases that never begin, and make the last one's length true."""
        plan, left = self.script, float(self.rounds)
        for k in range(self.count):
            plan[2 * k, LENGTH] = left if k == self.count - 1 else min(plan[2 * k, LENGTH], left)
            left -= plan[2 * k, LENGTH]
        while plan[2 * self.count - 2, LENGTH] == 0:
            self.count -= 1

    def change_length(self, k: int) -> None:
        """Another phase gives or takes the rounds: mostly the next."""
        plan = self.script
        other = k + 2 if k + 2 < 2 * self.count and self.below(2) == 0 else 2 * self.below(self.count)
        longer, shorter = (k, other) if self.below(2) == 0 else (other, k)
        if plan[shorter, LENGTH] > 1:
            rounds = self.size(int(plan[shorter, LENGTH]) - 1)
            plan[longer, LENGTH] += rounds
            plan[shorter, LENGTH] -= rounds

    def change_setting(self, k: int) -> None:
        a = self.script[k]
        if a[RULE] == STEADY or a[RULE] == BLEND:
            self.change_length(k)
        elif self.below(3) > 0:
            a[SHARE] = min(max(a[SHARE] + self.step() / 2, 0.0), 1.0)
        elif self.below(4) == 0:
            a[STAY] = 1.0 if a[STAY] > 1 else self.size(int(a[LENGTH]))
        else:
            a[STAY] = max(a[STAY] * (1 + self.step() / 2), 1.0)

    def draw_rule(self, k: int) -> None:
        a, rule = self.script[k], self.below(self.rules + 3)
        if rule >= self.rules:  # the commonest have a second chance
            rule = STEADY if rule == self.rules else HURT if rule > RULES + 1 else IN_TURN
        a[RULE] = STEADY if rule == BLEND and not self.can_blend else rule
        a[SHARE] = 0.5 if self.below(2) == 0 else self.rng.random()
        a[STAY] = self.size(self.rounds // 4 + 1) if self.below(3 if rule < HURT else 8) == 0 else 1.0
        if rule >= HURT and self.below(6) == 0:  # it chooses once
            a[STAY] = self.rounds

    def draw_phase(self, k: int, has_others: bool) -> None:
        self.draw_rule(k)
        self.draw_moves(k, has_others)

    def draw_moves(self, k: int, has_others: bool) -> None:
        """A sets some actions against the rest, or is a move from another phase. B is mostly its opposite."""
        for place in range(len(self.forms)):
            a, b, floor, top = (
                self.move(k, place),
                self.move(k + 1, place),
                self.lows[place],
                self.highs[place],
            )
            n, kind = len(a), self.below(8)
            if self.forms[place] == WHOLE:
                a[0], b[0] = self.below(int(top) + 1), self.below(int(top) + 1)
                continue
            first = 0 if self.is_tied or self.below(3) == 0 else self.below(n)
            stop = n + first if kind == 0 else first + (1 if kind < 5 or self.is_tied else self.size(n))
            model = self.move(2 * self.below(k // 2 + 1) + self.below(2), place)
            for i in range(n):
                a[i] = (
                    model[i]
                    if kind > 5 and has_others
                    else top
                    if first <= i + n * (i < first) < stop
                    else floor
                )
            is_flipped = self.below(2) == 0
            for i in range(n):
                a[i] = floor + top - a[i] if is_flipped else a[i]
                b[i] = floor + top - a[i]
            if place != self.widest and self.below(8) > 0:  # a lesser move mostly stays as it is
                a[:] = b[:] = self.move(0, place)[0] if k > 0 else floor

    def change_entries(self, row: int) -> None:
        """Give a new value to an entry of a move, and mostly to those of its twins, or to all equal ones."""
        place = self.widest if self.below(8) > 0 else self.below(len(self.forms))
        move, floor, top = self.move(row, place), self.lows[place], self.highs[place]
        i, kind = self.below(len(move)), self.below(8)
        if self.is_tied:
            i, kind = self.below(min(len(move), 2)), 3
        if kind == 0:  # one action becomes a twin of another, which is the same in every move
            j = self.below(len(move))
            for t in range(2 * self.count):
                self.move(t, place)[i] = self.move(t, place)[j]
            return
        old, other, stays_opposite = move[i], self.move(row ^ 1, place), self.below(2) == 0
        new = top if old < (floor + top) / 2 else floor
        if self.forms[place] == WHOLE:
            new = float(self.below(int(top) + 1))
        elif self.forms[place] != SIGNED and self.fractional and self.below(3) > 0:
            step = self.step() * (top - floor)
            new = min(
                max(old + (-abs(step) if old == top else abs(step) if old == floor else step), floor), top
            )
        for j in range(len(move)):
            k = (i + 1 + j) % len(move)  # its own last, for the test of twins
            if k == i or (move[k] == old and (kind > 4 or (kind > 2 and self.are_twins(place, i, k)))):
                move[k] = new
                other[k] = floor + top - new if stays_opposite else other[k]

    def are_twins(self, place: int, i: int, j: int) -> bool:
        if self.is_tied:
            return (i == 0) == (j == 0)
        differences = 0
        for t in range(2 * self.count):
            differences += self.move(t, place)[i] != self.move(t, place)[j]
        return differences == 0

    def exchange(self, k: int) -> None:
        """Swap A and B, or two actions in this phase, or from it on."""
        if self.is_tied or self.below(3) == 0:
            a, b = self.script[k], self.script[k + 1]
            for i in range(len(a) - SETTINGS):
                a[i], b[i] = b[i], a[i]
        else:
            self.swap_actions(k, k + 2 if self.below(2) == 0 else 2 * self.count)

    def insert(self, k: int, is_new: bool) -> None:
        """Split a phase in two, and perhaps make one part a new phase."""
        plan = self.script
        if plan[k, LENGTH] < 2:
            return
        self.double(k)
        part = k + 2 * self.below(2)
        rounds = self.size(int(plan[k, LENGTH]) - 1)
        plan[2 * k + 2 - part, LENGTH] -= rounds
        plan[part, LENGTH] = rounds
        if not is_new:
            self.change_entries(part) if self.below(2) == 0 else self.change_setting(part)
        elif self.below(2) == 0:
            self.draw_phase(part, True)
        else:
            self.draw_rule(part)
            self.exchange(part)

    def wait(self, k: int) -> None:
        """Put a phase before this one in which all the actions fare alike. It ages a learner, at no cost."""
        self.double(k)
        self.script[k, RULE], self.script[k, LENGTH] = STEADY, self.size(self.rounds // 2 + 1)
        self.move(k, self.widest)[:] = self.highs[self.widest] if self.below(2) else self.lows[self.widest]
        self.end_at_horizon()

    def double(self, k: int) -> None:
        for t in range(2 * self.count + 1, k + 1, -1):
            assign(self.script[t], self.script[t - 2])
        self.count += 1

    def drop(self, k: int) -> None:
        plan = self.script
        heir = k - 2 if k > 0 and (k == 2 * self.count - 2 or self.below(2) == 0) else k + 2
        plan[heir, LENGTH] += plan[k, LENGTH]
        for t in range(k, 2 * self.count - 2):
            assign(plan[t], plan[t + 2])
        plan[2 * self.count - 2, LENGTH] = 0.0
