"""What a learner's theorem promises against every sequence."""

import contextlib
import math
from typing import Any

from olgame.engine import Match, run
from olgame.games import Game, Summary
from olgame.players import Adversary, Learner
from olgame.players.table import Table
from olgame.progress import Progress


class _DependsOnTheSequence(Exception):
    pass


class _AnyMatch:
    """A summary with only what all the sequences have in common."""

    def __init__(self, game: Game, margin: float | None) -> None:
        self.n, self.horizon = game.width, game.horizon
        if margin is not None:
            self.margin, self.radius = margin, 1.0

    def __getattr__(self, name: str) -> Any:
        raise _DependsOnTheSequence if hasattr(Summary, name) else AttributeError(name)


def promise(
    game: Game, learner: Learner, margin: float | None, match: Match, adversary: Adversary
) -> float | None:
    """Its `guarantee`, or else its `bound` where that reads nothing of the sequence."""
    fresh = learner.start(game)
    if getattr(game, "sample", False) and fresh.bound_kind == "high_probability":
        return None  # the game's draws add a risk that it does not cover
    bound = fresh.guarantee()
    if bound is None:
        try:
            bound = fresh.bound(anything := _AnyMatch(game, margin))
            # A bound that reads the learner's state differs once the match has been played.
            after = match.bound if margin is None else _after(match, learner, adversary, anything)
        except (_DependsOnTheSequence, ArithmeticError):
            return None
        if bound != after:
            return None
    return None if bound is None or not math.isfinite(bound) else float(bound)


def _after(match: Match, learner: Learner, adversary: Adversary, summary: Any) -> Any:
    """Its bound for that summary, in the state in which the match leaves it."""
    with contextlib.closing(Table(match.game, learner, adversary)) as table:
        assert table.learner is not None
        table.start(match.seed, 0)
        run(table, Progress("", 1).advance)
        return table.learner.running.bound(summary)
