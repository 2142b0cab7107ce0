"""`attack`: runs every method that fits, replays the worst sequence, and labels it honestly."""

import math
import numbers
import statistics
from typing import Any

from olgame.attacks import exact
from olgame.attacks.finder import Finding, search
from olgame.attacks.minimax import checked_margin
from olgame.attacks.promises import promise
from olgame.attacks.replays import Replays, Stage, is_unseeded, mean_game
from olgame.attacks.result import Attack
from olgame.attacks.sequences import MAX_KEPT, moves_of, replay_of
from olgame.catalogue import is_built_in
from olgame.engine import Match, play
from olgame.engine.verdicts import rounding
from olgame.errors import BadInput
from olgame.games import Game, LinearGame
from olgame.names import as_player
from olgame.players import Adversary, Learner
from olgame.players.occupant import cast_for
from olgame.players.table import checked_seed
from olgame.progress import Progress

MAX_BUDGET = 10**6
FRESH_SEEDS = 100


def attack(
    game: Game, learner: Any, *, seed: int = 0, budget: float | None = None, margin: float | None = None
) -> Attack:
    """Find how badly a learner can be beaten: exactly where that is possible, and by search elsewhere.

    `budget` scales the work of every method, so `budget=10` searches ten times as long as the default, and
    solves larger games exactly. In the linear game the points keep `margin`, 0.1 by default.

    >>> from olgame import HedgeGame
    >>> found = attack(HedgeGame(n=2, horizon=100), "RWM")
    >>> round(found.regret, 6), found.exact, found.moves
    (12.018984, True, 'binary')
    """
    learner, seed = as_player(learner, Learner), checked_seed("seed", seed)
    cast_for(game, learner, Learner)
    budget, margin = checked_budget(budget), checked_margin(game, margin)
    with Progress(f"Attacking {learner.label}", 1):
        found, solved = _worst(mean_game(game), learner, margin, budget, seed)
        unseeded = is_unseeded(mean_game(game), learner, found.adversary)
        adversary, match = _replayed(mean_game(game), learner, found.adversary, seed, unseeded)
        draws = unseeded or match.learner_drew
        regret, error = _measured(match, learner, adversary) if draws else (match.regret, None)

    bound, slack = promise(game, learner, margin, match, adversary), _tie(game)
    if solved and (draws or (regret > solved.regret + slack and _is_binary(match))):
        solved = None  # the learner is not what the proof took it for
    untried = solved.untried if solved else None
    solved = None if untried else solved
    proven = found is solved and abs(regret - found.regret) <= slack
    unbeatable = error is None and _is_unbeatable(match, bound if is_built_in(learner) else None, slack)
    return Attack(
        game, learner, adversary, match, regret, error, found.method,
        exact=proven or unbeatable,
        moves="binary" if proven and not unbeatable else "all",
        binary_regret=solved.regret if solved else None,
        bound=bound, margin=margin, seed=seed, unseeded=unseeded,
        promises=solved.promises if solved else (), untried=untried,
    )  # fmt: skip


def worst_adversary(game: Game, learner: Learner, margin: float, budget: float) -> Adversary:
    """The adversary whose moves `attack` returns by default, without the work of measuring them."""
    with Progress(f"Attacking {learner.label}", 1):
        return _worst(mean_game(game), learner, margin, budget, 0)[0].adversary


def _worst(
    game: Game, learner: Learner, margin: float | None, budget: float, seed: int
) -> tuple[Finding, Finding | None]:
    """The worst that any method finds, and the exact solution if there is one that a replay confirms."""
    solved = exact.solve(game, learner, budget)
    found = search(game, learner, margin, budget, seed, starts=[solved] if solved else [])
    if solved is None:
        return found, None
    stage, slack = Stage(game, learner, Progress("", game.horizon)), _tie(game)
    if abs(stage.regret(solved.adversary) - solved.regret) > slack or stage.draws:
        return found, None
    return solved if found.regret <= solved.regret + slack else found, solved


def _tie(game: Game) -> float:
    """Regrets this close are equal, and then the proven sequence of zeros and ones is the one returned."""
    return rounding(game.horizon, game.horizon, game.horizon)


def _is_binary(match: Match) -> bool:
    """Whether the recorded losses are all 0 or 1."""
    if match.game.kind == "linear" or not match.moves:
        return False
    return bool(((match.losses == 0) | (match.losses == 1)).all())


def checked_budget(budget: Any) -> float:
    if budget is not None and not (isinstance(budget, numbers.Real) and 0 < budget <= MAX_BUDGET):  # type: ignore[operator]
        raise BadInput(
            f"budget is a multiple of the default effort, above 0 and at most {MAX_BUDGET:,}, not {budget!r}"
        )
    return 1.0 if budget is None else float(budget)


def _replayed(
    game: Game, learner: Learner, finder: Adversary, seed: int, unseeded: bool
) -> tuple[Adversary, Match]:
    """The finder's moves as a `Replay`, and its match. Against a learner that draws, it stays as it is."""
    fits = game.horizon * game.width <= MAX_KEPT
    match = play(game, learner, finder, seed=seed, record=fits)
    if not fits or unseeded or match.learner_drew:
        return finder, match
    adversary = replay_of(game, *moves_of(match))
    return adversary, play(game, learner, adversary, seed=seed, record=True)


def _measured(match: Match, learner: Learner, adversary: Adversary) -> tuple[float, float]:
    with (
        Progress("Measuring on fresh seeds", FRESH_SEEDS * match.game.horizon) as progress,
        Replays(Stage(match.game, learner, progress), adversary, match.seed) as replays,
    ):
        regrets = [replays.replay(repeat) for repeat in range(FRESH_SEEDS)]
    return statistics.fmean(regrets), statistics.stdev(regrets) / math.sqrt(FRESH_SEEDS)


def _is_unbeatable(match: Match, bound: float | None, slack: float) -> bool:
    """Whether the regret has reached a ceiling: the horizon, or a theorem that is known to be true."""
    if bound is None or match.bound_kind != "always":
        return match.regret >= match.game.horizon
    if isinstance(match.game, LinearGame):
        # Mistakes are whole, and the margin is strict, so a bound that falls with the margin is not met.
        bound = (
            math.ceil(bound - 1e-9) - 1
            if match.bound is not None and match.bound < bound
            else math.floor(bound)
        )
    return abs(match.regret - min(bound, match.game.horizon)) <= slack
