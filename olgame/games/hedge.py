"""The Hedge game."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from olgame.games import fouls
from olgame.games.base import Game, flag
from olgame.games.board import Board
from olgame.games.seat import MOVE, Facts, Seat
from olgame.games.summary import Summary
from olgame.numerics import pick


class HedgeBoard(Board):
    rows = ("weights", "losses")
    columns = ("actions",)

    sample: bool
    action: int

    def __init__(self, game: Game, learner: Seat, nature: Seat) -> None:
        super().__init__(game, learner, nature)
        self.sample = getattr(game, "sample", False)

    def moves(self) -> dict[str, Any]:
        moves = super().moves()
        actions = moves.pop("actions")
        return moves | {"actions": actions.astype(np.int64)} if self.sample else moves

    def summary(self) -> Summary:
        summary = super().summary()
        summary.oblivious = self.nature.oblivious
        return summary

    def samples(self) -> bool:
        return self.sample

    def take_turn(self) -> None:
        learner, nature = self.learner, self.nature
        weights, losses = learner.move, nature.move
        if self.turn == 0:
            learner.call(MOVE)
            learner.check_weights()
            self.turn = 1
            return
        nature.reply()
        nature.check_move(fouls.LOSS, 0.0, 1.0)
        cost = self.charge(losses)
        if self.sample:  # drawn after nature has moved, so nature cannot see it
            cost = self.drawn_loss()
        self.loss += cost
        if self.recording:
            self.keep(weights, losses)
            self.numbers[self.t, 0] = self.action
        self.end_round()

    def draw(self) -> None:
        self.action = pick(self.learner.move, self.rng.random() * self.learner.mass)

    def drawn_loss(self) -> float:
        self.draw()
        return self.nature.move[self.action]


@dataclass(frozen=True, repr=False)
class HedgeGame(Game):
    """Each round the learner spreads its weight over `n` actions, then nature sets their losses in [0, 1].

    The learner pays the weighted mean of the losses or, with `sample=True`, the loss of one action drawn
    from its weights. Nature sees the weights, never the draw.
    """

    n: int
    horizon: int
    sample: bool = False

    kind: ClassVar[str] = "hedge"
    board: ClassVar[type[Board]] = HedgeBoard
    exp_concavity: ClassVar[float] = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        flag("HedgeGame's sample", self.sample)

    @property
    def width(self) -> int:
        return self.n

    def facts(self) -> Facts:
        facts = super().facts()
        facts.sample = self.sample
        return facts
