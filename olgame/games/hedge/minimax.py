"""The game's value: the regret that nature can force on any learner, and that the best learner concedes."""

import functools
import math
from typing import Any

import numpy as np

from olgame.attacks import Value
from olgame.core import Player
from olgame.games.hedge import cover, small_games

SOLVED = "n <= 2 at any horizon, " + " and ".join(
    f"n = {n} up to horizon {most}" for n, most in small_games.MAX_HORIZON.items()
)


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
def value(n: int, horizon: int) -> Value:
    """Exact where the game is solved. Elsewhere a lower bound, from fair coins or from a smaller game."""
    if n <= 2:
        return by_coins(n, horizon)
    if is_solved(n, horizon):
        return Value(float(small_games.values(n, horizon)[horizon, 0]), True)
    best = by_coins(n, horizon).value
    for fewer, most in small_games.MAX_HORIZON.items():
        rounds = min(horizon, most)
        if fewer <= n and best < math.sqrt(rounds * math.log(fewer) / 2):  # EWA's bound: else it cannot win
            best = max(best, value(fewer, rounds).value)
    return Value(best, False)


@functools.lru_cache(maxsize=1024)
def by_coins(n: int, horizon: int) -> Value:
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
