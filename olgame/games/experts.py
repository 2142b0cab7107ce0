"""Prediction with expert advice."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from olgame.arrays import Matrix, Vector
from olgame.games import fouls
from olgame.games.base import Game
from olgame.games.board import Board
from olgame.games.losses import Loss, as_loss
from olgame.games.seat import EXTRA, MOVE, Facts, Seat
from olgame.numerics import assign, dot


class ExpertsBoard(Board):
    """A learner that `weighs` plays the Hedge game on the experts' losses, and predicts the weighted mean.

    Where nature `abstains`, NaN is an expert without a forecast, which is charged the learner's loss.
    """

    rows = ("advice", "losses")
    columns = ("predictions", "outcomes")

    scorer: Seat
    absent: Vector  # 1 for each expert without a forecast this round
    absences: int
    ever_absent: bool
    weights: Matrix

    def __init__(self, game: "ExpertsGame", learner: Seat, nature: Seat) -> None:
        self.scorer = game.scoring.scorer(game.n)
        super().__init__(game, learner, nature)
        self.absent = np.zeros(game.n)

    def connect(self) -> None:
        self.nature.show_to(self.nature)  # it is reminded of its own advice
        self.scorer.shown = self.nature.move
        if self.learner.weighs:
            self.scorer.echo = self.learner.shown

    def keep_moves(self, tables: int = 3) -> None:
        super().keep_moves(tables)
        self.weights = np.zeros_like(self.first)

    def moves(self) -> dict[str, Any]:
        weighs = self.learner.weighs or self.learner.has_extra
        return super().moves() | ({"weights": self.weights[: self.t]} if weighs else {})

    def theorems_apply(self) -> bool:
        # Weights that are renormalised pay no more than they would in the Hedge game, by convexity.
        return self.learner.weighs or self.learner.abstains or not self.ever_absent

    def seats(self) -> list[Seat]:
        return [self.scorer, *super().seats()]

    def settle_on(self, losses: Any) -> None:
        """End a round of the caller's own loop on the experts' losses. What the learner paid is unknown."""
        self.turn = 0  # the losses take the place of the advice
        self.nature.deliver(losses)
        self.nature.check_move(fouls.LOSS, 0.0, 1.0)
        self.loss = math.nan
        self.charge(assign(self.learner.shown, self.nature.move))
        self.end_round()

    def set_up(self) -> None:
        self.ever_absent = False

    def last_losses(self) -> Vector:
        return self.scorer.move

    def mover(self) -> Seat:
        return self.learner if self.turn == 1 else self.nature

    def take_turn(self) -> None:
        if self.turn == 0:
            self.advise()
        elif self.turn == 1:
            self.predict()
        else:
            self.settle()

    def advise(self) -> None:
        self.nature.call(MOVE)
        self.absences = 0
        if self.nature.abstains and not (self.nature.measured and self.nature.mass == self.nature.mass):
            self.note_absences()
        self.nature.check_move(fouls.ADVICE, 0.0, 1.0)
        if not self.learner.weighs:
            assign(self.learner.shown, self.nature.move)
            if self.learner.abstains:
                self.fill_absent(self.learner.shown, np.nan)
        self.turn = 1

    def note_absences(self) -> None:
        """Mark the absent experts, and give them the others' mean, so that arithmetic meets no NaN."""
        advice, absent = self.nature.move, self.absent
        count, mass = 0, 0.0
        for i in range(len(advice)):
            absent[i] = math.isnan(advice[i])
            count += math.isnan(advice[i])
        if 0 < count < len(advice):  # with no forecast at all, the NaN stays and is illegal
            self.absences, self.ever_absent, self.nature.measured = count, True, False
            for i in range(len(advice)):
                mass += 0.0 if absent[i] else min(max(advice[i], 0.0), 1.0)
            self.fill_absent(advice, mass / (len(advice) - count))

    def fill_absent(self, values: Vector, value: float) -> None:
        if self.absences:
            for i in range(len(self.absent)):
                if self.absent[i]:
                    values[i] = value

    def weigh(self) -> None:
        self.learner.call(MOVE)
        self.learner.check_weights()

    def predict(self) -> None:
        learner, advice = self.learner, self.nature.move
        if learner.weighs:
            self.weigh()
            if self.absences:
                learner.leave_out(self.absent)
            learner.answer = min(dot(learner.move, advice) / learner.mass, 1.0)
        else:
            learner.call(MOVE)
            learner.check_answer(fouls.PREDICTION)
            if self.recording and learner.has_extra:
                learner.call(EXTRA)
                learner.check_weights()
        self.nature.given = learner.answer
        self.turn = 2

    def settle(self) -> None:
        learner, nature, scorer = self.learner, self.nature, self.scorer
        advice, prediction, losses = nature.move, learner.answer, scorer.move
        nature.reply()
        nature.check_answer(fouls.OUTCOME)

        self.fill_absent(advice, prediction)
        scorer.answer, scorer.given = prediction, nature.answer
        scorer.call(MOVE)
        scorer.check_move(fouls.PAYMENT, 0.0, 1.0)
        scorer.check_answer(fouls.PAYMENT)
        self.loss += scorer.answer
        self.charge(losses)

        if self.recording:
            self.keep(advice, losses)
            self.fill_absent(self.first[self.t], np.nan)
            assign(self.weights[self.t], learner.move)
            self.numbers[self.t, 0], self.numbers[self.t, 1] = prediction, nature.answer
        if self.absences and not learner.weighs:
            assign(learner.shown, advice)
        learner.given = nature.answer
        self.end_round()


@dataclass(frozen=True, repr=False)
class ExpertsGame(Game):
    """Each round `n` experts advise, the learner predicts, and nature reveals the outcome, all in [0, 1].

    `loss` is "square", "absolute", "pinball" (the median), `Pinball(quantile)`, or a function of
    `(prediction, outcome)` that is convex in the prediction and lies in [0, 1].
    """

    n: int
    horizon: int
    loss: str | Loss | Callable[[float, float], float] = "square"

    kind: ClassVar[str] = "experts"
    board: ClassVar[type[Board]] = ExpertsBoard
    sample: ClassVar[bool] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self.scoring  # a bad loss is refused now

    def __repr__(self) -> str:
        loss = self.loss if isinstance(self.loss, str) else self.scoring
        return f"ExpertsGame(n={self.n}, horizon={self.horizon}, loss={loss!r})"

    @functools.cached_property
    def scoring(self) -> Loss:
        return as_loss(self.loss)

    @property
    def width(self) -> int:
        return self.n

    @property
    def exp_concavity(self) -> float:
        """A rate at which exp(-rate * loss) is concave in the prediction, or 0 if none is known."""
        return self.scoring.exp_concavity

    def pay(self, prediction: float, outcome: float) -> float:
        """The loss of a prediction."""
        return fouls.clipped(float(self.scoring.value(prediction, outcome)))

    @property
    def steepness(self) -> float:
        """The largest size of `slope`, or 0 if the loss has no known slope."""
        return self.scoring.steepness

    def slope(self, prediction: float, outcome: float) -> float:
        """The derivative of the loss in the prediction."""
        if not self.steepness:
            raise TypeError("only the square, absolute and pinball losses have a known slope")
        return float(self.scoring.slope(prediction, outcome))

    def facts(self) -> Facts:
        facts = super().facts()
        facts.exp_concavity, facts.steepness = self.exp_concavity, self.steepness
        facts.has_scorer, facts.scorer = True, self.scoring.scorer(0)
        return facts
