"""The bandit game: sampled Hedge, in which the learner is shown only what it paid."""

from dataclasses import dataclass
from typing import ClassVar

from olgame.games.base import Game
from olgame.games.board import Board
from olgame.games.hedge import HedgeBoard
from olgame.games.seat import Seat


class BanditBoard(HedgeBoard):
    """The learner's seat gets the drawn action as its `answer`, and that action's loss as `given`."""

    caller_draws: bool  # in the user's own loop, which sets `action`

    def __init__(self, game: "BanditGame", learner: Seat, nature: Seat) -> None:
        super().__init__(game, learner, nature)
        self.sample = True

    def connect(self) -> None:
        self.learner.show_to(self.nature)  # the losses never reach the learner's seat

    def samples(self) -> bool:
        return False  # a bandit theorem already speaks of the draws

    def drawn_loss(self) -> float:
        if not self.caller_draws:
            self.draw()
        self.learner.answer, self.learner.given = self.action, self.nature.move[self.action]
        return self.learner.given


@dataclass(frozen=True, repr=False)
class BanditGame(Game):
    """Each round the learner spreads its weight over `n` actions, then nature sets their losses in [0, 1].

    One action is drawn from the weights. The learner pays its loss, and is shown no other. Nature sees the
    weights, never the draw.
    """

    n: int
    horizon: int

    kind: ClassVar[str] = "bandit"
    board: ClassVar[type[Board]] = BanditBoard
    exp_concavity: ClassVar[float] = 0.0

    @property
    def width(self) -> int:
        return self.n
