"""The convex game's two roles."""

from olgame.arrays import Vector
from olgame.core import Adversary, Learner


class ConvexLearner(Learner):
    """Picks a point, and is shown the gradient of the round's loss there."""

    def act(self) -> Vector:
        """This round's point, in the game's domain."""
        raise NotImplementedError

    def update(self, gradient: Vector) -> None:
        """Learn the gradient at the point just played."""
        raise NotImplementedError


class ConvexAdversary(Adversary):
    """Chooses the round's loss, after seeing the learner's point."""

    def respond(self, x: Vector) -> Vector:
        """The z of this round's loss, in the game's `data_space`."""
        raise NotImplementedError
