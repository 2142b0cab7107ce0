"""What a finished match looks like to a theorem."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from olgame.arrays import Matrix, Vector
from olgame.errors import BadInput
from olgame.games.fouls import ROUNDING, sums_to_one

# The linear game keeps the count and the sum of its separator's scores y u.x / |u|, in bins that end at these
# powers of two. One more bin takes the rest.
SCORE_BINS = range(-63, 64)


@dataclass(slots=True)
class Summary:
    """The figures of a match, which a learner's `bound` may depend on."""

    n: int
    """The number of actions or experts, or the dimension."""
    horizon: int
    """The number of rounds played."""
    loss: float
    """The learner's total loss; in the linear game, its mistakes."""
    best_loss: float
    """The best action's total loss; in the linear game, the declared separator's mistakes."""
    totals: Vector = field(default_factory=lambda: np.zeros(0))
    """Each action's total loss. Empty in the linear game."""
    mistakes: int | None = None
    """Linear game: the rounds with a wrong prediction."""
    updates: int | None = None
    """Linear game: the rounds with y w.x <= 0, which include the mistakes."""
    radius: float | None = None
    """Linear game: the length of the longest point."""
    margin: float | None = None
    """Linear game: the least y u.x / |u| of the declared separator u, if there is one."""
    separator: Vector | None = None
    """Linear game: the declared separator."""
    oblivious: bool | None = None
    """Hedge and bandit games: whether nature is known to ignore the learner's weights."""
    _scores: Matrix | None = field(default=None, repr=False, compare=False)  # see SCORE_BINS

    @property
    def regret(self) -> float:
        """The learner's loss minus the best action's. It can be negative."""
        return self.loss - self.best_loss

    @property
    def uniform_regret(self) -> float | None:
        """The learner's loss minus the mean of the actions' losses. The linear game has none."""
        return self.loss - float(self.totals.sum()) / self.n if len(self.totals) else None

    def hinge_losses(self) -> list[tuple[float, float]]:
        """Linear game: powers of two gamma, each with the separator's sum of [1 - y u.x / (gamma |u|)]+."""
        if self._scores is None:
            return []
        counts, sums = self._scores[:, :-1].cumsum(axis=1)
        gammas = np.exp2(SCORE_BINS)
        return list(zip(gammas.tolist(), np.maximum(counts - sums / gammas, 0).tolist(), strict=True))

    def regret_to(self, mixture: Any) -> float:
        """The learner's loss minus that of a fixed distribution over the actions."""
        if not len(self.totals):
            raise BadInput("the linear game has no actions to mix")
        return self.loss - float(distribution("the mixture", mixture, self.n) @ self.totals)


def distribution(name: str, values: Any, n: int | None = None) -> Vector:
    """`values` as weights over n actions, or an error that says why they are not."""
    try:
        weights = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise BadInput(f"{name} must be a row of numbers, not {values!r}") from None
    if weights.ndim != 1 or len(weights) != (n or len(weights)):
        raise BadInput(
            f"{name} needs one weight for each of the {n or 'n'} actions, not shape {weights.shape}"
        )
    if not is_distribution(weights):
        raise BadInput(f"{name} must be non-negative and sum to 1, not {weights}")
    shares = np.maximum(weights, 0.0)
    return shares / shares.sum()


def is_distribution(weights: Vector) -> bool:
    """Whether it is a row of non-negative weights that sum to 1, but for rounding."""
    mass = float(np.maximum(weights, 0.0).sum())
    return weights.ndim == 1 and sums_to_one(mass, weights.size) and bool(weights.min() >= -ROUNDING)
