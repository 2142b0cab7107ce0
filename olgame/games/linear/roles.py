"""The linear game's two roles."""

from olgame.arrays import Vector
from olgame.core import Adversary, Learner


class LinearLearner(Learner):
    """Classifies points by the sign of w.x."""

    def act(self) -> Vector:
        """This round's w."""
        raise NotImplementedError

    def update(self, x: Vector, y: float) -> None:
        """Learn this round's point and its label, -1 or +1."""
        raise NotImplementedError


class LinearAdversary(Adversary):
    """Picks a labelled point, after seeing w."""

    def respond(self, w: Vector) -> tuple[Vector, float]:
        """This round's point and its label, -1 or +1."""
        raise NotImplementedError

    def separator(self) -> Vector | None:
        """Optional: its perfect expert, asked for once, after `reset`. The margin is measured against it."""
        return None
