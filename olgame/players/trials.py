"""A trial: calls with generic inputs, made to a copy of a player that no match sees."""

import copy
import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from olgame import native
from olgame.arrays import Vector
from olgame.games import Game
from olgame.games.seat import CLEAR, EXTRA, MOVE, REPLY, RESET, Seat
from olgame.players import roles
from olgame.players.base import state_names
from olgame.players.entries import PROTOCOLS
from olgame.players.nested import Held

Outcome = dict[str, Any]  # all that a call did, by the words that name it in a message
MOVED, ANSWERED, DRAWN = "its move", "the number that it plays", "the state of self.rng"


class Call(NamedTuple):
    method: str
    operation: int
    t: int
    shown: Vector
    given: float
    action: int
    totals: Vector
    held_move: Vector  # what each player that it holds plays


def calls(cls: type, hook: bool, width: int, rounds: int) -> Iterator[Call]:
    """The calls of a match, in order. No input depends on a move, and no two numbers tie."""
    protocol = next(p for p in PROTOCOLS if issubclass(cls, p.role))
    *opening, reply = protocol.role.moves
    linear = protocol.role in (roles.LinearLearner, roles.LinearAdversary)
    rng, totals = np.random.default_rng(0), np.zeros(width)
    for t in range(rounds):
        shown, held_move = rng.normal(size=width) if linear else rng.random(width), rng.random(width)
        if protocol.role is roles.HedgeAdversary:
            shown /= shown.sum()
        given, action = rng.random(), int(rng.integers(width))
        given = (1.0 if given < 0.5 else -1.0) if linear else given
        call = Call("reset", RESET, t, shown, given, action, totals, held_move / held_move.sum())
        if t == 0:
            yield call
        yield from (call._replace(method=name, operation=MOVE) for name in opening)
        if hook and protocol.hook and (t == 0 or not linear):
            absent = 1.0 * (np.arange(width) == action) * (width > 1)
            shown = absent if protocol.role is roles.HedgeLearner else shown
            yield call._replace(method=protocol.hook, operation=EXTRA, shown=shown)
        yield call._replace(method=reply, operation=REPLY)
        totals = totals + rng.random(width)


class Trial:
    """The player of an occupant, in a seat of its own. Those that it holds are replaced by fixed moves."""

    def __init__(self, occupant: Any, game: Game) -> None:
        self.occupant, self.names = occupant, state_names(type(occupant.player))
        self.seat = seat = Seat(occupant.seat.name, game.width)
        seat.rng.bit_generator.state = np.random.SFC64(0).state
        seat.game = game
        self.passed_on: list[list[float]] = []
        self.held = {key: self._stand_in(key, type(held)) for key, held in occupant.held.items()}

    def _stand_in(self, key: str, kind: type[Held]) -> Held:
        seat = Seat(key, len(self.seat.move))
        seat.call_back(functools.partial(self._serve_held, seat))
        return kind(seat=seat, starter=seat)

    def _serve_held(self, seat: Seat, operation: int) -> None:
        self.passed_on.append([operation, *seat.shown, seat.given, seat.answer])
        seat.move[:], seat.answer = self.call.held_move, self.call.given

    def make(self, call: Call) -> None:
        seat = self.seat
        self.call, self.passed_on = call, []
        seat.shown[:], seat.totals[:], seat.move[:] = call.shown, call.totals, 0.0
        seat.given, seat.answer, seat.player.t = call.given, call.action, call.t
        self.serve(call.operation)

    def outcome(self) -> Outcome:
        seat = self.seat
        outcome: Outcome = {MOVED: seat.move.copy(), ANSWERED: seat.answer}
        outcome["what it passes to the players that it holds"] = np.array(self.passed_on)
        outcome |= {f"self.{name}": self.read(name) for name in self.names}
        return outcome | {DRAWN: seat.rng.bit_generator.state}

    def serve(self, operation: int) -> None:
        raise NotImplementedError

    def read(self, name: str) -> Any:
        raise NotImplementedError


class CompiledTrial(Trial):
    def __init__(self, occupant: Any, game: Game, prepared: dict[str, Any]) -> None:
        super().__init__(occupant, game)
        seat, real = self.seat, occupant.seat.player
        seat.entry, seat.player = occupant.seat.entry, type(real)()
        own = {"game": game.facts(), "rng": seat.rng, "totals": seat.totals} | self.held
        for name, field in real.layout.items():
            if not field.writable:
                setattr(seat.player, name, own[name] if name in own else getattr(real, name))
        seat.call(CLEAR)
        native.Record.__init__(seat.player, **prepared)

    def serve(self, operation: int) -> None:
        self.seat.call(operation)

    def read(self, name: str) -> Any:
        return getattr(self.seat.player, name)


class PlainTrial(Trial):
    def __init__(self, occupant: Any, game: Game, prepared: dict[str, Any]) -> None:
        super().__init__(occupant, game)
        held = {id(getattr(occupant.player, key)): None for key in self.held}
        self.player = copy.deepcopy(occupant.player, held)
        vars(self.player).update(self.held | copy.deepcopy(prepared), _seat=self.seat)

    def serve(self, operation: int) -> None:
        with native.as_plain():
            self.occupant.serve(self.player, self.seat, operation)

    def read(self, name: str) -> Any:
        """The state itself, not a copy."""
        value = getattr(self.player, name, None)
        return value.astype(np.int64) if isinstance(value, np.uint64) else value  # as an `int` field holds it

    def follow(self, outcome: Outcome) -> None:
        """Take on the compiled player's state, so that rounding never adds up. Views stay views."""
        self.seat.rng.bit_generator.state = outcome[DRAWN]
        for name in self.names:
            mine, theirs = self.read(name), outcome[f"self.{name}"]
            if isinstance(mine, np.ndarray) and theirs is not None and mine.shape == np.shape(theirs):
                mine[...] = theirs
            elif isinstance(mine, np.floating) and theirs is not None:
                setattr(self.player, name, type(mine)(theirs))
            elif theirs is None or np.ndim(theirs) or not np.array_equal(mine, theirs):
                setattr(self.player, name, copy.copy(theirs))

    def nudge(self, call: Call, rng: np.random.Generator) -> Call:
        """Move the floats of its state, its parameters and the call by a little more than rounding would."""

        def nudged(value: Any) -> Any:
            noise = 1e-10 * rng.uniform(-1, 1, np.shape(value))
            return (
                type(value)(value + noise * value)
                if np.isscalar(value)
                else value + noise * (abs(value) + 1e-5)
            )

        for name, value in vars(self.player).items():
            if isinstance(value, np.ndarray) and value.dtype == float and name in self.names:
                value[...] = nudged(value)
            elif isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype == float):
                vars(self.player)[name] = nudged(value)
        shown = call.shown if call.operation == EXTRA else nudged(call.shown)  # a mask is exact
        return call._replace(shown=shown, totals=nudged(call.totals), held_move=nudged(call.held_move))
