"""The bandit game: sampled Hedge, in which the learner is shown only what it paid."""

from olgame.games.bandit.roles import BanditLearner
from olgame.games.bandit.rules import BanditGame

__all__ = ["BanditGame", "BanditLearner"]
