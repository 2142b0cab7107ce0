"""Follow the Regularized Leader with the 1/2-Tsallis entropy, on estimated losses."""

import math

import numpy as np

from olgame import BanditLearner, Vector, compiled, state
from olgame.numerics import least, normalise


@compiled
class TsallisINF(BanditLearner):
    """In round t, play t / (G + x)^2: G is each estimated loss less the least, and x makes the sum 1.

    The estimates are Exp3's. It needs no horizon and has no parameter: its rate is 2 / sqrt(t).

    Guarantee, against an oblivious adversary: expected regret <= 4 sqrt(n T) + 1.

    Examples
    --------
    >>> import olgame as og
    >>> live = TsallisINF().start(og.BanditGame(n=2, horizon=4))
    >>> live.update(0, 1.0)
    >>> live.act().round(2).tolist()
    [0.16, 0.84]

    References
    ----------
    Zimmert and Seldin, "Tsallis-INF: an optimal algorithm for stochastic and adversarial bandits", 2021.
    """

    estimates: Vector = state()
    weights: Vector = state()

    def reset(self) -> None:
        self.estimates = np.zeros(self.game.n)
        self.weights = np.full(self.game.n, 1 / self.game.n)

    def act(self) -> Vector:
        return self.weights

    def update(self, action: int, loss: float) -> None:
        estimates, weights = self.estimates, self.weights
        estimates[action] += loss / max(weights[action], 1e-100)
        floor, scale = least(estimates), 1 / math.sqrt(self.t + 2)  # for the next round
        # Newton's method on mass ** -1/2, which is concave and nearly straight, so x rises fast to its root.
        x = 1.0
        for _ in range(50):
            mass = slope = 0.0
            for i in range(len(weights)):
                root = 1 / ((estimates[i] - floor) * scale + x)
                weights[i] = root * root
                mass, slope = mass + root * root, slope + root * root * root
            if mass <= 1 + 1e-12:
                break
            x += mass * (math.sqrt(mass) - 1) / slope
        normalise(weights)

    def guarantee(self) -> float:
        return 4 * math.sqrt(self.game.n * self.game.horizon) + 1
