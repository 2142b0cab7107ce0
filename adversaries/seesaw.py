"""A market that goes nowhere, and pays those who rebalance."""

import numpy as np

from olgame import PortfolioAdversary, Vector, compiled, state


@compiled
class Seesaw(PortfolioAdversary):
    """Asset 0 is cash. The others rise and fall by one factor in turn, the odd ones against the even ones.

    No asset gains over two days, but a constant portfolio does.

    Parameters
    ----------
    factor
        Of a rise, from 1 to 1e150.

    Examples
    --------
    >>> import olgame as og
    >>> match = og.play(og.PortfolioGame(n=2, horizon=2), "EG", Seesaw(), record=True)
    >>> match.returns.tolist(), round(match.best_wealth, 6)
    ([[1.0, 2.0], [1.0, 0.5]], 1.125)
    """

    factor: float = 2.0
    returns: Vector = state()

    def validate(self) -> None:
        self.require(1 <= self.factor <= 1e150, "factor must lie between 1 and 1e150")

    def reset(self) -> None:
        self.returns = np.ones(self.game.n)

    def respond(self, weights: Vector) -> Vector:
        for i in range(1, self.game.n):
            self.returns[i] = self.factor if (self.t + i) % 2 else 1 / self.factor
        return self.returns
