"""Independent coin flips."""

import dataclasses
from typing import Any

import numpy as np

from olgame import HedgeAdversary, Player, Vector, compiled, state


@compiled
class Bernoulli(HedgeAdversary):
    """Gives each action loss 1 with a fixed probability, and loss 0 otherwise, independently.

    Fair coins give every learner the same expected regret, so they show what no learner can avoid.

    Parameters
    ----------
    means
        The probability of a loss: one number, or one for each action. By default 1/2.

    Examples
    --------
    >>> import olgame as og
    >>> from olgame.agents import EWA
    >>> match = og.play(og.HedgeGame(n=3, horizon=10_000), EWA(), Bernoulli(means=[0.1, 0.5, 1]))
    >>> (match.totals / 10_000).round(1).tolist()
    [0.1, 0.5, 1.0]
    """

    means: Vector | None = None
    losses: Vector = state()

    def validate(self) -> None:
        if self.means is not None:
            self.require(self.means.ndim <= 1, "means must be one number, or one for each action")
            self.require(np.all((self.means >= 0) & (self.means <= 1)), "means must lie in [0, 1]")

    def for_game(self, game: Any) -> Player:
        if self.means is None or self.means.ndim == 0:
            return dataclasses.replace(self, means=np.full(game.n, 0.5 if self.means is None else self.means))
        count = len(self.means)
        advice = f"set the game's n to {count} (--n {count} on the command line)"
        self.require(count == game.n, f"it has {count} means for {game.n} actions; {advice}")
        return self

    def reset(self) -> None:
        self.losses = np.zeros(self.game.n)

    def respond(self, weights: Vector) -> Vector:
        losses = self.rng.random(out=self.losses)
        means: Any = self.means  # `for_game` has made it a full row
        for i in range(len(losses)):
            losses[i] = losses[i] < means[i]
        return losses
