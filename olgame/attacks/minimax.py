"""The game's value: the regret that nature can force on any learner, and that the best learner concedes."""

import functools
import math
import numbers
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from olgame.attacks import cover, geometry, small_games
from olgame.errors import BadInput
from olgame.games import BanditGame, ExpertsGame, Game, HedgeGame, LinearGame
from olgame.games.losses import Absolute
from olgame.players import Player

DEFAULT_MARGIN = 0.1
SOLVED = "n <= 2 at any horizon, " + " and ".join(
    f"n = {n} up to horizon {most}" for n, most in small_games.MAX_HORIZON.items()
)


class Value(NamedTuple):
    """The game's value if `exact`, and otherwise a proven lower bound on it."""

    value: float
    exact: bool


def value(game: Game, margin: float | None = None) -> Value | None:
    """The regret that nature can force on every learner, or None where nothing is proven.

    - Hedge game: exact at the sizes that `Minimax` plays. Elsewhere a lower bound, from fair coins or from
      a smaller game.
    - Bandit game: the Hedge game's figure, as a lower bound, since seeing less cannot help the learner.
    - Experts game, with absolute loss only: exact for two experts, and a lower bound for more.
    - Linear game: a lower bound for deterministic learners, on points in the unit ball that keep more than
      `margin`, 0.1 by default.

    >>> value(HedgeGame(n=2, horizon=3))
    Value(value=0.75, exact=True)
    >>> value(LinearGame(dim=500, horizon=1000), margin=0.1)
    Value(value=99.0, exact=False)
    """
    if not isinstance(game, Game):
        raise BadInput(f"the game must be a game, such as HedgeGame(n=2, horizon=100), not {game!r}")
    margin = checked_margin(game, margin)
    if margin is not None:
        # Each axis in turn, labelled against the prediction: k of them keep a margin of 1 / sqrt(k).
        return Value(float(min(game.width, game.horizon, math.ceil(Fraction(str(margin)) ** -2) - 1)), False)
    if isinstance(game, HedgeGame):
        return _hedge(int(game.n), int(game.horizon))
    if isinstance(game, BanditGame):
        return Value(_hedge(game.n, game.horizon).value, game.n == 1)
    if isinstance(game, ExpertsGame) and isinstance(game.scoring, Absolute):
        # Advice comes before the prediction, so of nature's plans in the Hedge game only coins carry over.
        return _by_coins(int(game.n), int(game.horizon))
    return None


def checked_margin(game: Game, margin: Any) -> float | None:
    if not isinstance(game, LinearGame):
        if margin is not None:
            raise BadInput(f"margin belongs to the linear game, not to {game!r}")
        return None
    if margin is not None and not (isinstance(margin, numbers.Real) and 0 < margin <= geometry.MAX_MARGIN):  # type: ignore[operator]
        raise BadInput(f"margin must be above 0, and at most {geometry.MAX_MARGIN}, not {margin!r}")
    return DEFAULT_MARGIN if margin is None else float(margin)


def needs_table(player: Player, game: Any, cls: type[Player]) -> bool:
    """Whether a minimax player of class `cls` hands this game to a table. Refuses one that it cannot play."""
    player.require(is_solved(game.n, game.horizon), f"{game!r} is too large to solve; it plays {SOLVED}")
    # The table plays in its place, which would skip a subclass's methods.
    player.require(game.n <= 2 or type(player) is cls, "a subclass plays only n <= 2")
    return game.n > 2


def is_solved(n: int, horizon: int) -> bool:
    """Whether best play in the Hedge game of this size is known."""
    return n <= 2 or horizon <= small_games.MAX_HORIZON.get(n, 0)


@functools.lru_cache(maxsize=1024)
def _hedge(n: int, horizon: int) -> Value:
    if n <= 2:
        return _by_coins(n, horizon)
    if is_solved(n, horizon):
        return Value(float(small_games.values(n, horizon)[horizon, 0]), True)
    best = _by_coins(n, horizon).value
    for fewer, most in small_games.MAX_HORIZON.items():
        rounds = min(horizon, most)
        if fewer <= n and best < math.sqrt(rounds * math.log(fewer) / 2):  # EWA's bound: else it cannot win
            best = max(best, _hedge(fewer, rounds).value)
    return Value(best, False)


@functools.lru_cache(maxsize=1024)
def _by_coins(n: int, horizon: int) -> Value:
    """The better of one coin between two actions, and a coin for each action."""
    if n <= 2:
        return Value((n - 1) * cover.value(horizon), True)
    return Value(max(cover.value(horizon), _most_heads(n, horizon)), False)


def _most_heads(n: int, flips: int) -> float:
    """By how much the most heads among n coins exceeds half the flips, on average."""
    middle = (flips + 1) // 2
    heads = np.arange(middle, min(flips, middle + 5 * math.isqrt(flips) + 20), dtype=float)  # 10 deviations
    chances = np.cumprod((flips - heads) / (heads + 1)) * (2 * cover.value(flips + 1) / (flips + 1))
    tails = np.cumsum(chances[::-1])
    # Each count above the middle is paired with its mirror image below.
    pairs = -np.expm1(n * np.log1p(-tails)) - np.exp(np.maximum(n * np.log(tails), -700))
    return float(pairs.sum()) + flips % 2 * (0.5 - 0.5**n)
