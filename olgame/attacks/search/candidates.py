"""Finds a strong adversary for a given learner, from replays alone."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from olgame.attacks.search.cycles import cycles
from olgame.attacks.search.polish import polish, polish_steps
from olgame.attacks.search.trials import SEED, Finding, Target, Trials, is_unseeded
from olgame.attacks.sequences import MAX_KEPT, replay_of_moves
from olgame.catalogue import everyone
from olgame.core import NATURE, Adversary, Learner
from olgame.progress import Progress

_POLISHED = 3  # sequences
_UNSEARCHED = SEED - 1  # the seed on which the finalists meet a learner that draws
_FINAL_REPEATS = 4  # times those of a trial


def search(
    tactics: Any, learner: Learner, budget: float = 1.0, seed: int = 0, starts: Iterable[Finding] = ()
) -> Finding:
    """The candidate that gives the learner the most regret: a lower bound on its worst case.

    The candidates are the `starts`, the game's own, the built-in adversaries as they play under `seed`, short
    cycles, and a polish of the best.
    """
    game = tactics.game
    with Progress(f"Searching for the worst case of {learner.label}", 200 * game.horizon) as progress:
        target, opening = Target(game, learner, progress), tactics.opening()
        target.draws = target.unseeded = is_unseeded(game, learner, opening)
        first = _scored(target, opening, tactics.opening_method, SEED)
        # That match has shown whether the learner draws and is compiled, and so how much work lies ahead.
        progress.total = progress.done
        target.expect(10 + polish_steps(target, budget))

        findings = [start._replace(regret=target.regret(start.adversary)) for start in starts]
        findings += [*tactics.candidates(target, budget), *first]
        findings += _built_in(target, tactics, seed, max(finding.regret for finding in findings))
        if tactics.tries_cycles:
            findings += _better_cycle(target, _best_few(findings)[0], budget, seed)
        finalists = _best_few(findings)
        if finalists[0].regret < tactics.most_regret:
            progress.total = progress.done
            target.expect(polish_steps(target, budget) + 1)
            if polished := polish(
                target, tactics, [finding.adversary for finding in finalists], budget, seed
            ):
                method = f"{finalists[polished[1]].method}, then a polish"
                finalists.append(Finding(target.regret(polished[0]), polished[0], method))
        if target.draws:  # the polish has fitted itself to the draws that it saw
            repeats = _FINAL_REPEATS * target.repeats
            finalists = [
                one._replace(regret=target.regret(one.adversary, _UNSEARCHED, repeats)) for one in finalists
            ]
        return max(finalists, key=lambda finding: finding.regret)


def _best_few(findings: list[Finding]) -> list[Finding]:
    """The best first. Of equals, which are mostly one sequence, the earliest stands for all."""
    distinct: dict[float, Finding] = {}
    for finding in findings:
        distinct.setdefault(round(finding.regret, 11), finding)
    return sorted(distinct.values(), key=lambda finding: -finding.regret)[:_POLISHED]


def _better_cycle(target: Target, best: Finding, budget: float, seed: int) -> list[Finding]:
    """The best cycle, if it beats `best`. A lesser one would take the polish from a better start."""
    found = (
        Finding(target.regret(cycle), cycle, "a cycle on two actions")
        for cycle in cycles(target, best.adversary, budget, seed)
    )
    winner = max(found, key=lambda finding: finding.regret, default=best)
    return [winner] if winner.regret > best.regret + 1e-9 * target.game.horizon else []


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
        regret, nature_drew = trials.play(0), trials.table.board.nature.drew()
    if target.draws:
        regret = target.regret(adversary)
    elif nature_drew and regret <= to_beat:
        return []
    elif nature_drew and game.horizon * game.width <= MAX_KEPT:
        adversary = replay_of_moves(target.moves(adversary, seed))  # another seed would change them
    return [Finding(regret, adversary, method)]
