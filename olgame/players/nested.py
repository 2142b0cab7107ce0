"""What a player sees of a learner that it holds as a parameter.

The held learner is reset before its holder, and draws from the holder's generator. The methods here are
compiled for a compiled holder, and run as they stand for a plain one.
"""

from typing import Any

from olgame.arrays import Vector
from olgame.games.seat import CLEAR, MOVE, RESET, Seat
from olgame.native import Record, exported
from olgame.numerics import assign


class Held(Record):
    seat: Seat

    def __getattr__(self, name: str) -> Any:
        """In Python, the rest of the learner is there too: its parameters, its state and its theorems."""
        if name.startswith("__") or "occupant" not in vars(self):
            raise AttributeError(name)
        self.occupant.follow_horizon()
        return getattr(self.occupant.running, name)

    def __repr__(self) -> str:
        return repr(self.occupant.player)

    def start(self, game: Any, seed: int = 0) -> Any:
        """A fresh copy of the learner, apart from the one that is held."""
        return self.occupant.player.start(game, seed)

    @exported()
    def restart(self, horizon: int) -> None:
        """Start the learner afresh, tuned for this many rounds."""
        if horizon < 1:
            raise ValueError("restart needs a horizon of at least 1")
        self.seat.set_horizon(horizon)
        self.seat.tell_family(CLEAR)
        self.seat.tell_family(RESET)


class HeldHedge(Held):
    def act(self) -> Vector:
        self.seat.call(MOVE)
        return self.seat.move.copy()

    def act_into(self, out: Vector) -> Vector:
        """`act`, checked as the rules would, and written to the holder's own vector."""
        self.seat.call(MOVE)
        self.seat.check_weights()
        return assign(out, self.seat.move, 1 / self.seat.mass)

    def act_without(self, absent: Vector) -> Vector:
        """After `act`: its weights when the experts marked 1 have no forecast."""
        self.seat.leave_out(absent)
        return self.seat.move.copy()

    def update(self, losses: Vector) -> None:
        self.seat.show(losses)
        self.seat.reply()


class HeldBandit(Held):
    def act(self) -> Vector:
        self.seat.call(MOVE)
        return self.seat.move.copy()

    def update(self, action: int, loss: float) -> None:
        if not 0 <= action < len(self.seat.move) or action != int(action):
            raise ValueError("a held learner's update needs an action from 0 to n - 1")
        self.seat.answer, self.seat.given = action, loss
        self.seat.reply()


class HeldExperts(Held):
    def predict(self, advice: Vector) -> float:
        self.seat.show(advice)
        self.seat.call(MOVE)
        return self.seat.answer

    def update(self, advice: Vector, outcome: float) -> None:
        self.seat.show(advice)
        self.seat.given = outcome
        self.seat.reply()


class HeldLinear(Held):
    def act(self) -> Vector:
        self.seat.call(MOVE)
        return self.seat.move.copy()

    def update(self, x: Vector, y: float) -> None:
        self.seat.show(x)
        self.seat.given = y
        self.seat.reply()
