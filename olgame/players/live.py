"""A player in the user's own loop. The user takes the other seat, and the game's rules still apply."""

import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from olgame import native
from olgame.arrays import Vector
from olgame.errors import BadInput, IllegalMove, NotPlaying
from olgame.games import Game, Summary
from olgame.games.fouls import ROUNDING
from olgame.games.seat import Seat
from olgame.players.base import Player
from olgame.players.randomness import note_started, within_match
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
        if row is not _NO_MOVE:
            self._by_the_rules(self._caller.deliver, row)
        if number is not _NO_MOVE:
            self._by_the_rules(self._caller.deliver_number, number)
        self._table.play(self._board.t + 1)

    def _by_the_rules(self, step: Callable[..., None], *arguments: Any) -> None:
        try:
            step(*arguments)
        except Exception as error:
            raise self._board.blame(error) from error.__cause__

    def _out_of_turn(self, fault: str, order: str) -> IllegalMove:
        return IllegalMove(f"the caller {fault} in round {self._board.t + 1}; {order}")


class LiveLearner(Live):
    """It may be asked for its move any number of times. An update that follows no question asks one itself.

    That would charge feedback which comes late to a move that the caller never saw, so it is refused once the
    caller has taken more moves than it has given updates.
    """

    _order = "call act() and then update() for one round, before act() for the next"
    _asked = False  # in this round
    _unanswered = 0

    def _note_question(self) -> None:
        self._asked = True
        self._unanswered += 1

    def _check_update(self) -> None:
        if self._board.t >= self._board.horizon:
            raise NotPlaying(
                f"update() was called after the last round of {self._table.game!r}; "
                "call start() again, with a horizon that covers every round"
            )
        if self._unanswered and not self._asked:
            raise self._out_of_turn("gave an update for a move of an earlier round", self._order)

    def _note_update(self) -> None:
        self._unanswered -= self._asked
        self._asked = False


class LiveHedgeLearner(LiveLearner):
    def act(self) -> Vector:
        weights = self._weights()
        self._note_question()
        return weights.copy()

    def update(self, losses: Any) -> None:
        self._update(losses)

    def _weights(self) -> Vector:
        if self._board.turn == 0:
            self._move()
        return self._board.learner.move

    def _update(self, row: Any) -> None:
        self._check_update()
        self._weights()
        self._move(row)
        self._note_update()


class LiveLinearLearner(LiveHedgeLearner):
    def update(self, x: Any, y: float) -> None:  # type: ignore[override]
        self._by_the_rules(self._caller.deliver_number, y)
        self._by_the_rules(self._caller.check_label)  # a bad label is named first, whenever it comes
        self._update(x)


class LiveBanditLearner(LiveHedgeLearner):
    """The caller draws the action from the weights."""

    def update(self, action: int, loss: float) -> None:  # type: ignore[override]
        self._check_update()
        board: Any = self._board
        weights, fault = self._weights(), None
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
        self._update(losses)

    def summary(self) -> Summary:
        """The match so far. The other actions' losses were never given, so its `regret` is NaN."""
        board, n = self._board, len(self._board.totals)
        return Summary(n, board.t, board.loss, np.nan, np.full(n, np.nan))


class LiveExpertsLearner(LiveLearner):
    """A Hedge learner keeps `act()` and `update(losses)` here, beside `predict` and `update`.

    What it paid in a round without an outcome is unknown, so the summary's loss and regret are then NaN.
    """

    _order = "call predict(advice) and then update(advice, outcome) for one round, before predicting the next"
    _advice: Any = None  # behind this round's last prediction

    def predict(self, advice: Any) -> float:
        self._predict(advice)
        self._note_question()
        self._advice = np.array(advice, dtype=float)
        return self._board.learner.answer

    def act(self) -> Vector:
        self._check_weighs()
        if self._board.turn == 0:
            self._by_the_rules(self._board.weigh)  # type: ignore[attr-defined]
        if self._advice is None:
            self._note_question()
        return self._board.learner.move.copy()

    def update(self, advice: Any, outcome: float | None = None) -> None:
        self._check_update()
        board: Any = self._board
        if outcome is None:
            self._check_weighs()
            if not self._asked:
                self._by_the_rules(board.weigh)
            self._by_the_rules(board.settle_on, advice)
        else:
            if self._advice is not None and not _same_advice(advice, self._advice, board.learner.answer):
                raise self._out_of_turn("gave an update for other advice than it last predicted", self._order)
            if board.turn == 0:
                self._predict(advice if self._advice is None else self._advice)
            self._move(number=outcome)
        self._advice = None
        self._note_update()

    def _predict(self, advice: Any) -> None:
        self._board.turn = 0
        self._move(advice)

    def _check_weighs(self) -> None:
        if not self._board.learner.weighs:
            raise BadInput("this learner has no weights: call predict(advice) and update(advice, outcome)")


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
    _order = "call advise() and then respond(advice, prediction) with that advice, once in each round"

    def advise(self) -> Vector:
        if self._board.turn == 0:
            self._move()
        board: Any = self._board
        return np.where(board.absent * board.absences, np.nan, board.nature.move)

    def respond(self, advice: Any, prediction: float) -> float:
        if self._board.turn == 0:
            raise self._out_of_turn("asked for an outcome before the advice", self._order)
        if not _same_advice(advice, self.advise(), prediction):
            raise self._out_of_turn("asked for the outcome of other advice than was given", self._order)
        self._move(number=prediction)
        return self._board.nature.answer


def _same_advice(passed: Any, given: Vector, prediction: Any) -> bool:
    """An absent expert may have been filled in as the rules do: by the others' mean, or by the prediction."""
    count, row = native.take(passed, np.empty(len(given)))
    if count != len(given):
        return False
    same = abs(row - given) <= ROUNDING
    if same.all():
        return True
    fills = [np.nanmean(given), native.number(prediction)]
    filled = np.isclose(row[:, None], np.array([*fills, np.nan], float), 0, ROUNDING, equal_nan=True)
    return bool((same | (np.isnan(given) & filled.any(axis=1))).all())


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
    note_started(table.board)
    return _LIVE[game.kind][not learns](table, seed, within_match(repeat))
