"""Searches plans that play one way until round `switch`, and another way after it."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any

from olgame.attacks.target import Finding, Target, Trials

_GRID = 16  # intervals in the first scan for the switch
_FINALISTS = 6  # plans whose switch is searched for in full
_POLICY_ROUNDS = 1500  # finalists times rounds, for a policy


def probes(horizon: int) -> list[int]:
    """Switches by which to rank plans, the most telling first."""
    return [max(horizon - 2 * math.isqrt(horizon), 0), horizon // 2, horizon, 0]


def best_switches(
    target: Target, planner: Any, plans: list[dict[str, Any]], ranked_at: Sequence[int], budget: float
) -> Iterator[Finding]:
    """The best few `plans`, each at its best switch. A plan sets the compiled planner's parameters."""
    afforded = _POLICY_ROUNDS // target.rounds_a_trial if target.is_policy else _FINALISTS
    finalists, horizon = math.ceil(min(_FINALISTS, max(1, afforded)) * budget), target.game.horizon
    each = min(horizon + 1, 2 * _GRID + 3 * (horizon // _GRID).bit_length())
    target.expect(len(ranked_at) * len(plans) * (len(plans) > finalists) + each * min(len(plans), finalists))
    with Trials(target, planner) as trials:
        if len(plans) > finalists or target.is_dear:
            distinct: dict[tuple[float, ...], dict[str, Any]] = {}
            for plan, scores in zip(plans, _ranks(trials, plans, sorted(set(ranked_at))), strict=True):
                distinct.setdefault(scores, plan)  # those that score alike are one sequence to this learner
            ranked = sorted(distinct, key=max, reverse=True)
            plans = [distinct[scores] for scores in ranked if max(scores) >= target.to_beat]
        for plan in plans[:finalists]:
            score, switch = _best_switch(trials, plan)
            yield Finding(score, dataclasses.replace(planner, **plan | {"switch": switch}))


def _ranks(trials: Trials, plans: list[dict[str, Any]], switches: list[int]) -> list[tuple[float, ...]]:
    """Each plan's scores at these switches."""
    if trials.target.stack == 1:
        return [tuple(trials.scores(plan, switches).values()) for plan in plans]
    scores = iter(trials.score_each([plan | {"switch": switch} for plan in plans for switch in switches]))
    return [tuple(next(scores) for _ in switches) for _ in plans]


def _best_switch(trials: Trials, plan: dict[str, Any]) -> tuple[float, int]:
    """Scan a grid, then close in on its best point. Each point is tried with the one before, for parity."""
    horizon = trials.game.horizon
    found: dict[int, float] = {}
    step = -(-horizon // _GRID)
    points = [*range(0, horizon, step), horizon]
    while True:
        fresh = {s for point in points for s in (point - 1, point) if 0 <= s <= horizon} - found.keys()
        found |= trials.scores(plan, fresh)
        best = max(found, key=found.__getitem__)
        if step == 1:
            return found[best], best
        step = (step + 1) // 2
        points = [best - step, best + step] if step > 1 else [best - 1, best + 2]
