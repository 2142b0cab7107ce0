"""Prices that walk at random."""

import math

import numpy as np

from olgame import PortfolioAdversary, Vector, compiled, state


@compiled
class Lognormal(PortfolioAdversary):
    """Draws the logarithm of every return independently from one normal distribution.

    Parameters
    ----------
    drift
        Its mean, in [-10, 10].
    volatility
        Its standard deviation, in [0, 10].

    Examples
    --------
    >>> import olgame as og
    >>> match = og.play(og.PortfolioGame(n=2, horizon=10_000), "EG", Lognormal(volatility=0.1), record=True)
    >>> np.log(match.returns).std(axis=0).round(2).tolist()
    [0.1, 0.1]
    """

    drift: float = 0.0
    volatility: float = 0.02
    returns: Vector = state()

    def validate(self) -> None:
        self.require(-10 <= self.drift <= 10, "drift must lie in [-10, 10]")
        self.require(0 <= self.volatility <= 10, "volatility must lie in [0, 10]")

    def reset(self) -> None:
        self.returns = np.zeros(self.game.n)

    def respond(self, weights: Vector) -> Vector:
        for i in range(self.game.n):
            self.returns[i] = math.exp(self.drift + self.volatility * self.rng.standard_normal())
        return self.returns
