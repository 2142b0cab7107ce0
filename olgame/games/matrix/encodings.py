"""Either seat of a matrix game, for an RL agent."""

from typing import Any, ClassVar

from olgame import native
from olgame.core import LEARNER, NATURE
from olgame.envs.encoding import Parts
from olgame.games.hedge.encodings import HedgeLearnerEncoding
from olgame.numerics import add, assign


class MatrixEncoding(HedgeLearnerEncoding):
    """The learner's in the Hedge game of that seat's size, so one policy plays there and in both seats."""

    stands_for: ClassVar[type] = HedgeLearnerEncoding

    update: int  # the place of the seat's step that brings its losses
    learnt: int  # the last round in which that came

    def configure(self, game: Any, **options: Any) -> None:
        turns = [step.turn for step in self.seat.steps]
        self.update = [turn.method for turn in turns].index("update")
        self.memory = native.zeros(game.rows if turns[0].side == LEARNER else game.columns)

    @classmethod
    def observation_parts(cls, game: Any, side: str) -> Parts:
        return super().observation_parts(game.seen_as(game.Learner, side), side)

    @classmethod
    def info_parts(cls, game: Any, side: str) -> list[tuple[str, type | int]]:
        return [("losses", game.columns if side == NATURE else game.rows)]

    def begin(self) -> None:
        self.learnt = 0

    def learn(self) -> None:
        """In alternation the column's losses come in mid-round, so `observe` looks for them too."""
        step = self.seat.step(self.update)
        if step.shown_in > self.learnt:
            self.learnt = step.shown_in
            add(self.memory, assign(self.infos[self.row], step.shown(0).values))

    def observe(self) -> None:
        self.learn()
        self.put_gaps_and_time(self.memory)
