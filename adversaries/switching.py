"""Coin flips whose best action changes."""

import numpy as np

from olgame import HedgeAdversary, Vector, compiled, state


@compiled
class Switching(HedgeAdversary):
    """Cuts the match into equal stretches, in which actions 0, 1, 2, ... take turns to be the best.

    The best action loses 1 with probability (1 - gap) / 2, and each other with probability (1 + gap) / 2.
    A learner that tracks the best action beats every fixed one here, so its regret is negative.

    Parameters
    ----------
    switches
        How often the best action changes; at most once a round.
    gap
        The best action's advantage in mean loss, in [0, 1]. At 1 nothing is random.

    Examples
    --------
    >>> import olgame as og
    >>> live = Switching(switches=1, gap=1).start(og.HedgeGame(n=2, horizon=4))
    >>> [live.respond([0.5, 0.5]).tolist() for _ in range(4)]
    [[0.0, 1.0], [0.0, 1.0], [1.0, 0.0], [1.0, 0.0]]
    """

    switches: int = 3
    gap: float = 0.5
    losses: Vector = state()

    def validate(self) -> None:
        self.require(self.switches >= 0, "switches must be at least 0")
        self.require(0 <= self.gap <= 1, "gap must lie in [0, 1]")

    def reset(self) -> None:
        self.losses = np.zeros(self.game.n)

    def respond(self, weights: Vector) -> Vector:
        stretches = min(self.switches + 1.0, self.game.horizon)  # a float, so that the product cannot wrap
        best = int(self.t * stretches / self.game.horizon) % self.game.n
        losses = self.rng.random(out=self.losses)
        draw, usual = losses[best], (1 + self.gap) / 2
        for i in range(len(losses)):
            losses[i] = losses[i] < usual
        losses[best] = draw < 1 - usual
        return losses
