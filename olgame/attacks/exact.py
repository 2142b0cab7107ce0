"""The proven worst case over losses of 0 and 1: picks the method from the size, and checks its premises."""

import hashlib
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from olgame import native
from olgame.arrays import Matrix
from olgame.attacks import dynamic, exhaustive, walk
from olgame.attacks.finder import Finding
from olgame.attacks.oracle import IGNORABLE, Oracle, PromisedWeights, declared
from olgame.attacks.sequences import replay_of
from olgame.attacks.trust import plays_as_built_in
from olgame.engine import Match, play
from olgame.engine.verdicts import rounding
from olgame.errors import BadInput
from olgame.games import ExpertsGame, Game, HedgeGame
from olgame.players import Adversary, HedgeLearner, Learner, Player
from olgame.players.base import is_compiled
from olgame.players.occupant import cast_for

_MAX_WALKED = 64
_walked: dict[Any, walk.Outcome] = {}


def solve(game: Game, learner: Learner, budget: float) -> Finding | None:
    """The worst sequence of zeros and ones, unless it has `untried` promises.

    None if the game is too large, or the learner draws.
    """
    actor = cast_for(game, learner, Learner)
    if not (isinstance(actor, HedgeLearner) and _is_hedge(game)):
        return None
    family = list(_family(actor))
    if any(getattr(member, "deterministic", True) is False for member in family):  # as a `Policy` may say
        return None
    compiled, ignored = all(map(is_compiled, family)), declared(actor)
    found = None
    if ignored is not None and dynamic.fits(game.width, game.horizon, ignored, compiled, budget):
        found = _Induction(game, learner, actor, ignored, budget).solve()
        if found is None or found.untried is None:
            return found
    if exhaustive.fits(game.width, game.horizon, compiled, budget):
        return _by_exhaustion(game, learner)
    return found


class _Induction:
    """Dynamic programming on what the learner promises, and the trial of those promises."""

    def __init__(
        self, game: Game, learner: Learner, actor: HedgeLearner, ignored: frozenset[str], budget: float
    ) -> None:
        self.game, self.learner, self.actor, self.ignored, self.budget = game, learner, actor, ignored, budget
        self.oracle = Oracle(game, actor, learner.label)

    def solve(self) -> Finding | None:
        """None if the learner draws. A false promise is an error."""
        game, actor, oracle = self.game, self.actor, self.oracle
        # The tests try the built-in learners' promises, and that a policy is shown nothing of a shift.
        is_policy = native.is_own(type(actor)) and hasattr(actor, "deterministic")
        is_users = not (is_policy or plays_as_built_in(actor))
        samples = itertools.chain(_samples(game), _extremes(game) if is_users else ())
        if not (_repeats(game, self.learner) and all(map(self._holds, samples))):
            return None
        untried = walk.too_costly(game, oracle.occupant.is_compiled, self.budget) if is_users else None
        promised = PromisedWeights(oracle, game, self.ignored, keeps=is_policy or (is_users and not untried))
        regret, losses = dynamic.worst_sequence(promised)
        if not self._holds(losses):
            return None
        if is_policy and (place := promised.changes_its_answer()):
            raise BadInput(f"{self.learner.label} is declared deterministic, but gave two answers {place}")
        if is_users and not untried:
            suspect, untried = self._walk(promised)
            if untried == walk.DRAWS or (suspect is not None and not self._holds(suspect)):
                return None
            if suspect is not None:  # a real match has just cleared it
                untried = "a copy of its state plays otherwise than it does"
        words = ["deterministic" if is_policy else "weights_at", *(w for w in IGNORABLE if w in self.ignored)]
        return Finding(regret, _replay(game, losses), "dynamic programming", tuple(words), untried)

    def _holds(self, losses: Matrix) -> bool:
        match = _play(self.game, self.learner, losses)
        if match.learner_drew or self.oracle.drew():
            return False
        self.oracle.verify(losses, match.moves["weights"], self.ignored)
        return True

    def _walk(self, promised: PromisedWeights) -> walk.Outcome:
        """`check`, and a tournament's batches, attack one learner many times, so the last walks are kept."""
        answers = hashlib.sha256(b"".join(weights.tobytes() for weights in promised.kept.values())).digest()
        key = native.fingerprint(self.actor, self.game, self.budget), answers
        if (outcome := _walked.get(key)) is None:
            outcome = walk.walk(self.game, self.actor, promised, self.budget)
            if len(_walked) >= _MAX_WALKED:
                _walked.clear()
            _walked[key] = outcome
        return outcome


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


def _extremes(game: Game) -> Iterator[Matrix]:
    """Sequences that reach large totals and gaps: all the actions lose, and later one is spared."""
    for start in {0, game.horizon // 2, 3 * game.horizon // 4, 9 * game.horizon // 10}:
        for spared in {0, game.width - 1}:
            losses = np.ones((game.horizon, game.width))
            losses[start:, spared] = 0.0
            yield losses


def _replay(game: Game, losses: Any) -> Adversary:
    return replay_of(game, losses, np.zeros(game.horizon))


def _play(game: Game, learner: Learner, losses: Matrix, repeat: int = 0) -> Match:
    return play(game, learner, _replay(game, losses), repeat=repeat, record=True)
