"""Passive-Aggressive classification."""

import numpy as np

from olgame import LinearLearner, Summary, Vector, compiled, state
from olgame.numerics import add, dot

_TINY = 1e-140  # the step for a shorter point would take w out of the game's range


@compiled
class PassiveAggressive(LinearLearner):
    """Move w as little as gives y w.x >= 1: add y x times the hinge loss [1 - y w.x]+ over |x|^2.

    Guarantee, where a separator has a positive margin: mistakes <= (radius / margin)^2. With `C`, for any u
    with total hinge loss H: mistakes <= max(radius^2, 1 / C) (|u|^2 + 2 C H).

    Parameters
    ----------
    C
        The largest step, above 0, which limits the harm of a wrong label (PA-I). By default there is none.

    Examples
    --------
    >>> import olgame as og
    >>> live = PassiveAggressive().start(og.LinearGame(dim=2, horizon=2))
    >>> live.update([2, 0], +1)
    >>> live.update([1, 1], -1)
    >>> live.w.tolist()
    [-0.25, -0.75]

    References
    ----------
    Crammer, Dekel, Keshet, Shalev-Shwartz and Singer, "Online passive-aggressive algorithms", 2006.
    """

    C: float | None = None
    w: Vector = state()

    def validate(self) -> None:
        self.require(self.C is None or 0 < self.C < np.inf, "C must be above 0 and finite, or None")

    def reset(self) -> None:
        self.w = np.zeros(self.game.dim)

    def act(self) -> Vector:
        return self.w

    def update(self, x: Vector, y: float) -> None:
        hinge = 1 - y * dot(self.w, x)
        square = dot(x, x) if hinge > 0 else 0.0
        if square > _TINY * _TINY:
            add(self.w, x, y * (hinge / square if self.C is None else min(hinge / square, self.C)))

    def bound(self, summary: Summary) -> float | None:
        if summary.margin is None or summary.radius is None:
            return None
        scale = max(summary.radius * summary.radius, 1 / self.C if self.C else 0.0)
        if summary.margin > _TINY:
            return scale / summary.margin / summary.margin
        if self.C is None:
            return None
        bounds = (scale * (1 / gamma**2 + 2 * self.C * hinge) for gamma, hinge in summary.hinge_losses())
        return min(bounds) - summary.best_loss
