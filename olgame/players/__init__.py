"""The player contract: what a learner or an adversary is, and how one is put in a seat."""

from olgame.players.base import Player, compiled, is_compiled
from olgame.players.fields import state
from olgame.players.roles import (
    Adversary,
    BanditLearner,
    ExpertsAdversary,
    ExpertsLearner,
    HedgeAdversary,
    HedgeLearner,
    Learner,
    LinearAdversary,
    LinearLearner,
)

__all__ = [
    "Adversary",
    "BanditLearner",
    "ExpertsAdversary",
    "ExpertsLearner",
    "HedgeAdversary",
    "HedgeLearner",
    "Learner",
    "LinearAdversary",
    "LinearLearner",
    "Player",
    "compiled",
    "is_compiled",
    "state",
]
