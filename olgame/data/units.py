"""Between the data's own units and a game's [0, 1]."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from olgame.games import ExpertsGame, Game
from olgame.games.losses import Absolute, Pinball, Square


@dataclass(frozen=True)
class Units:
    metric: str
    """The name of the figure that ranks the learners."""
    total: str
    """What totals, regrets and bounds are sums of."""
    low: float = 0.0
    width: float = 1.0
    factor: float = 1.0
    """One of the game's units of loss, in the data's."""
    offset: float = 0.0
    """The loss in each round that scaling took away."""

    @classmethod
    def of(cls, game: Game, span: tuple[float, float] | None) -> Self:
        if span is None:
            return cls("error rate", "mistakes")
        low, width = span[0], span[1] - span[0]
        if not isinstance(game, ExpertsGame):
            return cls("mean loss", "losses", low, width, width, low)
        if isinstance(game.scoring, Square):
            return cls("RMSE", "squared errors", low, width, width * width)
        if isinstance(game.scoring, Absolute):
            return cls("MAE", "absolute errors", low, width, width)
        if isinstance(game.scoring, Pinball):
            return cls("mean loss", "pinball losses", low, width, width)
        return cls("mean loss", f"{game.scoring!r} on the scaled values", low, width)

    def scale(self, values: Any) -> Any:
        scaled = values - self.low
        scaled /= self.width
        scaled.flags.writeable = False  # so that a player need not copy it
        return scaled

    def unscale(self, values: Any) -> Any:
        return np.asarray(values) * self.width + self.low

    def loss(self, scaled: float, rounds: int) -> float:
        return scaled * self.factor + self.offset * rounds

    def score(self, scaled: float, rounds: int) -> float:
        mean = self.loss(scaled, rounds) / rounds
        return math.sqrt(max(mean, 0.0)) if self.metric == "RMSE" else mean
