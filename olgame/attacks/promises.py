"""What a learner's theorem promises against every sequence."""

import math
from typing import Any

from olgame.engine import Match
from olgame.games import Game, Summary
from olgame.players import Learner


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


def promise(game: Game, learner: Learner, margin: float | None, match: Match) -> float | None:
    """Its `guarantee`, or else its `bound` where that reads nothing of the sequence."""
    fresh = learner.start(game)
    bound = fresh.guarantee()
    if bound is None:
        try:
            bound = fresh.bound(_AnyMatch(game, margin))
        except (_DependsOnTheSequence, ArithmeticError):
            return None
        # A bound that reads the learner's state differs once the match has been played.
        if margin is None and bound != match.bound:
            return None
    return None if bound is None or not math.isfinite(bound) else float(bound)
