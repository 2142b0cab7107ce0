"""The online Newton step."""

import math

import numpy as np

from olgame import Matrix, PortfolioLearner, Vector, compiled, state
from olgame.games.portfolio.returns import gradient
from olgame.numerics import add, add_outer, minimise_quadratic


@compiled
class ONS(PortfolioLearner):
    """Online Newton step: follow the leader of a quadratic model of the losses.

    In the portfolio game, with g = returns / (weights . returns): add g g' to A, which starts as I, and
    (1 + 1 / beta) g to b. Play the projection of delta inv(A) b on the simplex, in the norm of A.

    No bound is known at the defaults. It can give an asset no weight at all, and so be ruined.

    Parameters
    ----------
    delta, beta
        As in the rule, each above 0.

    Examples
    --------
    >>> import olgame as og
    >>> live = ONS().start(og.PortfolioGame(n=2, horizon=10))
    >>> live.update([1.5, 0.5])
    >>> live.act().round(4).tolist()
    [0.25, 0.75]

    References
    ----------
    Agarwal, Hazan, Kale and Schapire, "Algorithms for Portfolio Management based on the Newton Method", 2006.
    """

    delta: float = 0.125
    beta: float = 1.0
    curvature: Matrix = state()  # A
    pull: Vector = state()  # delta b
    weights: Vector = state()

    def validate(self) -> None:
        self.require(0 < self.delta < math.inf and self.beta > 0, "delta and beta must be above 0")

    def reset(self) -> None:
        self.curvature, self.pull = np.eye(self.game.n), np.zeros(self.game.n)
        self.weights = np.full(self.game.n, 1 / self.game.n)

    def act(self) -> Vector:
        return self.weights

    def update(self, returns: Vector) -> None:
        g = gradient(self.weights, returns)
        add_outer(self.curvature, g, 1.0)
        add(self.pull, g, self.delta * (1 + 1 / self.beta))
        minimise_quadratic(self.curvature, self.pull, self.weights)  # the projection, with no inverse
