"""Puts a player in a seat, as compiled code or as plain Python."""

import copy
import inspect
import operator
from typing import Any

import numpy as np

from olgame import native
from olgame.errors import BadInput, OlgameError
from olgame.games import BanditGame, Game, HedgeGame
from olgame.games.seat import CLEAR, RESET, Seat
from olgame.players import nested, roles
from olgame.players.base import Player, is_compiled, state_names
from olgame.players.entries import PROTOCOLS, Protocol, Serve
from olgame.players.layout import build_record
from olgame.players.oblivious import is_oblivious
from olgame.players.parameters import cached
from olgame.players.randomness import Randomness
from olgame.players.signatures import check_hooks, check_method

_HELD = {
    roles.HedgeLearner: nested.HeldHedge,
    roles.ExpertsLearner: nested.HeldExperts,
    roles.LinearLearner: nested.HeldLinear,
    roles.BanditLearner: nested.HeldBandit,
}


def cast_for(game: Game, player: Any, side: type[Player]) -> Player:
    """The player that takes `player`'s place in this game, or an error that says why there is none."""
    wanted = "a learner" if issubclass(side, roles.Learner) else "an adversary"
    if not isinstance(game, Game):
        raise BadInput(f"the game must be a game, such as HedgeGame(n=2, horizon=100), not {game!r}")
    if isinstance(player, type) and issubclass(player, Player):
        raise BadInput(f"{player.__name__} is a class; pass an instance, as in {player.__name__}()")
    if not isinstance(player, side):
        raise BadInput(f"{player!r} is not {wanted}")
    if not isinstance(game, player.games):
        games = " and ".join(cls.__name__ for cls in player.games)
        games = games or "no game: subclass a role, such as HedgeLearner"
        raise BadInput(f"{player.label} cannot play {game!r}; it plays {games}")
    check_hooks(type(player))
    actor = player.for_seat(game, side)
    if actor is not player:
        return cast_for(game, actor, side)
    protocol_of(type(player))
    return player


@cached
def protocol_of(cls: type[Player]) -> Protocol:
    """The class's role, once its methods are found to fit it."""
    protocol = next((p for p in PROTOCOLS if issubclass(cls, p.role)), None)
    if protocol is None:
        raise BadInput(f"{cls.__name__} needs a role: subclass one such as HedgeLearner or HedgeAdversary")
    for name, arguments in protocol.role.moves.items():
        needed = f"{cls.__name__} needs a method {name}({', '.join(['self', *arguments])})"
        if not overrides(cls, protocol.role, name):
            raise BadInput(needed)
        check_method(cls, name, arguments, needed)
    return protocol


def overrides(cls: type, role: type, name: str) -> bool:
    return getattr(cls, name, getattr(role, name)) is not getattr(role, name)


def _has_hook(cls: type[Player], protocol: Protocol) -> bool:
    if protocol.hook is None or not overrides(cls, protocol.role, protocol.hook):
        return False
    # An `act_without` speaks for the `act` beside it, not for one that a subclass wrote later.
    first = next(b for b in cls.__mro__ if vars(b).keys() & {protocol.hook, "act", "weights_at"})
    return protocol.hook in vars(first)


def _title(cls: type[Player]) -> str:
    """The name to compile a class under: its own, unless it is one of olgame's that users never meet."""
    listed = cls.__module__.startswith(("olgame.agents.", "olgame.adversaries.")) and cls.__name__[0] != "_"
    return cls.__name__ if listed or not native.is_own(cls) else native.HELPERS


class Occupant:
    """A seat and the player behind it. `running` is the private copy whose hooks run in Python."""

    running: Any

    def __init__(
        self,
        game: Game,
        player: Player,
        name: str,
        rng: np.random.Generator | None = None,
        serve: Serve | None = None,
    ) -> None:
        """`player` must come from `cast_for`. `serve` takes the place of its role's entry."""
        self.player = player
        self.seat = seat = Seat(name, game.width, rng)
        seat.game = game
        self.facts = seat.facts = game.facts()

        protocol = protocol_of(type(player))
        seat.has_extra = _has_hook(type(player), protocol)
        seat.weighs = isinstance(player, roles.HedgeLearner)
        seat.oblivious = is_oblivious(player)
        seat.abstains = bool(getattr(type(player), "absences", False))
        self.serve = serve or (seat.has_extra and protocol.serve_with_hook) or protocol.serve

        learners = {k: v for k, v in player.parameters().items() if isinstance(v, roles.Learner)}
        self.held = {key: _hold(game, learner, seat) for key, learner in learners.items()}
        inner = [member for held in self.held.values() for member in held.occupant.family]
        self.family: list[Occupant] = [*inner, self]
        seat.family = [occupant.seat for occupant in self.family]

        self._copy_player()
        if not is_compiled(player) or overrides(type(player), roles.Adversary, "prepare"):
            seat.randomness = Randomness.of(player, self.running, seat)
        if is_compiled(player):
            supplied = {"t": 0, "game": self.facts, "rng": seat.rng, "totals": seat.totals}
            seat.player = self.running._record = build_record(self.running, supplied, self.serve)  # type: ignore[assignment]
            seat.entry = native.Entry(self.serve, _title(type(player)), seat.player, Seat)
            seat.compiled_by = "olgame" if native.is_own(type(player)) else "user"
        else:
            seat.call_back(self._serve_plain)

    @property
    def is_compiled(self) -> bool:
        """Whether it and every learner that it holds are compiled."""
        return all(is_compiled(occupant.player) for occupant in self.family)

    def _copy_player(self) -> None:
        memo: dict[int, Any] = {}
        for key in self.held:  # they are replaced below, so need no copy
            memo[id(getattr(self.player, key))] = None
        try:
            self.running = copy.deepcopy(self.player, memo)
        except TypeError as error:
            raise BadInput(
                f"{self.seat.name} cannot be copied for a match ({error}); make that attribute in reset()"
            ) from None
        vars(self.running).update(self.held, _seat=self.seat)

    def _serve_plain(self, operation: int) -> None:
        randomness = self.seat.randomness
        if operation == CLEAR:
            self.follow_horizon()
            self._start_afresh()
        elif randomness is None:
            self.serve(self.running, self.seat, operation)
        else:
            randomness.call(self.serve, self.running, self.seat, operation)
            if operation == RESET:
                randomness.after_reset()

    def _start_afresh(self) -> None:
        self._copy_player()
        if self.seat.randomness:
            self.seat.randomness.begin(self.running)

    def follow_horizon(self) -> None:
        """A holder's `restart` changes the horizon in compiled code, where Python's game cannot be built."""
        if self.facts.horizon != self.seat.game.horizon:
            self.seat.game = self.seat.game.with_horizon(self.facts.horizon)

    def prepare(self, learner: Player | None) -> Any:
        """Call an adversary's `prepare`, and hand the state that it set to the compiled code."""
        record = self.seat.player
        if is_compiled(self.player):
            self._start_afresh()
            self.running._record = record
        call = self.seat.randomness.call if self.seat.randomness else operator.call
        try:
            stand_in = call(self.running.prepare, learner)
        except Exception as error:
            if not isinstance(error, OlgameError):
                error.add_note(f"raised by {self.seat.name} in prepare()")
            raise
        if not is_compiled(self.player):
            return stand_in
        for name, value in vars(self.running).items():
            old = vars(self.player).get(name, inspect.getattr_static(type(self.player), name, None))
            if isinstance(old, int | float) and old is not value and old != value:  # compiled code has `old`
                raise BadInput(f"{self.seat.name}: prepare() set {name}; declare it with og.state()")
        for name in state_names(type(self.player)):
            if name in vars(self.running):
                try:
                    setattr(record, name, vars(self.running).pop(name))
                except TypeError as error:
                    raise BadInput(f"prepare() set {name} to a value of another type: {error}") from None
        return stand_in


def _hold(game: Game, learner: roles.Learner, holder: Seat) -> nested.Held:
    if isinstance(learner, roles.HedgeLearner) and not isinstance(game, HedgeGame):
        game = HedgeGame(game.width, game.horizon)  # its losses are whatever its holder passes on
    elif isinstance(learner, roles.BanditLearner):
        game = BanditGame(game.width, game.horizon)
    actor = cast_for(game, learner, roles.Learner)
    occupant = Occupant(game, actor, f"{learner.label} in {holder.name}", holder.rng)
    kind = _HELD[protocol_of(type(actor)).role]  # type: ignore[index]
    return kind(seat=occupant.seat, occupant=occupant)
