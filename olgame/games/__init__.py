"""The games: immutable values that hold the rules, and the boards on which the rules are enforced."""

from olgame.games.bandit import BanditGame
from olgame.games.base import Game
from olgame.games.experts import ExpertsGame
from olgame.games.hedge import HedgeGame
from olgame.games.linear import LinearGame
from olgame.games.losses import Loss, Pinball
from olgame.games.summary import Summary

GAMES: dict[str, type[Game]] = {game.kind: game for game in (HedgeGame, ExpertsGame, LinearGame, BanditGame)}

__all__ = [
    "GAMES",
    "BanditGame",
    "ExpertsGame",
    "Game",
    "HedgeGame",
    "LinearGame",
    "Loss",
    "Pinball",
    "Summary",
]
