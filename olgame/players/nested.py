"""What a player sees of a player that it holds as a parameter.

The held player is reset before its holder, and draws from the holder's generator. The methods here are
compiled for a compiled holder, and run as they stand for a plain one.
"""

import math
from typing import Any

from olgame.arrays import Vector
from olgame.errors import BadInput
from olgame.games import fouls
from olgame.games.seat import CLEAR, EXTRA, MOVE, REPLY, RESET, Seat
from olgame.native import Record, exported
from olgame.numerics import assign, differences


class Held(Record):
    seat: Seat
    starter: Seat  # the same seat, unless the player has a `prepare`

    def __getattr__(self, name: str) -> Any:
        """In Python, the rest of the player is there too: its parameters, its state and its theorems."""
        if name.startswith("__") or "occupant" not in vars(self):
            raise AttributeError(name)
        self.occupant.follow_horizon()
        running = self.occupant.running
        replaced = name in self._given.parameters() and not hasattr(running, name)  # as by `for_game`
        return getattr(self._given if replaced else running, name)

    def __repr__(self) -> str:
        return repr(self._given)

    def start(self, game: Any, seed: int = 0) -> Any:
        """A fresh copy of the player, apart from the one that is held."""
        return self._given.start(game, seed)

    @exported()
    def restart(self, horizon: int) -> None:
        """Start the player afresh, tuned for this many rounds."""
        if horizon < 1:
            raise ValueError("restart needs a horizon of at least 1")
        self.starter.set_horizon(horizon)
        self.starter.tell_family(CLEAR)
        self.starter.tell_family(RESET)
        self.seat.waiting = True


class HeldLearner(Held):
    """A learner may count on moving before each update, so it is asked if its holder has not done so."""

    def _ask(self) -> None:
        self.seat.call(MOVE)
        self.seat.asked = True

    def _ask_once(self) -> None:
        if not self.seat.asked:
            self.seat.call(MOVE)
        self.seat.asked = False


class HeldHedge(HeldLearner):
    def act(self) -> Vector:
        self._ask()
        return self.seat.move.copy()

    def act_into(self, out: Vector) -> Vector:
        """`act`, checked as the rules would, and written to the holder's own vector."""
        self._ask()
        self.seat.check_weights()
        return assign(out, self.seat.move, 1 / self.seat.mass)

    def act_without(self, absent: Vector) -> Vector:
        """After `act`: its weights when the experts marked 1 have no forecast."""
        if not self.seat.asked:
            self._ask()
        self.seat.leave_out(absent)
        return self.seat.move.copy()

    def update(self, losses: Vector) -> None:
        self._ask_once()
        self.seat.show(losses)
        self.seat.reply()


class HeldBandit(HeldLearner):
    def act(self) -> Vector:
        self._ask()
        return self.seat.move.copy()

    def update(self, action: int, loss: float) -> None:
        if not 0 <= action < len(self.seat.move) or action != int(action):
            raise ValueError("a held learner's update needs an action from 0 to n - 1")
        self._ask_once()
        self.seat.answer, self.seat.given = action, loss
        self.seat.reply()


class HeldExperts(HeldLearner):
    def predict(self, advice: Vector) -> float:
        self.seat.show(advice)
        self._ask()
        self.seat.unanswered += 1
        return self.seat.answer

    def update(self, advice: Vector, outcome: float) -> None:
        seat = self.seat
        if seat.unanswered > 1:  # the feedback may be late, and so not for the last prediction
            assign(seat.move, seat.shown)
            seat.show(advice)
            seat.asked = seat.asked and differences(seat.move, seat.shown) == 0
        else:
            seat.show(advice)
        seat.unanswered = max(seat.unanswered - 1, 0)
        self._ask_once()
        seat.given = outcome
        seat.reply()


class HeldLinear(HeldLearner):
    def act(self) -> Vector:
        self._ask()
        return self.seat.move.copy()

    def update(self, x: Vector, y: float) -> None:
        self._ask_once()
        self.seat.show(x)
        self.seat.given = y
        self.seat.reply()


class HeldAdversary(Held):
    """Its moves are checked as the rules would, and the board keeps its `t` and its `totals`."""

    def _respond(self, shown: Any) -> None:
        self.seat.waiting = False
        self.seat.show(shown)
        self.seat.call(REPLY)


class HeldHedgeAdversary(HeldAdversary):
    def respond(self, weights: Vector) -> Vector:
        self._respond(weights)
        self.seat.check_move(fouls.LOSS, 0.0, 1.0)
        return self.seat.move.copy()


class HeldExpertsAdversary(HeldAdversary):
    def advise(self) -> Vector:
        seat = self.seat
        seat.waiting, seat.asked = False, True
        seat.call(MOVE)
        advice = seat.move.copy()
        for i in range(len(advice)):
            if seat.abstains and math.isnan(advice[i]):
                seat.move[i], seat.measured = 0.0, False
        seat.check_move(fouls.ADVICE, 0.0, 1.0)
        for i in range(len(advice)):
            advice[i] = fouls.clipped(advice[i])
        return advice

    def respond(self, advice: Vector, prediction: float) -> float:
        if not self.seat.asked:
            self.seat.refuse(fouls.UNADVISED, 0, 0.0)
        self.seat.asked, self.seat.given = False, prediction
        self._respond(advice)
        self.seat.check_answer(fouls.OUTCOME)
        return self.seat.answer


class HeldLinearAdversary(HeldAdversary):
    def respond(self, w: Vector) -> tuple[Vector, float]:
        self._respond(w)
        self.seat.check_move(fouls.COORDINATE, -fouls.MAX_COORDINATE, fouls.MAX_COORDINATE)
        self.seat.check_label()
        return self.seat.move.copy(), self.seat.answer

    def separator(self) -> Vector | None:
        self.seat.answer = 0.0
        self.seat.call(EXTRA)
        self.seat.measured = False
        return self.seat.move.copy() if self.seat.answer else None


class Unseated:
    """An adversary that cannot play in its holder's match. Python can still read it, and `start` it."""

    def __init__(self, given: Any, refusal: str) -> None:
        self._given, self._refusal = given, refusal

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in ("advise", "respond", "separator", "restart", "reset"):
            raise BadInput(
                f"{self._refusal}. Call its start(game) in reset(), and play the copy that it returns"
            )
        return getattr(self._given, name)

    def __repr__(self) -> str:
        return repr(self._given)
