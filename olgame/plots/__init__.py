"""Pictures. Each function takes Matplotlib axes, or makes them, and returns them."""

from olgame.plots.matches import losses, match, regret, weights

__all__ = ["losses", "match", "regret", "weights"]
