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
from olgame.players.comparison import require_same_play
from olgame.players.entries import PROTOCOLS, Protocol, Serve
from olgame.players.layout import build_record
from olgame.players.oblivious import is_oblivious
from olgame.players.parameters import cached, hint_of
from olgame.players.preparation import Preparation
from olgame.players.randomness import Randomness
from olgame.players.signatures import check_hooks, check_method

_HELD: dict[type[Player], type[nested.Held]] = {
    roles.HedgeLearner: nested.HeldHedge,
    roles.ExpertsLearner: nested.HeldExperts,
    roles.LinearLearner: nested.HeldLinear,
    roles.BanditLearner: nested.HeldBandit,
    roles.HedgeAdversary: nested.HeldHedgeAdversary,
    roles.ExpertsAdversary: nested.HeldExpertsAdversary,
    roles.LinearAdversary: nested.HeldLinearAdversary,
}


def cast_for(game: Game, player: Any, side: type[Player]) -> Player:
    """The player that takes `player`'s place in this game, or an error that says why there is none."""
    wanted = "a learner" if issubclass(side, roles.Learner) else "an adversary"
    if isinstance(player, nested.Held | nested.Unseated):
        player = player._given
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
    surroundings: native.Surroundings | None = None  # of a user's compiled class

    def __init__(
        self,
        game: Game,
        player: Player,
        name: str,
        rng: np.random.Generator | None = None,
        serve: Serve | None = None,
        against: Player | None = None,
        holder: "Occupant | None" = None,
    ) -> None:
        """`player` must come from `cast_for`. `serve` takes the place of its role's entry.

        An adversary is told the learner that it plays `against`, and the adversary that is its `holder`.
        """
        self.player, self.against, self.holder = player, against, holder
        self.family: list[Occupant] = []
        self.prepares = overrides(type(player), roles.Adversary, "prepare")
        self.seat = self.starter = seat = Seat(name, game.width, rng)
        seat.game, seat.holder = game, holder.seat if holder else None
        self.facts = seat.facts = game.facts()

        protocol = protocol_of(type(player))
        seat.has_extra = _has_hook(type(player), protocol)
        seat.weighs = isinstance(player, roles.HedgeLearner)
        self.serve = serve or (seat.has_extra and protocol.serve_with_hook) or protocol.serve

        self.held = {k: _hold(self, k, v) for k, v in player.parameters().items() if _has_side(v)}
        self._seated = {key: held for key, held in self.held.items() if isinstance(held, nested.Held)}
        seat.starters = [*(inner for held in self._seated.values() for inner in held.starter.starters), seat]
        seat.holds_adversary = any(held.seat.holder for held in self._seated.values())
        self.list_family()
        self._take_after_held()

        self._copy_player()
        if not is_compiled(player) or self.prepares:
            seat.randomness = Randomness.of(player, self.running, seat)
        if is_compiled(player):
            supplied = {"t": 0, "game": self.facts, "rng": seat.rng, "totals": seat.totals}
            seat.player = self.running._record = build_record(self.running, supplied, self.serve)  # type: ignore[assignment]
            seat.entry = native.Entry(self.serve, _title(type(player)), seat.player, Seat)
            seat.compiled_by = "olgame" if native.is_own(type(player)) else "user"
            if seat.compiled_by == "user":
                self.surroundings = native.Surroundings(type(player), self.serve, vars(player))
                if serve is None and not self.prepares:
                    require_same_play(self, {})
        else:
            seat.call_back(self._serve_plain)

    @property
    def is_compiled(self) -> bool:
        """Whether it and every player that it holds are compiled."""
        return all(is_compiled(occupant.player) for occupant in self.family)

    def list_family(self) -> None:
        """List the players that it holds now, innermost first, and then itself."""
        held = self._seated.values()
        self.family = [*(inner for one in held for inner in one.occupant.family), self]
        self.seat.family = [*(inner for one in held for inner in one.starter.family), self.seat]
        if self.starter is not self.seat:  # those that it stands in for stay, since they may have drawn
            former = [seat for seat in self.starter.family[:-1] if seat not in self.seat.family]
            self.starter.family = [*former, *self.seat.family, self.starter]
        if self.holder and self.holder.family:
            self.holder.list_family()

    def review(self) -> None:
        """Once a held adversary's stand-in is known, bring what depends on it up to date."""
        # One that could react earlier in the match has not been oblivious.
        could_react = not (self.holder or self.seat.oblivious or self.seat.player.t == 0)
        self._take_after_held()
        self.starter.oblivious = self.seat.oblivious and not could_react
        if self.holder:
            self.holder.review()

    def _take_after_held(self) -> None:
        adversaries = {key: held for key, held in self._seated.items() if held.seat.holder}
        trusted = [key for key, held in adversaries.items() if held.starter.oblivious]
        self.seat.oblivious = is_oblivious(self.player, trusted)
        absences = bool(getattr(type(self.player), "absences", False))
        self.seat.abstains = absences or any(held.seat.abstains for held in adversaries.values())

    def replaced_by(self, stand_in: Any) -> "Occupant":
        """The adversary that `prepare` returned, in a seat of its own."""
        seat, actor = self.seat, cast_for(self.seat.game, stand_in, roles.Adversary)
        rng = seat.rng if self.holder else None
        return Occupant(seat.game, actor, seat.name, rng, against=self.against, holder=self.holder)

    def _copy_player(self) -> None:
        memo = {id(getattr(self.player, key)): held for key, held in self.held.items()}  # they need no copy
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
        own = vars(self.running)
        prepared = {name: own.pop(name) for name in state_names(type(self.player)) if name in own}
        for name, value in prepared.items():
            try:
                setattr(record, name, value)
            except TypeError as error:
                raise BadInput(f"prepare() set {name} to a value of another type: {error}") from None
        if self.surroundings and stand_in in (None, self.running):
            require_same_play(self, prepared)
        return stand_in


def _has_side(value: Any) -> bool:
    return isinstance(value, roles.Learner | roles.Adversary)


def _hold(holder: Occupant, key: str, player: Player) -> nested.Held | nested.Unseated:
    role, game = hint_of(type(holder.player), key).type, holder.seat.game
    role = role if isinstance(role, type) and issubclass(role, Player) else Player
    name = f"{player.label} in {holder.seat.name}"
    if isinstance(player, roles.Learner) and not issubclass(role, roles.Adversary):
        if isinstance(player, roles.HedgeLearner) and not isinstance(game, HedgeGame):
            game = HedgeGame(game.width, game.horizon)  # its losses are whatever its holder passes on
        elif isinstance(player, roles.BanditLearner):
            game = BanditGame(game.width, game.horizon)
        occupant = Occupant(game, cast_for(game, player, roles.Learner), name, holder.seat.rng)
    elif why := _why_unseated(holder, player, role):
        refusal = f"{holder.seat.name} cannot hold the adversary {player.label} as its {key}: {why}"
        if is_compiled(holder.player):
            raise BadInput(refusal)
        return nested.Unseated(player, refusal)
    else:
        actor = cast_for(game, player, roles.Adversary)
        occupant = Occupant(game, actor, name, holder.seat.rng, against=holder.against, holder=holder)
    kind = _HELD[protocol_of(type(occupant.player)).role]
    held = kind(seat=occupant.seat, starter=occupant.seat, occupant=occupant, _given=player)
    if occupant.prepares:
        held.starter = Preparation(held).seat
    return held


def _why_unseated(holder: Occupant, adversary: Player, role: type[Player]) -> str | None:
    own_role = protocol_of(type(holder.player)).role
    if not issubclass(own_role, roles.Adversary):
        return "only an adversary can"
    if not isinstance(holder.seat.game, adversary.games) or (role.moves and role.moves != own_role.moves):
        return f"it is not a {own_role.__name__}"
    return None
