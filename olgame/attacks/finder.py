"""Finds a strong adversary for a given learner, from replays alone."""

import dataclasses
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from olgame.attacks.experts import ExpertsPlan, blind_experts, experts_plans
from olgame.attacks.hedge import BlindHedge, HedgePlan, hedge_plans
from olgame.attacks.linear import Corners, LinearPlan, most_corners
from olgame.attacks.replays import Replays
from olgame.games import ExpertsGame, Game, LinearGame
from olgame.players import Adversary, Learner
from olgame.progress import Progress

_GRID = 16  # intervals in the first scan for the switch
_FINALISTS = 6  # plans whose switch is searched for in full


class Finding(NamedTuple):
    regret: float
    """What the adversary got in the search. For a learner that draws, that is a little optimistic."""
    adversary: Adversary


def blind(game: Game, margin: float) -> Adversary:
    """The adversary for a learner that cannot be replayed. It goes by the learner's moves alone."""
    if isinstance(game, LinearGame):
        return LinearPlan(margin, swings=game.dim == 2)
    return blind_experts(game) if isinstance(game, ExpertsGame) else BlindHedge()


def search(game: Game, learner: Learner, margin: float) -> Finding:
    """The candidate that gives the learner the most regret: a lower bound on its worst case.

    `margin` is for the linear game. With `sample=True` the expected regret counts.
    """
    with Progress(f"Searching for the worst case of {learner.label}", 1.0) as progress:
        if isinstance(game, LinearGame):
            findings = _linear(game, learner, margin, progress)
        else:
            findings = _switching(game, learner, progress)
        return max(findings, key=lambda finding: finding.regret)


def _switching(game: Game, learner: Learner, progress: Progress) -> Iterator[Finding]:
    horizon = game.horizon
    if isinstance(game, ExpertsGame):
        replays = Replays(game, learner, ExpertsPlan(), progress)
        oscillating = ExpertsPlan(switch=horizon)
        yield Finding(replays.regret(**oscillating.parameters()), oscillating)
        plans = list(experts_plans(game))
    else:
        replays = Replays(game, learner, HedgePlan(), progress)
        plans = list(hedge_plans(game.width))

    if len(plans) > _FINALISTS:
        probes = {0, horizon // 2, max(horizon - 2 * math.isqrt(horizon), 0), horizon}
        share = 0.25 / len(plans)

        def promise(plan: dict[str, Any]) -> float:
            progress.advance(share)
            return max(replays.regrets(plan, probes).values())

        plans = sorted(plans, key=promise, reverse=True)[:_FINALISTS]

    share = (1 - progress.done) / len(plans)
    for plan in plans:
        regret, switch = _best_switch(replays, plan)
        progress.advance(share)
        settings: dict[str, Any] = plan | {"switch": switch}
        yield Finding(regret, dataclasses.replace(replays.adversary, **settings))

    adaptive = blind(game, 0.0)
    yield Finding(Replays(game, learner, adaptive, progress).regret(), adaptive)


def _best_switch(replays: Replays, plan: dict[str, Any]) -> tuple[float, int]:
    """Scan a grid, then close in on its best point. Each point is tried with the one before, for parity."""
    horizon = replays.game.horizon
    found: dict[int, float] = {}
    step = -(-horizon // _GRID)
    points = [*range(0, horizon, step), horizon]
    while True:
        fresh = {s for point in points for s in (point - 1, point) if 0 <= s <= horizon} - found.keys()
        found |= replays.regrets(plan, fresh)
        best = max(found, key=found.__getitem__)
        if step == 1:
            return found[best], best
        step = (step + 1) // 2
        points = [best - step, best + step] if step > 1 else [best - 1, best + 2]


def _linear(game: LinearGame, learner: Learner, margin: float, progress: Progress) -> Iterator[Finding]:
    replays = Replays(game, learner, LinearPlan(margin), progress)
    for side in (1.0, -1.0):
        for swings in (False, True):
            yield Finding(replays.regret(swings=swings, side=side), LinearPlan(margin, swings, side))
            progress.advance(1 / 6)

    count = min(game.dim, game.horizon, most_corners(margin))
    rehearsal = Replays(game, learner, Corners(np.zeros(count)), progress)
    rehearsal.regret()
    progress.advance(1 / 6)
    assert rehearsal.table.nature is not None
    corners = Corners(rehearsal.table.nature.running.chosen[:count])
    yield Finding(Replays(game, learner, corners, progress).regret(), corners)
