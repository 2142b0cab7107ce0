"""Replays a sequence that compiled code can edit, with no return to Python for a compiled learner."""

from typing import Any

import numpy as np

from olgame import native
from olgame.arrays import Matrix, Vector
from olgame.games import Game
from olgame.games.board import Board
from olgame.games.seat import MOVE, REPLY, Clock, Seat
from olgame.native import Pointer, Record, exported
from olgame.players import Learner
from olgame.players.table import Table


class Script(Clock):
    """Nature's moves: a row a round (losses, advice or a point), and its outcome or label."""

    rows: Matrix
    numbers: Vector
    row_comes_at: int  # the request that the row answers


def _recite(script: Script, seat: Seat, operation: int) -> None:
    if operation == script.row_comes_at:
        seat.deliver(script.rows[script.t])
    if operation == REPLY:
        seat.answer = script.numbers[script.t]


class Rehearsal(Record):
    """One learner against `script`. A search subclasses it, and calls `regret` from its own compiled loop."""

    board: Board
    script: Script
    seed: int
    repeats: int  # to average over, for a learner that draws
    start_at: Pointer
    play_at: Pointer
    best_loss_at: Pointer

    def __init__(
        self, game: Game, learner: Learner, seed: int, repeats: int = 1, rounds: int | None = None
    ) -> None:
        """With `rounds`, the script is only the beginning of the game."""
        rounds = rounds or game.horizon
        self.table = Table(game, learner, None)
        super().__init__(board=self.table.board, seed=seed, repeats=repeats)
        self.script = Script(rows=np.zeros((rounds, game.width)), numbers=np.zeros(rounds))
        self.script.row_comes_at = MOVE if game.kind == "experts" else REPLY
        seat: Any = self.board.nature
        seat.name, seat.player = "the search", self.script
        seat.entry = native.Entry(_recite, "the search", self.script, Seat)
        native.point_at(self, type(self.board), "start", "play", "best_loss")

    @exported(nogil=True)
    def regret(self) -> float:
        """The mean regret on the script. From Python, pass an error through `board.blame`."""
        board, total = self.board, 0.0
        for repeat in range(self.repeats):
            native.call_at(self.start_at, (board, self.seed, repeat))
            native.call_at(self.play_at, (board, len(self.script.rows)))
            total += board.loss - native.float_at(self.best_loss_at, (board,))
        return total / self.repeats
