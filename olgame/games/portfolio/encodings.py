"""The seats of the portfolio game, for an RL agent.

Each observes n numbers, then each asset's share of a day's returns summed over the days so far and divided
by the horizon, and then the time left. `memory` holds those sums.
"""

from typing import Any

from olgame.arrays import Vector
from olgame.core.seat import Step
from olgame.envs.encoding import Encoding, Parts
from olgame.games.portfolio.returns import relative
from olgame.numerics import add, assign, fill, greatest, normalise


class _MarketEncoding(Encoding):
    @classmethod
    def observation_parts(cls, game: Any, side: str) -> Parts:
        return [(2 * game.n + 1, 0.0, 1.0)]

    def remember(self, returns: Vector) -> None:
        add(self.memory, normalise(relative(returns)))

    def show(self, first: Vector) -> None:
        n = len(self.memory)
        assign(self.infos[self.row], self.shown(0))
        self.put(0, first, 1.0)
        self.put(n, self.memory, 1 / self.horizon)
        self.observations[self.row, 2 * n] = self.time_left()


class PortfolioLearnerEncoding(_MarketEncoding):
    """It first observes the last returns over their largest. Its action is scaled to sum to 1."""

    def decode(self, step: Step) -> None:
        self.decode_weights(step)

    def learn(self) -> None:
        self.remember(self.shown(0))

    def observe(self) -> None:
        self.show(relative(self.shown(0)) if self.seat.player.t else self.memory)


class PortfolioNatureEncoding(_MarketEncoding):
    """It first observes the weights. An action of zeros is a day on which no price moves."""

    def decode(self, step: Step) -> None:
        self.decode_each(step)
        if greatest(step.move(0).values) <= 0 and not self.is_waived:
            fill(step.move(0).values, 1.0)

    def learn(self) -> None:
        self.remember(self.seat.step(0).move(0).values)

    def observe(self) -> None:
        self.show(self.shown(0))
