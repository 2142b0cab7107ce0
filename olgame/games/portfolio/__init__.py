"""The portfolio game, which on markets that pay on one asset a day is prediction with log loss."""

from olgame.games.portfolio.comparator import best_portfolio
from olgame.games.portfolio.roles import PortfolioAdversary, PortfolioLearner
from olgame.games.portfolio.rules import PortfolioGame

__all__ = ["PortfolioAdversary", "PortfolioGame", "PortfolioLearner", "best_portfolio"]
