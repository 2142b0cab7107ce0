"""The Hedge game."""

from olgame.games.hedge.roles import HedgeAdversary, HedgeLearner
from olgame.games.hedge.rules import HedgeGame

__all__ = ["HedgeAdversary", "HedgeGame", "HedgeLearner"]
