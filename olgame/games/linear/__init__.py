"""Linear prediction."""

from olgame.games.linear.roles import LinearAdversary, LinearLearner
from olgame.games.linear.rules import LinearGame
from olgame.games.linear.summary import LinearSummary

__all__ = ["LinearAdversary", "LinearGame", "LinearLearner", "LinearSummary"]
