"""NormalHedge: no rate to tune."""

import math

import numpy as np

from olgame import HedgeLearner, Vector, compiled, state
from olgame.numerics import add, dot, normal_weights, shift


@compiled
class NormalHedge(HedgeLearner):
    """Play each action in proportion to R exp(R^2 / 2c), or evenly if every R is 0.

    R is the regret to that action so far, or 0 if that is negative, and c makes the mean of exp(R^2 / 2c)
    equal to e.

    Guarantee: regret <= sqrt((1 + ln n) (78 T + 32 ln(n)^2 (40.8 + ln n))), which is far from tight.

    Examples
    --------
    >>> import olgame as og
    >>> live = NormalHedge().start(og.HedgeGame(n=3, horizon=4))
    >>> live.update([1, 0, 0.25])
    >>> live.act().round(4).tolist()
    [0.0, 0.9166, 0.0834]
    """

    sharpness: float = state()  # the largest R^2 / 2c, where the next round's search starts
    regrets: Vector = state()
    weights: Vector = state()
    spare: Vector = state()

    def reset(self) -> None:
        self.sharpness = 1.0
        self.regrets = np.zeros(self.game.n)
        self.weights = np.full(self.game.n, 1 / self.game.n)
        self.spare = np.zeros(self.game.n)

    def act(self) -> Vector:
        return self.weights

    def update(self, losses: Vector) -> None:
        add(self.regrets, shift(self.spare, losses, -dot(self.weights, losses)), -1.0)
        self.sharpness = normal_weights(self.regrets, self.sharpness, self.weights, self.spare)

    def guarantee(self) -> float:
        log_n = math.log(self.game.n)
        if log_n == 0:
            return 0.0
        return math.sqrt((1 + log_n) * (78 * self.game.horizon + 32 * log_n**2 * (40.8 + log_n)))
