"""The seats of the experts game, for an RL agent."""

import math
from typing import Annotated, Any

from olgame import native
from olgame.envs.encoding import Parts, mean_present
from olgame.games.hedge.encodings import GapsEncoding
from olgame.numerics import add, assign


class ExpertsLearnerEncoding(GapsEncoding):
    """It is shown the advice, the advice as it was charged, and the outcome. `memory` holds the totals."""

    # Each loss is a class of its own, so it is called by pointer.
    loss: Annotated[native.Record, native.kinds.Address()]
    score_at: Annotated[native.Entry, native.kinds.Address()]

    def configure(self, game: Any, **options: Any) -> None:
        self.loss = game.scoring.as_record()
        self.score_at = native.Entry(_score, "the environment", type(self.loss), type(self))

    @classmethod
    def observation_parts(cls, game: Any, side: str) -> Parts:
        return [*super().observation_parts(game, side), (game.n, 0.0, 1.0)]

    @classmethod
    def info_parts(cls, game: Any, side: str) -> list[tuple[str, type | int]]:
        return [("advice", game.n), ("losses", game.n), ("outcome", float)]

    def learn(self) -> None:
        n, info = len(self.memory), self.infos[self.row]
        info[2 * n] = self.shown(2)[0]
        native.call_at(self.score_at, (self.loss, self, n))
        add(self.memory, info[n : 2 * n])

    def observe(self) -> None:
        n, out = len(self.memory), self.observations[self.row]
        advice = assign(self.infos[self.row, :n], self.shown(0))
        self.put_gaps_and_time(self.memory)
        mean = mean_present(advice)
        for i in range(n):
            out[n + 1 + i] = mean if math.isnan(advice[i]) else advice[i]


def _score(loss: Any, encoding: Any, n: int) -> None:
    info = encoding.infos[encoding.row]
    loss.score_each(info[n : 2 * n], encoding.shown(1), info[2 * n])


class ExpertsNatureEncoding(GapsEncoding):
    """Nature moves twice a round. It is shown its advice and the prediction, and reads the totals."""

    @classmethod
    def observation_parts(cls, game: Any, side: str) -> Parts:
        return [*super().observation_parts(game, side), (game.n + 2, 0.0, 1.0)]

    @classmethod
    def info_parts(cls, game: Any, side: str) -> list[tuple[str, type | int]]:
        return [("prediction", float)]

    def observe(self) -> None:
        n, out, prediction = len(self.memory), self.observations[self.row], self.shown(1)[0]
        has_advised = 1.0 if self.moves_made == 1 else 0.0
        self.put_gaps_and_time(self.shown(2))
        # Where moves are simultaneous, it has not been shown its own advice again.
        advice = self.seat.step(0).move(0).values
        for i in range(n):
            out[n + 1 + i] = (
                self.shown(0)[i] if math.isnan(advice[i]) else min(max(advice[i], 0.0), 1.0)
            ) * has_advised
        out[2 * n + 1], out[2 * n + 2] = prediction * has_advised, has_advised
        self.infos[self.row, 0] = prediction
