"""Improves the best sequences found, with an effort that is counted in steps, so that results repeat."""

from typing import Any, NamedTuple

import numpy as np

from olgame.attacks.search.trials import SEED, Target
from olgame.attacks.sequences import MAX_KEPT, replay_of
from olgame.core import Adversary
from olgame.engine.verdicts import rounding

_RUNS = 12
_LEAST_STEPS = 4  # in a run; with fewer, a polish is not worth its memory
_COMPILED_WORK = 1.5e8  # rounds times their cost, in actions: about 0.3 s
_PLAIN_WORK = 1.3e6
_POLICY_WORK = 4e5  # a round of a neural network is dearer still
_SLICES = 10  # of the default work, between which Ctrl-C is answered


class _Draft(NamedTuple):
    regret: float
    table: Any
    declared: Any
    origin: int


def _most_steps(target: Target) -> float:
    in_python = _POLICY_WORK if target.is_policy else _PLAIN_WORK
    work = _COMPILED_WORK if target.is_compiled else in_python
    return work / (target.game.width + 30) / target.rounds_a_trial


def polish_steps(target: Target, budget: float) -> int:
    """The trials in the whole polish. A small game has few entries to edit, so it needs few."""
    entries = target.game.horizon * target.game.width
    steps = budget * min(_most_steps(target), entries * (1500 if target.is_compiled else 100))
    return int(steps) if steps >= _RUNS * _LEAST_STEPS and entries <= MAX_KEPT // 4 else 0


def polish(
    target: Target, tactics: Any, starts: list[Adversary], budget: float, seed: int
) -> tuple[Adversary, int] | None:
    """A sequence worse than all the `starts`, and the index of the one that it came from."""
    game, steps = target.game, polish_steps(target, budget) // _RUNS
    if not steps:
        return None
    annealer = tactics.Annealer(game, target.learner, SEED, target.repeats)
    # Going downhill pays only where there are steps enough to climb back.
    heat = 0.3 * min(1.0, steps / (50 * game.horizon * game.width)) ** 2
    chunk = max(1, int(_most_steps(target) / _SLICES))
    best, unpolished = None, -np.inf
    with annealer.at_work():
        for run in range(_RUNS):
            if best is None or run < _RUNS // 2:
                origin = run // 2 % len(starts)
                declared = target.moves(starts[origin])
                table = annealer.columns.table(declared)
                declared = annealer.columns.declared(declared)
            elif budget <= 1 and heat < 0.1 and not _beats(best.regret, unpolished, game.horizon):
                break  # nothing has helped so far
            else:
                _, table, declared, origin = best
            annealer.current[:] = table
            annealer.keep_within(tactics, declared)
            annealer.fractional = run % 2 == 1
            annealer.heat, annealer.cooling = heat if run < _RUNS - 1 else 0.0, 0.003 ** (1 / steps)
            annealer.begin(seed, run)
            if run < _RUNS // 2:
                unpolished = max(unpolished, annealer.best_regret)
            for done in range(0, steps, chunk):
                annealer.anneal(count := min(chunk, steps - done))
                target.advance(count * target.rounds_a_trial)
            if best is None or annealer.best_regret > best.regret:
                best = _Draft(annealer.best_regret, annealer.best.copy(), declared, origin)
    if best is None or not _beats(best.regret, unpolished, game.horizon):
        return None
    return replay_of(game, best.table, best.declared), best.origin


def _beats(regret: float, other: float, horizon: int) -> bool:
    return regret > other + rounding(horizon, horizon, 0)
