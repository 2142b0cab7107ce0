"""The roles that a player can take. Subclass one, and write the methods that it names."""

from typing import TYPE_CHECKING, Any, ClassVar, Literal, cast

from olgame.arrays import Vector
from olgame.games import BanditGame, ExpertsGame, HedgeGame, LinearGame, Summary
from olgame.players.base import Player
from olgame.players.fields import FromSeat

BoundKind = Literal["always", "expected", "high_probability"]


class Learner(Player):
    """The side that tries to keep its regret small. Its theorems run in Python, and can read its state."""

    bound_kind: ClassVar[BoundKind] = "always"
    """Whether the bound holds in every match, in expectation, or in all but `risk` of the matches."""
    risk: ClassVar[float] = 0.05

    def guarantee(self) -> float | None:
        """Optional: a proven bound on the regret against every sequence of `self.game`."""
        return None

    def bound(self, summary: Summary) -> float | None:
        """Optional: a proven bound on the regret of the match just played, or None where none holds."""
        return self.guarantee()

    def second_goal(self) -> tuple[Vector, float] | None:
        """Optional: a fixed mixture of the actions, and a proven bound on the regret to it."""
        return None


class Adversary(Player):
    """The side that tries to make the learner's regret large."""

    def prepare(self, learner: Any) -> "Adversary | None":
        """Optional: look at the learner, in Python, before a match and before `reset`.

        It can set state, or return another adversary to play the match instead. `learner` is None
        where it cannot be seen, as in an environment.
        """
        return None


class HedgeLearner(Learner):
    """Spreads its weight over the actions. In the experts game it predicts the weighted mean."""

    games = (HedgeGame, ExpertsGame)
    moves: ClassVar = {"act": (), "update": ("losses",)}
    weights_ignore: ClassVar[tuple[str, ...]] = ()
    """What `weights_at` does not depend on: a common "shift", the actions' "order", the "round"."""

    def act(self) -> Vector:
        """This round's weights: non-negative, and summing to 1."""
        raise NotImplementedError

    def update(self, losses: Vector) -> None:
        """Learn each action's loss in this round."""
        raise NotImplementedError

    def act_without(self, absent: Vector) -> Vector:
        """Optional: the weights when the experts marked 1 have no forecast. It is called after `act`.

        Without it the others' weights are renormalised, which fails if they have all underflowed to 0.
        """
        raise NotImplementedError

    if TYPE_CHECKING:

        def act_into(self, out: Vector) -> Vector:
            """Only while it is held: `act`, checked and written to the holder's own vector."""

    def weights_at(self, totals: Vector, t: int) -> Vector:
        """Optional: the weights after any `t` rounds with these total losses, for an exact attack.

        The attack asks a copy that has been reset and plays no match, in any order.
        """
        raise NotImplementedError

    def follows_totals(self) -> bool:
        """Optional: False where its parameters make it play otherwise than `weights_at` says."""
        return True


class ExpertsLearner(Learner):
    """Turns the experts' advice into a prediction of its own."""

    games = (ExpertsGame,)
    moves: ClassVar = {"predict": ("advice",), "update": ("advice", "outcome")}
    absences: ClassVar[bool] = False
    """Whether `predict` wants NaN for an absent expert, and not the mean of the others."""

    def predict(self, advice: Vector) -> float:
        """This round's prediction, in [0, 1]."""
        raise NotImplementedError

    def update(self, advice: Vector, outcome: float) -> None:
        """Learn the outcome. An absent expert's advice is the learner's own prediction."""
        raise NotImplementedError

    def weights_used(self) -> Vector:
        """Optional: the weights behind the prediction just made, for a recorded match to keep."""
        raise NotImplementedError


class LinearLearner(Learner):
    """Classifies points by the sign of w.x."""

    games = (LinearGame,)
    moves: ClassVar = {"act": (), "update": ("x", "y")}

    def act(self) -> Vector:
        """This round's w."""
        raise NotImplementedError

    def update(self, x: Vector, y: float) -> None:
        """Learn this round's point and its label, -1 or +1."""
        raise NotImplementedError

    def why_no_bound(self, summary: Summary) -> str | None:
        """Optional: why `bound` is None although the declared separator has a positive margin."""
        return None


class BanditLearner(Learner):
    """Spreads its weight over the actions, and learns only the loss of the one that is drawn."""

    games = (BanditGame,)
    moves: ClassVar = {"act": (), "update": ("action", "loss")}
    bound_kind: ClassVar[BoundKind] = "expected"

    def act(self) -> Vector:
        """This round's weights: non-negative, and summing to 1."""
        raise NotImplementedError

    def update(self, action: int, loss: float) -> None:
        """Learn which action was drawn, and its loss."""
        raise NotImplementedError

    def bound(self, summary: Summary) -> float | None:
        """Optional: by default the guarantee, which is about fixed sequences, if nature was oblivious."""
        return self.guarantee() if summary.oblivious else None


_TOTALS = FromSeat(lambda seat: seat.totals.copy())


class HedgeAdversary(Adversary):
    """Sets the actions' losses, after seeing the weights."""

    games = (HedgeGame, BanditGame)
    moves: ClassVar = {"respond": ("weights",)}
    _reads_seat: ClassVar[bool] = False  # it sees the weights otherwise than as the argument of `respond`
    totals: ClassVar[Vector] = cast(Any, _TOTALS)
    """Each action's loss before this round."""

    def respond(self, weights: Vector) -> Vector:
        """This round's losses, each in [0, 1]."""
        raise NotImplementedError


class ExpertsAdversary(Adversary):
    """Speaks for the experts, and sets the outcome after seeing the prediction."""

    games = (ExpertsGame,)
    moves: ClassVar = {"advise": (), "respond": ("advice", "prediction")}
    totals: ClassVar[Vector] = cast(Any, _TOTALS)
    """Each expert's loss before this round."""
    absences: ClassVar[bool] = False
    """Whether NaN in its advice means an absent expert, and not an illegal move."""

    def advise(self) -> Vector:
        """This round's advice, each in [0, 1]."""
        raise NotImplementedError

    def respond(self, advice: Vector, prediction: float) -> float:
        """This round's outcome, in [0, 1]."""
        raise NotImplementedError


class LinearAdversary(Adversary):
    """Picks a labelled point, after seeing w."""

    games = (LinearGame,)
    moves: ClassVar = {"respond": ("w",)}

    def respond(self, w: Vector) -> tuple[Vector, float]:
        """This round's point and its label, -1 or +1."""
        raise NotImplementedError

    def separator(self) -> Vector | None:
        """Optional: its perfect expert, asked for once, after `reset`. The margin is measured against it."""
        return None
