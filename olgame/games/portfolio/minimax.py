"""The game's value, and the universal portfolio's worst case. Both come from log loss."""

import math

import numpy as np


def value(n: int, horizon: int) -> float:
    """The logarithm of the sum, over all sequences of n symbols, of each one's largest likelihood."""
    if n == 1:
        return 0.0
    # For two symbols the sum is that of T! / ((T - k)! T^k) over k, whose terms fall as exp(-k^2 / 2T).
    terms = np.cumprod(1 - np.arange(min(horizon, 10 * math.isqrt(horizon) + 10)) / horizon)
    ratio = 1 + float(terms.sum())  # of the sum for j + 1 symbols to that for j
    total = math.log(ratio)
    for j in range(1, n - 1):
        ratio = 1 + horizon / (j * ratio)
        total += math.log(ratio)
    return total


def regret_on_one_winner(n: int, horizon: int, prior: float) -> float:
    """The universal portfolio's regret if only one asset ever pays. For a prior >= 1/2 it is the worst."""
    return float(np.log1p((n - 1) * prior / (np.arange(horizon) + prior)).sum())
