"""What a learner's theorem promises against every sequence."""

import contextlib
import math
from typing import Any

from olgame.attacks.tactics import Tactics
from olgame.core import Adversary, Game, Learner, Summary
from olgame.core.table import Table
from olgame.engine import Match


class _DependsOnTheSequence(Exception):
    pass


class _AnyMatch:
    """A summary with only what all the sequences have in common."""

    def __init__(self, figures: dict[str, Any]) -> None:
        vars(self).update(figures)

    def __getattr__(self, name: str) -> Any:
        raise (
            _DependsOnTheSequence
            if name in Summary.__annotations__ or hasattr(Summary, name)
            else AttributeError(name)
        )


def bound_for_all(
    game: Game, tactics: Tactics, learner: Learner, match: Match, adversary: Adversary
) -> float | None:
    """Its `guarantee`, or else its `bound` where that reads nothing of the sequence."""
    anything = _AnyMatch(tactics.figures_in_common())
    with contextlib.closing(Table(game, learner, None)) as table:
        table.start(match.seed, 0)
        fresh = table.learner.running
        # The game's draws add a risk that a bound of high probability does not cover.
        if not table.is_at_home or (table.samples and fresh.bound_kind == "high_probability"):
            return None
        bound = fresh.guarantee()
        if bound is None:
            try:
                bound = fresh.bound(anything)
                # A bound that reads the learner's state differs once the match has been played.
                after = match.bound if tactics.margin is None else _after(match, learner, adversary, anything)
            except (_DependsOnTheSequence, ArithmeticError):
                return None
            if bound != after:
                return None
    return None if bound is None or not math.isfinite(bound) else float(bound)


def _after(match: Match, learner: Learner, adversary: Adversary, summary: Any) -> Any:
    """Its bound for that summary, in the state in which the match leaves it."""
    with contextlib.closing(Table(match.game, learner, adversary)) as table:
        table.start(match.seed, 0)
        table.play(match.game.horizon)
        return table.learner.running.bound(summary)
