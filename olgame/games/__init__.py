"""The built-in games, one to a folder. They use only what a user's game can."""

from olgame import envs
from olgame.games.bandit import BanditGame
from olgame.games.convex import ConvexGame
from olgame.games.experts import ExpertsGame
from olgame.games.hedge import HedgeGame
from olgame.games.linear import LinearGame
from olgame.games.matrix import MatrixGame
from olgame.games.portfolio import PortfolioGame

GAMES = {
    "hedge": HedgeGame,
    "experts": ExpertsGame,
    "linear": LinearGame,
    "bandit": BanditGame,
    "convex": ConvexGame,
    "matrix": MatrixGame,
    "portfolio": PortfolioGame,
}

for _name in GAMES:
    envs.register(_name)
