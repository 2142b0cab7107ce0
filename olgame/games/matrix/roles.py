"""The role of a column player that is no Hedge learner."""

from olgame.arrays import Vector
from olgame.core import Adversary


class MatrixAdversary(Adversary):
    """Picks the column's strategy, after seeing the row's. It can read the matrices in `self.game`."""

    def respond(self, weights: Vector) -> Vector:
        """This round's weights on the columns: non-negative, and summing to 1."""
        raise NotImplementedError

    def update(self, losses: Vector) -> None:
        """Optional: learn each column's loss, scaled to [0, 1], as a learner in this seat would."""
