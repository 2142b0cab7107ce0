"""The portfolio game's two roles."""

from olgame.arrays import Vector
from olgame.core import Adversary, Learner


class PortfolioLearner(Learner):
    """Spreads its wealth over the assets, afresh each day."""

    def act(self) -> Vector:
        """The share of its wealth in each asset: non-negative, and summing to 1."""
        raise NotImplementedError

    def update(self, returns: Vector) -> None:
        """Learn the factor by which each asset's price changed."""
        raise NotImplementedError


class PortfolioAdversary(Adversary):
    """Sets the assets' returns, after seeing the weights."""

    def respond(self, weights: Vector) -> Vector:
        """Each asset's new price over its old one: non-negative, and not all 0."""
        raise NotImplementedError
