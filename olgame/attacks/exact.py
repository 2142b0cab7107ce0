"""The proven worst case over losses of 0 and 1: picks the method from the size, and checks its premises."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from olgame.arrays import Matrix
from olgame.attacks import dynamic, exhaustive
from olgame.attacks.finder import Finding
from olgame.attacks.oracle import Oracle, declared
from olgame.attacks.sequences import replay_of
from olgame.engine import Match, play
from olgame.engine.verdicts import rounding
from olgame.games import ExpertsGame, Game, HedgeGame
from olgame.players import Adversary, HedgeLearner, Learner, Player
from olgame.players.base import is_compiled
from olgame.players.occupant import cast_for


def solve(game: Game, learner: Learner, budget: float) -> Finding | None:
    """The worst sequence of zeros and ones. None if the game is too large, or the learner draws."""
    actor = cast_for(game, learner, Learner)
    if not (isinstance(actor, HedgeLearner) and _is_hedge(game)):
        return None
    family = list(_family(actor))
    if any(getattr(member, "deterministic", True) is False for member in family):  # as a `Policy` may say
        return None
    compiled, ignored = all(map(is_compiled, family)), declared(actor)
    if ignored is not None and dynamic.fits(game.width, game.horizon, ignored, compiled, budget):
        return _by_induction(game, learner, Oracle(game, actor, learner.label), ignored)
    if exhaustive.fits(game.width, game.horizon, compiled, budget):
        return _by_exhaustion(game, learner)
    return None


def _by_induction(game: Game, learner: Learner, oracle: Oracle, ignored: frozenset[str]) -> Finding | None:
    def holds(losses: Matrix) -> bool:
        match = _play(game, learner, losses)
        if match.learner_drew or oracle.drew():
            return False
        oracle.verify(losses, match.moves["weights"], ignored)
        return True

    if not (_repeats(game, learner) and all(map(holds, _samples(game)))):
        return None
    regret, losses = dynamic.worst_sequence(oracle, game.width, game.horizon, ignored)
    return Finding(regret, _replay(game, losses), "dynamic programming") if holds(losses) else None


def _by_exhaustion(game: Game, learner: Learner) -> Finding | None:
    found = exhaustive.worst_sequence(game, learner) if _repeats(game, learner) else None
    if found is None:
        return None
    regret, losses = found
    if abs(_play(game, learner, losses).regret - regret) > rounding(game.horizon, game.horizon, 0):
        return None
    return Finding(regret, _replay(game, losses), "exhaustive search")


def _repeats(game: Game, learner: Learner) -> bool:
    """Whether two repeats agree, as they must for a learner that draws nothing."""
    for losses in _samples(game):
        first, second = (_play(game, learner, losses, repeat).moves["weights"] for repeat in range(2))
        if not np.array_equal(first, second):
            learner.require(
                getattr(learner, "deterministic", False) is not True,
                "it is declared deterministic, but played one sequence in two ways; Stable-Baselines3's "
                "predict, for one, samples unless it is called with deterministic=True",
            )
            return False
    return True


def _is_hedge(game: Game) -> bool:
    """Under absolute loss, with the outcome 0, the advice is the losses of a Hedge game."""
    if isinstance(game, ExpertsGame):
        return game.loss == "absolute"
    return isinstance(game, HedgeGame) and not game.sample


def _family(player: Player) -> Iterator[Player]:
    yield player
    for value in player.parameters().values():
        if isinstance(value, Learner):
            yield from _family(value)


def _samples(game: Game) -> Iterator[Matrix]:
    """Sequences to test a premise on: the totals stay close, and then drift apart in either order."""
    rng, slope = np.random.default_rng(0), np.linspace(0.3, 0.7, game.width)
    for chances in 0.5, slope, slope[::-1]:
        yield (rng.random((game.horizon, game.width)) < chances).astype(np.float64)


def _replay(game: Game, losses: Any) -> Adversary:
    return replay_of(game, losses, np.zeros(game.horizon))


def _play(game: Game, learner: Learner, losses: Matrix, repeat: int = 0) -> Match:
    return play(game, learner, _replay(game, losses), repeat=repeat, record=True)
