"""The adversary that looks one round ahead."""

import numpy as np

from olgame import HedgeAdversary, Vector, compiled, state
from olgame.numerics import argmax


@compiled
class Greedy(HedgeAdversary):
    """Gives loss 1 to the action with the most weight, the first one on a tie.

    It is not the worst case: against RWM it gets 6% of what `WorstCase` gets.

    Examples
    --------
    >>> import olgame as og
    >>> Greedy().start(og.HedgeGame(n=3, horizon=1)).respond([0.2, 0.5, 0.3]).tolist()
    [0.0, 1.0, 0.0]
    """

    losses: Vector = state()
    target: int = state()

    def reset(self) -> None:
        self.losses = np.zeros(self.game.n)

    def respond(self, weights: Vector) -> Vector:
        self.losses[self.target] = 0.0
        self.target = argmax(weights)
        self.losses[self.target] = 1.0
        return self.losses
