"""Pictures. Each function takes Matplotlib axes, or makes them, and returns them."""

from olgame.plots.equilibria import gap, triangle
from olgame.plots.goals import trade_off
from olgame.plots.matches import losses, match, perceptron, regret, weights
from olgame.plots.tournaments import heat_map, regret_by_horizon, regret_over_time

__all__ = [
    "gap",
    "heat_map",
    "losses",
    "match",
    "perceptron",
    "regret",
    "regret_by_horizon",
    "regret_over_time",
    "trade_off",
    "triangle",
    "weights",
]
