"""When a bound counts as broken. No alarm may be false, so each test allows for chance and rounding."""

import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

ALARM_RATE = 0.001
MIN_REPEATS = 20  # fewer cannot support a 99.9% test of a mean


def rounding(horizon: int, loss: float, regret: float, unit: float = 1.0) -> float:
    """The most by which adding up a match's losses, which span about `unit`, can misstate its regret."""
    size: Any = abs(loss) + abs(regret)
    if isinstance(size, np.ndarray):
        size = np.where(size == math.inf, 0.0, size)
    elif size == math.inf:  # rounding explains no infinite regret
        size = 0.0
    return 1e-9 * unit + sys.float_info.epsilon * (horizon + 64) * size


def broken_over_repeats(kind: str, excesses: Sequence[float], risk: float) -> bool:
    """Judge a bound of any kind from each repeat's regret minus its bound, less the rounding."""
    excess = np.asarray(excesses, dtype=float)
    over = int((excess > 0).sum())
    if kind == "always" or not over:
        return over > 0
    from scipy import stats

    if kind == "high_probability":
        return bool(stats.binom.sf(over - 1, len(excess), risk) < ALARM_RATE)
    if (excess == math.inf).any():  # then so is the expected one
        return True
    if len(excess) < MIN_REPEATS:
        return False
    # A rare, very good match can balance many slightly bad ones, and a short run may hold none, which a
    # t-test cannot know. So one is imagined, as far below the bound as the worst is above it, and
    # at least by the 2 over which one round's regret ranges.
    excess = np.append(excess, -max(np.abs(excess).max(), 2.0))
    error = excess.std(ddof=1) / math.sqrt(len(excess))
    return bool(excess.mean() > stats.t.ppf(1 - ALARM_RATE, len(excess) - 1) * error)
