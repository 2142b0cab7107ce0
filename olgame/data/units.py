"""Between the data's own units and a game's [0, 1]."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np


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
    sign: int = 1
    """-1 for gains, since a gain is a negative loss."""

    def scale(self, values: Any) -> Any:
        scaled = values - self.low
        scaled /= self.width
        scaled += 0.0  # the largest gain would be a loss of -0.0
        scaled.flags.writeable = False  # so that a player need not copy it
        return scaled

    def unscale(self, values: Any) -> Any:
        return np.asarray(values) * self.width + self.low

    def loss(self, scaled: float, rounds: int) -> float:
        return scaled * self.factor + self.offset * rounds

    def score(self, loss: float, rounds: int) -> float:
        """The metric, for a total loss in the data's units."""
        mean = self.sign * loss / rounds + 0.0
        return math.sqrt(max(mean, 0.0)) if self.metric == "RMSE" else mean
