"""Online convex optimisation."""

from olgame.games.convex.losses import ConvexLoss
from olgame.games.convex.roles import ConvexAdversary, ConvexLearner
from olgame.games.convex.rules import ConvexGame

__all__ = ["ConvexAdversary", "ConvexGame", "ConvexLearner", "ConvexLoss"]
