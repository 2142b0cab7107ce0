"""What a learner's theorem promises against every sequence."""

import contextlib
import math
from typing import Any

from olgame.attacks.tactics import Tactics
from olgame.core import Adversary, Game, Learner, Measure, Summary
from olgame.core.roles import Mixed
from olgame.core.table import Table
from olgame.engine import Match
from olgame.engine.theorems import kind_of_bound, stated_bound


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
    game: Game,
    tactics: Tactics,
    learner: Learner,
    match: Match | None = None,
    adversary: Adversary | None = None,
) -> float | None:
    """Its guarantee on the goal's measure, or else its bound where that reads nothing of the sequence."""
    anything, measure = _AnyMatch(tactics.figures_in_common()), tactics.goal.measure
    if (
        isinstance(learner, Mixed)
        or tactics.goal.limits
        or (tactics.adaptive and not tactics.usually_adaptive)
    ):
        return None
    with contextlib.closing(Table(game, learner, None)) as table:
        table.start(match.seed if match else 0, 0)
        if not (table.is_at_home and kind_of_bound(table)) or (table.samples and not measure.averages):
            return None
        bound = stated_bound(table, measure, None)
        if bound is None and match and adversary:
            try:
                bound = stated_bound(table, measure, anything)
                # A bound that reads the learner's state differs once the match has been played.
                after = _after(match, learner, adversary, measure, anything)
            except (_DependsOnTheSequence, ArithmeticError):
                return None
            if bound != after:
                return None
    return None if bound is None or not math.isfinite(bound) else float(bound)


def _after(match: Match, learner: Learner, adversary: Adversary, measure: Measure, summary: Any) -> Any:
    """Its bound for that summary, in the state in which the match leaves it."""
    with contextlib.closing(Table(match.game, learner, adversary)) as table:
        table.start(match.seed, 0)
        table.play(match.game.horizon)
        return stated_bound(table, measure, summary)
