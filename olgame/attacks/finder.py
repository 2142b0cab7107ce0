"""Finds a strong adversary for a given learner, from replays alone."""

import dataclasses
import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from olgame.attacks.bandit import BanditPlan, bandit_plans, faint_gap
from olgame.attacks.cycles import cycles
from olgame.attacks.experts import ExpertsPlan, blind_experts, experts_plans
from olgame.attacks.hedge import BlindHedge, HedgePlan, hedge_plans
from olgame.attacks.linear import Corners, LinearPlan, most_corners
from olgame.attacks.polish import polish, polish_steps
from olgame.attacks.replays import SEED, Replays, Stage, is_unseeded
from olgame.attacks.sequences import MAX_KEPT, replay_of
from olgame.catalogue import everyone
from olgame.games import BanditGame, ExpertsGame, Game, LinearGame
from olgame.players import Adversary, Learner
from olgame.players.oblivious import is_oblivious
from olgame.players.occupant import cast_for
from olgame.progress import Progress

_GRID = 16  # intervals in the first scan for the switch
_FINALISTS = 6  # plans whose switch is searched for in full
_POLISHED = 3  # sequences
_UNSEARCHED = SEED - 1  # the seed on which the finalists meet a learner that draws
_FINAL_REPEATS = 4  # times those of a trial
_POLICY_ROUNDS = 1500  # finalists times rounds, for a policy
_MARGIN = "points of the least margin"


class Finding(NamedTuple):
    regret: float
    """What the adversary got in the search. For a learner that draws, that is a little optimistic."""
    adversary: Adversary
    method: str = "switch-point search"
    promises: tuple[str, ...] = ()
    """The learner's, on which an exact method rests."""
    untried: str | None = None
    """Why they could not be tried everywhere, which makes the regret only a lower bound."""


def blind(game: Game, margin: float) -> Adversary:
    """The adversary for a learner that cannot be replayed. It goes by the learner's moves alone."""
    if isinstance(game, LinearGame):
        return LinearPlan(margin, swings=game.dim == 2)
    if isinstance(game, BanditGame):
        return BanditPlan(gap=faint_gap(game))
    return blind_experts(game) if isinstance(game, ExpertsGame) else BlindHedge()


def search(
    game: Game,
    learner: Learner,
    margin: Any,
    budget: float = 1.0,
    seed: int = 0,
    starts: Iterable[Finding] = (),
) -> Finding:
    """The candidate that gives the learner the most regret: a lower bound on its worst case.

    The candidates are the `starts`, the game's own plans, the built-in adversaries as they play under `seed`,
    short cycles, and a polish of the best. `margin` is for the linear game. With `sample=True` the expected
    regret counts. In the bandit game all are oblivious, so that the learner's theorem applies.
    """
    linear = isinstance(game, LinearGame)
    margin = margin if linear else None
    with Progress(f"Searching for the worst case of {learner.label}", 200 * game.horizon) as progress:
        stage = Stage(game, learner, progress)
        adaptive = LinearPlan(margin, side=1.0) if linear else blind(game, 0.0)
        stage.draws = stage.unseeded = is_unseeded(stage.game, learner, adaptive)
        method = {"linear": _MARGIN, "bandit": "a faint gap"}.get(game.kind, "adaptive rule")
        first = Finding(stage.regret(adaptive), adaptive, method)
        # That match has shown whether the learner draws and is compiled, and so how much work lies ahead.
        trials = 10 + (0 if linear else _switching_trials(stage, budget)) + polish_steps(stage, budget)
        progress.total = progress.done + trials * stage.rounds_a_trial

        findings = [start._replace(regret=stage.regret(start.adversary)) for start in starts]
        findings += [*(_linear(stage, margin) if linear else _switching(stage, budget)), first]
        findings += _built_in(stage, margin, seed, max(finding.regret for finding in findings))
        if game.kind in ("hedge", "experts"):
            findings += _better_cycle(stage, _best_few(findings)[0], budget, seed)
        finalists = _best_few(findings)
        if finalists[0].regret < game.horizon:
            progress.total = progress.done + (polish_steps(stage, budget) + 1) * stage.rounds_a_trial
            polished = polish(stage, [finding.adversary for finding in finalists], margin, budget, seed)
            if polished:
                method = f"{finalists[polished[1]].method}, then a polish"
                finalists.append(Finding(stage.regret(polished[0]), polished[0], method))
        if stage.draws:  # the polish has fitted itself to the draws that it saw
            finalists = [
                finding._replace(
                    regret=stage.regret(finding.adversary, _UNSEARCHED, _FINAL_REPEATS * stage.repeats)
                )
                for finding in finalists
            ]
        return max(finalists, key=lambda finding: finding.regret)


def _best_few(findings: list[Finding]) -> list[Finding]:
    """The best first. Of equals, which are mostly one sequence, the earliest stands for all."""
    distinct: dict[float, Finding] = {}
    for finding in findings:
        distinct.setdefault(round(finding.regret, 11), finding)
    return sorted(distinct.values(), key=lambda finding: -finding.regret)[:_POLISHED]


def _better_cycle(stage: Stage, best: Finding, budget: float, seed: int) -> list[Finding]:
    """The best cycle, if it beats `best`. A lesser one would take the polish from a better start."""
    found = (
        Finding(stage.regret(cycle), cycle, "a cycle on two actions")
        for cycle in cycles(stage, best.adversary, budget, seed)
    )
    winner = max(found, key=lambda finding: finding.regret, default=best)
    return [winner] if winner.regret > best.regret + 1e-9 * stage.game.horizon else []


def _built_in(stage: Stage, margin: float | None, seed: int, to_beat: float) -> Iterator[Finding]:
    game = stage.game
    for adversary in everyone(game, Adversary):
        if type(adversary).__name__ == "WorstCase":  # it would search in its turn
            continue
        if isinstance(game, BanditGame) and not is_oblivious(cast_for(game, adversary, Adversary)):
            continue
        if margin is not None:
            if "margin" not in adversary.parameters():
                continue
            adversary = dataclasses.replace(adversary, margin=margin)
        method = f"the built-in {adversary.label}"
        with Replays(stage, adversary, SEED if stage.draws else seed) as replays:
            regret = replays.replay(0)
            nature_drew = replays.table.board.nature.drew()
        if stage.draws:
            regret = stage.regret(adversary)
        elif nature_drew and regret > to_beat and game.horizon * game.width <= MAX_KEPT:
            table, separator = stage.sequence(adversary, seed)  # under another seed it would play otherwise
            adversary = replay_of(game, table[:, :-1], table[:, -1], separator)
        elif nature_drew and regret <= to_beat:
            continue
        yield Finding(regret, adversary, method)


def _plans(game: Game) -> list[dict[str, Any]]:
    if isinstance(game, BanditGame):
        return list(bandit_plans(game))
    return list(experts_plans(game) if isinstance(game, ExpertsGame) else hedge_plans(game.width))


def _finalists(stage: Stage, budget: float) -> int:
    afforded = _POLICY_ROUNDS // stage.rounds_a_trial if stage.is_policy else _FINALISTS
    return math.ceil(min(_FINALISTS, max(1, afforded)) * budget)


def _probes(stage: Stage) -> set[int]:
    """The switches by which plans are ranked. The Hedge game's plans are all alike at 0."""
    horizon = stage.game.horizon
    probes = [max(horizon - 2 * math.isqrt(horizon), 0), horizon // 2, horizon, 0]
    return set(probes if stage.game.kind != "hedge" else probes[: 2 if stage.is_policy else 3])


def _switching_trials(stage: Stage, budget: float) -> int:
    """About how many matches `_switching` plays."""
    game = stage.game
    plans, finalists = len(_plans(game)), _finalists(stage, budget)
    each = min(game.horizon + 1, 2 * _GRID + 3 * (game.horizon // _GRID).bit_length())
    return len(_probes(stage)) * plans * (plans > finalists) + each * min(plans, finalists)


def _switching(stage: Stage, budget: float) -> Iterator[Finding]:
    plans = _plans(stage.game)
    planner = {"experts": ExpertsPlan, "bandit": BanditPlan}.get(stage.game.kind, HedgePlan)
    with Replays(stage, planner()) as replays:
        if len(plans) > _finalists(stage, budget):
            distinct: dict[tuple[float, ...], dict[str, Any]] = {}
            for plan in plans:  # those that score alike everywhere are one sequence to this learner
                distinct.setdefault(tuple(replays.regrets(plan, _probes(stage)).values()), plan)
            plans = [distinct[scores] for scores in sorted(distinct, key=max, reverse=True)]
        for plan in plans[: _finalists(stage, budget)]:
            regret, switch = _best_switch(replays, plan)
            settings: dict[str, Any] = plan | {"switch": switch}
            yield Finding(regret, dataclasses.replace(replays.adversary, **settings))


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


def _linear(stage: Stage, margin: float) -> Iterator[Finding]:
    with Replays(stage, LinearPlan(margin)) as replays:
        for side in (1.0, -1.0):
            for swings in (False, True):
                regret = replays.regret(swings=swings, side=side)
                yield Finding(regret, LinearPlan(margin, swings, side), _MARGIN)

    count = min(stage.game.width, stage.game.horizon, most_corners(margin))
    with Replays(stage, Corners(np.zeros(count))) as rehearsal:
        rehearsal.replay(0)
        assert rehearsal.table.nature is not None
        corners = Corners(rehearsal.table.nature.running.chosen[:count])
    yield Finding(stage.regret(corners), corners, "coordinate vectors")
