"""Finds a strong adversary for a given learner, from replays alone."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

from olgame.attacks.search.beam import beam_search
from olgame.attacks.search.cycles import cycles
from olgame.attacks.search.phasing import PhaseAnnealer
from olgame.attacks.search.planning import best_plans
from olgame.attacks.search.polish import polish
from olgame.attacks.search.twins import quickened
from olgame.attacks.search.waves import square_waves
from olgame.attacks.sequences import MAX_KEPT, replay_of, replay_of_moves
from olgame.attacks.target import SEED, UNSEARCHED, Finding, Target, Trials, is_unseeded, pays
from olgame.catalogue import everyone
from olgame.core import NATURE, Adversary, Learner
from olgame.progress import Progress

_POLISHED = 3  # sequences
_RECORDED = -(2**62)  # one on which nothing is scored
_PROOFS = "dynamic programming", "exhaustive search"
_NEAR = 0.003  # a score this near its ceiling is only polished
_JUST_PASSED = 0.05  # a lead of the plans over the best start that a polish may make up
_POLISH = ", then a polish"
_MISLED = 0.02  # by how much a twin may overstate a score


def search(
    tactics: Any,
    learner: Learner,
    budget: float = 1.0,
    seed: int = 0,
    solved: Finding | None = None,
    ceiling: float = math.inf,
) -> Finding:
    """The candidate with the highest score: a lower bound on the learner's worst case.

    `solved` is the worst sequence of extreme points, and `ceiling` a score that none can pass.
    """
    game = tactics.game
    with Progress(f"Searching for the worst case of {learner.label}", 200 * game.horizon) as progress:
        target = Target(game, learner, tactics.goal, budget or 1.0, progress)
        target.keeps_to_plans = budget == 0
        opening = tactics.opening()
        if solved and not solved.untried and target.is_policy:
            target.seated(opening)[0].close()
            if target.is_dear:
                target.to_beat = solved.score
                return best_few([solved, *tactics.candidates(target, target.budget)])[0]
        target.draws = target.unseeded = is_unseeded(game, learner, opening)
        # This match shows whether the learner draws and is compiled, and so how much work lies ahead.
        starts = [*[solved] * bool(solved), *_scored(target, opening, tactics.opening_method, SEED)]
        findings, twin = [], target if target.keeps_to_plans else quickened(target)
        if twin is not target:
            # A twin that fails, or misleads, is given up. An error of the learner's own then comes again.
            with contextlib.suppress(Exception):
                proposed = _findings(twin, target, tactics, starts, seed, ceiling)
                findings = _scored_afresh(target, proposed)
                is_misled = not target.is_noisy and pays(proposed[0].score, findings[0].score, _MISLED)
                starts, findings = (starts + findings, []) if is_misled else (starts, findings)
        if not findings:
            findings = _findings(target, target, tactics, starts, seed, ceiling)
            if not target.is_noisy:  # a learner may draw only on moves that the search came to later
                target.gauge_noise([finding.adversary for finding in findings])
            findings = _scored_afresh(target, findings) if target.is_noisy else findings
        return findings[0]


def _findings(
    target: Target, real: Target, tactics: Any, starts: list[Any], seed: int, ceiling: float
) -> list[Finding]:
    """The best first. `target` is the `real` one, or its twin."""
    if target is not real:
        starts = [start._replace(score=target.score(start.adversary)) for start in starts]
    findings = _candidates(target, tactics, seed, starts)
    real.needed_repeats, best = target.needed_repeats, findings[0].score
    if best < ceiling - tactics.tie and not target.keeps_to_plans:
        # A limit, or another measure, is often worst between the extreme points.
        is_solved = target.goal.is_regret and any(one.method in _PROOFS and not one.untried for one in starts)
        is_settled = is_solved or not pays(ceiling, best, _NEAR)
        findings += _improved(real, target, tactics, findings, is_settled, seed)
    return best_few(findings, len(findings))


def _scored_afresh(target: Target, findings: list[Finding]) -> list[Finding]:
    """The best first, on new seeds: the best of many trials owes some of its score to their draws."""
    repeats = (4 if target.is_compiled else 1) * target.judging_repeats
    scored = [one._replace(score=target.score(one.adversary, UNSEARCHED, repeats)) for one in findings]
    return sorted(scored, key=lambda finding: -finding.score)


def _candidates(target: Target, tactics: Any, seed: int, starts: list[Finding]) -> list[Finding]:
    """The best few of the `starts`, the game's own, the built-in adversaries and short cycles."""
    findings = starts.copy()
    findings[-1:-1] = tactics.candidates(target, target.budget)  # ahead of the opening, in a tie
    if target.goal.limits and tactics.tries_phases:  # a game's own plans may all be beyond them
        findings += square_waves(target, target.budget)
    if not target.keeps_to_plans:
        findings += _built_in(target, tactics, seed, max(finding.score for finding in findings))
        if tactics.tries_cycles and target.goal.is_regret:
            findings += _better_cycle(target, best_few(findings)[0], seed)
    if target.draws:
        if not tactics.may_react:
            findings = [one for finding in findings for one in _fixed(target, finding)]
            findings = findings or [*square_waves(target, target.budget)]
        target.gauge_noise([best_few(findings)[0].adversary, tactics.opening()])
        findings = [
            one._replace(score=target.score(one.adversary, SEED, target.judging_repeats))
            for one in best_few(findings, 3 * _POLISHED)
        ]
    return best_few(findings)


def _fixed(target: Target, finding: Finding) -> list[Finding]:
    """The finding as a fixed sequence: its own moves in one match, if it reacts, or draws under limits."""
    with Trials(target, finding.adversary) as trials:
        trials.play(0)
        if trials.table.nature.is_oblivious and not (target.goal.limits and trials.table.board.nature.drew()):
            return [finding]
    if target.game.horizon * target.game.width > MAX_KEPT:
        return []
    replay = replay_of_moves(target.moves(finding.adversary, _RECORDED))
    return [Finding(target.score(replay), replay, finding.method)]


def _improved(
    target: Target, twin: Target, tactics: Any, starts: list[Finding], is_settled: bool, seed: int
) -> list[Finding]:
    """What plans of phases, a beam and a polish find, against the target's `twin`, which may be itself."""
    target.progress.total = target.progress.done + twin.effort.left / 2
    found = []
    if tactics.tries_phases and not is_settled:
        # What a learner that draws nothing meets can be recorded, and is then a fixed sequence.
        adapts = not target.is_noisy or tactics.may_react
        drafts = best_plans(twin, adapts, starts[0].score, seed)
        planned = (_planned(target, adapts, draft.script) for draft in drafts[:_POLISHED])
        found = [
            Finding(twin.score(one, SEED, twin.judging_repeats), one, "a plan of phases") for one in planned
        ]
    beamed = beam_search(twin, tactics) if not (is_settled and tactics.tries_phases) else []
    # A start that the plans have only just passed may gain more from a polish than they do.
    lead = max((one.score for one in found), default=-math.inf)
    if lead > starts[0].score and not pays(lead, starts[0].score, _JUST_PASSED):
        found += _polished(twin, tactics, starts, seed, True)
    found += _polished(twin, tactics, starts + found, seed, is_settled)
    # The beam's are polished apart, so that they take the polish from no other start.
    if beamed and pays(best_few(beamed)[0].score, best_few(starts + found)[0].score, 1e-11):
        found += beamed + (_polished(twin, tactics, beamed, seed, True) if twin.effort.left > 0 else [])
    return found


def _polished(
    target: Target, tactics: Any, starts: list[Finding], seed: int, is_settled: bool
) -> list[Finding]:
    """The best edit of the best few, if it beats them."""
    finalists = best_few(starts)
    # A polish would fit itself to greater noise.
    if target.repeats <= 2 and (draft := polish(target, tactics, finalists, seed, is_settled)):
        adversary, origin = replay_of(target.game, draft.script, draft.chain.declared), draft.chain.origin
        if pays(score := target.score(adversary), finalists[0].score, 1e-11):
            return [Finding(score, adversary, origin.method.removesuffix(_POLISH) + _POLISH)]
    return []


def _planned(target: Target, adapts: bool, plan: Any) -> Adversary:
    with PhaseAnnealer(target, adapts).at_work() as annealer:
        adversary = annealer.player(plan)
        if not (adapts and target.is_noisy) and target.game.horizon * target.game.width <= MAX_KEPT:
            adversary = replay_of_moves(annealer.played(plan))
    return adversary


def best_few(findings: list[Finding], count: int = _POLISHED) -> list[Finding]:
    """The best first. Of equals, which are mostly one sequence, the earliest stands for all."""
    distinct: dict[float, Finding] = {}
    unit = min(abs(max((finding.score for finding in findings), default=1.0)), 1.0) or 1.0
    for finding in findings:
        distinct.setdefault(round(finding.score / unit, 11), finding)
    return sorted(distinct.values(), key=lambda finding: -finding.score)[:count]


def _better_cycle(target: Target, best: Finding, seed: int) -> list[Finding]:
    """The best cycle, if it beats `best`. A lesser one would take the polish from a better start."""
    found = (
        Finding(target.score(cycle), cycle, "a cycle on two actions")
        for cycle in cycles(target, best.adversary, seed)
    )
    winner = max(found, key=lambda finding: finding.score, default=best)
    return [winner] if winner.score > best.score + 1e-9 * target.game.horizon else []


def _built_in(target: Target, tactics: Any, seed: int, to_beat: float) -> Iterator[Finding]:
    for adversary in everyone(target.game, NATURE, but=("WorstCase",)):  # which would search in its turn
        if rival := tactics.rival(adversary):
            yield from _scored(target, rival, f"the built-in {rival.label}", seed, to_beat)


def _scored(
    target: Target, adversary: Adversary, method: str, seed: int, to_beat: float = -math.inf
) -> list[Finding]:
    """The adversary's finding. One that draws is kept only if it beats `to_beat`, and then as its moves."""
    game = target.game
    with Trials(target, adversary, SEED if target.draws else seed) as trials:
        score, nature_drew = trials.play(0), trials.table.board.nature.drew()
    if target.draws:
        score = target.score(adversary)
    elif nature_drew and score <= to_beat:
        return []
    elif nature_drew and game.horizon * game.width <= MAX_KEPT:
        adversary = replay_of_moves(target.moves(adversary, seed))  # another seed would change them
    return [Finding(score, adversary, method)]
