"""The figures of a linear match."""

from dataclasses import dataclass, field

import numpy as np

from olgame.arrays import Matrix, Vector
from olgame.core import Summary

# The game keeps the count and the sum of its separator's scores y u.x / |u|, in bins that end at these powers
# of two. One more bin takes the rest.
SCORE_BINS = range(-63, 64)


@dataclass
class LinearSummary(Summary):
    """Its `loss` counts the learner's mistakes, and its `best_loss` the declared separator's."""

    mistakes: int | None = None
    """The rounds with a wrong prediction."""
    updates: int | None = None
    """The rounds with y w.x <= 0, which include the mistakes."""
    radius: float | None = None
    """The length of the longest point."""
    margin: float | None = None
    """The least y u.x / |u| of the declared separator u, if there is one."""
    separator: Vector | None = None
    """The declared separator."""
    _scores: Matrix | None = field(default=None, repr=False, compare=False)

    def hinge_losses(self) -> list[tuple[float, float]]:
        """Powers of two gamma, each with the separator's sum of [1 - y u.x / (gamma |u|)]+."""
        if self._scores is None:
            return []
        counts, sums = self._scores[:, :-1].cumsum(axis=1)
        gammas = np.exp2(SCORE_BINS)
        return list(zip(gammas.tolist(), np.maximum(counts - sums / gammas, 0).tolist(), strict=True))
