"""Linear prediction."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from olgame.arrays import Matrix, Vector
from olgame.games import fouls
from olgame.games.base import Game
from olgame.games.board import Board
from olgame.games.seat import EXTRA, MOVE, Seat, zeros
from olgame.games.summary import SCORE_BINS, Summary
from olgame.native import exported, sweep
from olgame.numerics import assign, dot, fill

_FIRST_BIN, _LAST_BIN = SCORE_BINS[0], len(SCORE_BINS)


class LinearBoard(Board):
    rows = ("weights", "points")
    columns = ("labels", "predictions")

    declared: bool
    separator: Vector
    separator_mistakes: int
    updates: int
    separator_length: float
    scores: Matrix
    least_score: float
    largest_square: float

    def __init__(self, game: "LinearGame", learner: Seat, nature: Seat) -> None:
        super().__init__(game, learner, nature)
        self.separator = zeros(game.dim)
        self.scores = np.zeros((2, _LAST_BIN + 1))

    def summary(self) -> Summary:
        summary = Summary(len(self.separator), self.t, self.loss, self.best_loss())
        summary.mistakes, summary.updates = int(self.loss), self.updates
        summary.radius = math.sqrt(self.largest_square)
        if self.declared:
            summary.separator = self.separator.copy()
            summary.margin = self.least_score / math.sqrt(self.separator @ self.separator)
            summary._scores = self.scores.copy()
        return summary

    def declare(self, separator: Vector | None) -> None:
        """Name the separator of the nature that plays an empty seat, before its first move."""
        self.nature.answer = separator is not None
        self.nature.move[:] = 0.0 if separator is None else separator
        self.set_up()

    @exported()
    def set_up(self) -> None:
        nature = self.nature
        self.separator_mistakes = self.updates = 0
        self.least_score, self.largest_square = np.inf, 0.0
        if not nature.is_empty():  # whoever plays an empty seat has declared by now
            nature.answer = 0.0
        if nature.has_extra:
            nature.call(EXTRA)
        self.declared = nature.answer != 0
        if self.declared:
            length = math.sqrt(dot(nature.move, nature.move))
            if not 0 < length < np.inf:
                nature.refuse(fouls.SEPARATOR, 0, length)
            assign(self.separator, nature.move)
            self.separator_length = length
            fill(self.scores[0], 0.0)
            fill(self.scores[1], 0.0)
        nature.measured = False
        fill(nature.move, 0.0)  # the separator stays hidden
        fill(nature.echo, 0.0)

    def comparator_loss(self) -> float:
        return float(self.separator_mistakes)

    def take_turn(self) -> None:
        learner, nature = self.learner, self.nature
        w, x = learner.move, nature.move
        if self.turn == 0:
            learner.call(MOVE)
            learner.check_move(fouls.COORDINATE, -fouls.MAX_COORDINATE, fouls.MAX_COORDINATE)
            self.turn = 1
            return
        nature.reply()
        nature.check_move(fouls.COORDINATE, -fouls.MAX_COORDINATE, fouls.MAX_COORDINATE)
        nature.check_label()
        y = nature.answer
        score, square, ideal = _products(w, x, self.separator)
        self.loss += sign(score) != y
        self.updates += y * score <= 0
        self.largest_square = max(self.largest_square, square)
        if self.declared:
            self.separator_mistakes += sign(ideal) != y
            self.least_score = min(self.least_score, y * ideal)
            self.count_score(y * ideal / self.separator_length)
        if self.recording:
            self.keep(w, x)
            self.numbers[self.t, 0], self.numbers[self.t, 1] = y, sign(score)
        learner.given = y
        self.end_round()

    def count_score(self, score: float) -> None:
        index = min(max(math.frexp(score)[1] - _FIRST_BIN, 0), _LAST_BIN) if score > 0 else 0
        self.scores[0, index] += 1
        self.scores[1, index] += score


@sweep(reduces=("sum", "sum", "sum"))
def _products(w: Vector, x: Vector, separator: Vector) -> Any:
    return w * x, x * x, separator * x


def sign(score: float) -> float:
    """The lecture's sign: a tie predicts +1."""
    return 1.0 if score >= 0 else -1.0


@dataclass(frozen=True, repr=False)
class LinearGame(Game):
    """Each round the learner picks w, then nature picks a point x and a label y, which is -1 or +1.

    The learner predicts the sign of w.x, with +1 on a tie, and pays 1 for a mistake.
    """

    dim: int
    horizon: int

    kind: ClassVar[str] = "linear"
    board: ClassVar[type[Board]] = LinearBoard

    @property
    def width(self) -> int:
        return self.dim
