"""A player in the user's own loop. The user takes the other seat, and the game's rules still apply."""

import numbers
from typing import Any

import numpy as np

from olgame.arrays import Vector
from olgame.errors import BadInput, IllegalMove
from olgame.games import Game, Summary
from olgame.games.seat import Seat
from olgame.players.base import Player
from olgame.players.nested import HeldHedge
from olgame.players.roles import Learner
from olgame.players.table import Table, checked_seed

_NO_MOVE = object()  # not None, which a caller may pass, and the rules must then refuse


class Live:
    """A running player. Its parameters and state can be read as attributes."""

    def __init__(self, table: Table, seed: int, repeat: int) -> None:
        self._table, self._board = table, table.board
        table.start(seed, repeat)
        self._caller: Seat = table.board.learner if table.learner is None else table.board.nature
        self._caller.name, self._caller.abstains = "the caller", True

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        occupant: Any = self._table.learner or self._table.nature
        return getattr(occupant.running, name)

    def summary(self) -> Summary:
        """The match so far, with its `regret`."""
        return self._board.summary()

    def _move(self, row: Any = _NO_MOVE, number: Any = _NO_MOVE) -> None:
        """Make the caller's move, if it has one, and play on to its next."""
        try:
            if row is not _NO_MOVE:
                self._caller.deliver(row)
            if number is not _NO_MOVE:
                self._caller.deliver_number(number)
        except Exception as error:
            raise self._board.blame(error) from None
        self._table.play(self._board.t + 1)


class LiveHedgeLearner(Live):
    def act(self) -> Vector:
        if self._board.turn == 0:
            self._move()
        return self._board.learner.move.copy()

    def update(self, losses: Any) -> None:
        self.act()
        self._move(losses)


class LiveLinearLearner(LiveHedgeLearner):
    def update(self, x: Any, y: float) -> None:  # type: ignore[override]
        self.act()
        self._move(x, y)


class LiveBanditLearner(LiveHedgeLearner):
    """The caller draws the action from the weights."""

    def update(self, action: int, loss: float) -> None:  # type: ignore[override]
        board: Any = self._board
        if board.turn == 0:
            self._move()
        weights, fault = board.learner.move, None
        if not (isinstance(action, numbers.Real) and 0 <= float(action) < len(weights) and action % 1 == 0):
            fault = f"action {action!r}", f"an action is a whole number from 0 to {len(weights) - 1}"
        elif weights[int(action)] == 0:
            fault = f"action {action}", "its weight is 0, so it cannot have been drawn from act()"
        elif not isinstance(loss, numbers.Real | np.bool_):
            fault = f"loss {loss!r}", "a loss is one number in [0, 1]"
        if fault:
            raise IllegalMove(f"the caller played {fault[0]} in round {board.t + 1}; {fault[1]}")
        board.caller_draws, board.action = True, int(action)
        losses = np.zeros(len(weights))
        losses[board.action] = loss
        self._move(losses)

    def summary(self) -> Summary:
        """The match so far. The other actions' losses were never given, so its `regret` is NaN."""
        board, n = self._board, len(self._board.totals)
        return Summary(n, board.t, board.loss, np.nan, np.full(n, np.nan))


class LiveExpertsLearner(Live):
    """A Hedge learner keeps `act()` and `update(losses)` here, beside `predict` and `update`."""

    _advice: Any = None

    def predict(self, advice: Any) -> float:
        self._board.turn = 0
        self._move(advice)
        self._advice = np.array(advice, dtype=float)
        return self._board.learner.answer

    def act(self) -> Vector:
        return self._weigher().act()

    def update(self, advice: Any, outcome: float | None = None) -> None:
        if outcome is None:
            self._weigher().update(advice)
            return
        if self._board.turn == 0 or not np.array_equal(advice, self._advice, equal_nan=True):
            self.predict(advice)
        self._move(number=outcome)

    def _weigher(self) -> Any:
        if not self._board.learner.weighs:
            raise BadInput("this learner has no weights: call predict(advice) and update(advice, outcome)")
        if "_hedge" not in vars(self):
            self._hedge = HeldHedge(seat=self._board.learner)
        return self._hedge


class LiveHedgeAdversary(Live):
    def respond(self, weights: Any) -> Any:
        self._board.turn = 0
        self._move(weights)
        return self._board.nature.move.copy()


class LiveLinearAdversary(LiveHedgeAdversary):
    def respond(self, w: Any) -> tuple[Vector, float]:
        return super().respond(w), self._board.nature.answer

    def separator(self) -> Vector | None:
        return self.summary().separator


class LiveExpertsAdversary(Live):
    def advise(self) -> Vector:
        if self._board.turn == 0:
            self._move()
        board: Any = self._board
        return np.where(board.absent * board.absences, np.nan, board.nature.move)

    def respond(self, advice: Any, prediction: float) -> float:
        self.advise()
        self._move(number=prediction)
        return self._board.nature.answer


_LIVE = {
    "hedge": (LiveHedgeLearner, LiveHedgeAdversary),
    "bandit": (LiveBanditLearner, LiveHedgeAdversary),
    "experts": (LiveExpertsLearner, LiveExpertsAdversary),
    "linear": (LiveLinearLearner, LiveLinearAdversary),
}


def start(player: Player, game: Game, seed: int, repeat: int = 0, learns: bool | None = None) -> Live:
    """`learns` picks the seat of a player that can take either."""
    seed = checked_seed("seed", seed)
    learns = isinstance(player, Learner) if learns is None else learns
    table = Table(game, player, None) if learns else Table(game, None, player)  # type: ignore[arg-type]
    return _LIVE[game.kind][not learns](table, seed, repeat)
