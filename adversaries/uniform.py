"""Independent uniform losses."""

import numpy as np

from olgame import HedgeAdversary, Vector, compiled, state


@compiled
class Uniform(HedgeAdversary):
    """Draws every loss independently and uniformly from [0, 1).

    Examples
    --------
    >>> import olgame as og
    >>> Uniform().start(og.HedgeGame(n=2, horizon=1), seed=0).respond([0.5, 0.5]).round(3).tolist()
    [0.036, 0.97]
    """

    losses: Vector = state()

    def reset(self) -> None:
        self.losses = np.zeros(self.game.n)

    def respond(self, weights: Vector) -> Vector:
        return self.rng.random(out=self.losses)
