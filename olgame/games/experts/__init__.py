"""Prediction with expert advice."""

from olgame.games.experts.losses import Loss, Pinball
from olgame.games.experts.roles import ExpertsAdversary, ExpertsLearner
from olgame.games.experts.rules import ExpertsGame

__all__ = ["ExpertsAdversary", "ExpertsGame", "ExpertsLearner", "Loss", "Pinball"]
