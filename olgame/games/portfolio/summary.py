"""The figures of a portfolio match."""

import math
from dataclasses import dataclass

from olgame.core import Summary


@dataclass
class PortfolioSummary(Summary):
    """Its `loss` is minus the logarithm of the learner's wealth, and so infinite after a ruin."""

    wealth: float | None = None
    """What the learner made of a wealth of 1."""
    best_wealth: float | None = None
    """What the best constant portfolio made of it."""
    least_ratio: float | None = None
    """The least ratio of a day's smallest return to its largest."""
    mixed_days: int | None = None
    """The days on which more than one asset paid."""


def wealth_after(loss: float) -> float:
    try:
        return math.exp(-loss)
    except OverflowError:
        return math.inf
