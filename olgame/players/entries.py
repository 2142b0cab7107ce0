"""How a seat's requests become calls to a player's methods.

Each function is compiled for a compiled player, and run as it stands for a plain one.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from olgame import native
from olgame.games import fouls
from olgame.games.seat import CLEAR, EXTRA, MOVE, REPLY, RESET, Seat
from olgame.native import lend
from olgame.players import roles
from olgame.players.base import Player

Serve = Callable[[Any, Seat, int], None]


def set_up(player: Any, operation: int) -> None:
    if operation == CLEAR:
        native.clear(player)
    elif operation == RESET:
        player.reset()


def hedge_learner(player: Any, seat: Seat, operation: int) -> None:
    if operation == MOVE:
        seat.deliver(player.act())
    elif operation == REPLY:
        player.update(lend(seat.shown))
    else:
        set_up(player, operation)


def hedge_learner_with_absences(player: Any, seat: Seat, operation: int) -> None:
    if operation == EXTRA:
        seat.deliver(player.act_without(lend(seat.shown)))
    else:
        hedge_learner(player, seat, operation)


def experts_learner(player: Any, seat: Seat, operation: int) -> None:
    if operation == MOVE:
        seat.deliver_number(player.predict(lend(seat.shown)))
    elif operation == REPLY:
        player.update(lend(seat.shown), seat.given)
    else:
        set_up(player, operation)


def experts_learner_with_weights(player: Any, seat: Seat, operation: int) -> None:
    if operation == EXTRA:
        seat.deliver(player.weights_used())
    else:
        experts_learner(player, seat, operation)


def linear_learner(player: Any, seat: Seat, operation: int) -> None:
    if operation == MOVE:
        seat.deliver(player.act())
    elif operation == REPLY:
        player.update(lend(seat.shown), seat.given)
    else:
        set_up(player, operation)


def bandit_learner(player: Any, seat: Seat, operation: int) -> None:
    if operation == MOVE:
        seat.deliver(player.act())
    elif operation == REPLY:
        player.update(int(seat.answer), seat.given)
    else:
        set_up(player, operation)


def hedge_adversary(player: Any, seat: Seat, operation: int) -> None:
    if operation == REPLY:
        seat.deliver(player.respond(lend(seat.shown)))
    else:
        set_up(player, operation)


def experts_adversary(player: Any, seat: Seat, operation: int) -> None:
    if operation == MOVE:
        seat.deliver(player.advise())
    elif operation == REPLY:
        seat.deliver_number(player.respond(lend(seat.shown), seat.given))
    else:
        set_up(player, operation)


def linear_adversary(player: Any, seat: Seat, operation: int) -> None:
    if operation == REPLY:
        move = player.respond(lend(seat.shown))
        is_pair, x, y = native.pair(move)
        if not is_pair:
            native.remember(seat, move)
            seat.refuse(fouls.PAIR, 0, 0)
        seat.deliver(x)
        seat.deliver_number(y)
    elif operation == EXTRA:
        separator = player.separator()
        if separator is not None:
            seat.deliver(separator)
            seat.answer = 1.0
    else:
        set_up(player, operation)


class Protocol(NamedTuple):
    role: type[Player]
    serve: Serve
    hook: str | None = None  # the optional method that EXTRA calls
    serve_with_hook: Serve | None = None  # where compiling the hook for everyone would be a waste


PROTOCOLS = (
    Protocol(roles.HedgeLearner, hedge_learner, "act_without", hedge_learner_with_absences),
    Protocol(roles.ExpertsLearner, experts_learner, "weights_used", experts_learner_with_weights),
    Protocol(roles.LinearLearner, linear_learner),
    Protocol(roles.BanditLearner, bandit_learner),
    Protocol(roles.HedgeAdversary, hedge_adversary),
    Protocol(roles.ExpertsAdversary, experts_adversary),
    Protocol(roles.LinearAdversary, linear_adversary, "separator"),
)
