"""What every player has."""

import copy
import dataclasses
import typing
from collections.abc import Callable
from types import FunctionType
from typing import Any, ClassVar, Self, TypeVar, cast

import numpy as np

from olgame import native
from olgame.errors import BadInput
from olgame.games import Game
from olgame.players.fields import FromSeat, as_declared, declare_fields, has_default, state
from olgame.players.parameters import cached, convert, hint_of, show
from olgame.players.signatures import check_hooks

T = TypeVar("T", bound=Callable[..., Any])


@typing.dataclass_transform(field_specifiers=(state, dataclasses.field), eq_default=False)
@dataclasses.dataclass(eq=False, repr=False)
class Player:
    """A learner or an adversary. Annotated fields are its read-only parameters, unless marked `state()`.

    A match plays a private copy, which can read `self.game`, `self.rng` and `self.t` (the rounds finished).
    """

    name: str | None = dataclasses.field(default=None, kw_only=True)

    games: ClassVar[tuple[type[Game], ...]] = ()
    """The games that it can play."""
    moves: ClassVar[dict[str, tuple[str, ...]]] = {}
    """The methods that its role requires, with their arguments."""

    game: ClassVar[Any] = FromSeat(lambda seat: seat.game)
    rng: ClassVar[np.random.Generator] = cast(Any, FromSeat(lambda seat: seat.rng))
    t: ClassVar[int] = cast(Any, FromSeat(lambda seat: seat.player.t))

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        declare_fields(cls)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in parameter_names(type(self)):
            if name in self.__dict__:
                raise AttributeError(
                    f"{type(self).__name__}.{name} is a read-only parameter; "
                    "keep what changes in a field marked `= og.state()`"
                )
            value = convert(type(self), name, value)
        elif type(value) is np.ndarray:
            value = as_declared(type(self), name, value)
        self.__dict__[name] = value

    def __post_init__(self) -> None:
        for name, value in self.parameters().items():
            role = hint_of(type(self), name).type
            if isinstance(role, type) and issubclass(role, Player) and not _can_be(value, role):
                raise BadInput(f"{type(self).__name__}'s {name} must be a {role.__name__}, not {value!r}")
        check_hooks(type(self), ("validate",))
        self.validate()

    def __repr__(self) -> str:
        arguments = [*self._arguments(), *([f"name={self.name!r}"] if self.name else [])]
        return f"{type(self).__name__}({', '.join(arguments)})"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = object.__new__(type(self))
        for name, value in vars(self).items():
            shared = isinstance(value, np.ndarray) and not value.flags.writeable
            twin.__dict__[name] = value if shared else copy.deepcopy(value, memo)
        return twin

    def __setstate__(self, values: dict[str, Any]) -> None:
        self.__dict__.update(values)
        for name, value in self.parameters().items():
            if isinstance(value, np.ndarray) and hint_of(type(self), name).shape:
                value.flags.writeable = False  # pickling forgets it

    def _arguments(self) -> list[str]:
        fields = self.__dataclass_fields__
        shown = {name: show(value) for name, value in self.parameters().items()}
        return [f"{name}={text}" for name, text in shown.items() if text != _default_text(self, fields[name])]

    @property
    def label(self) -> str:
        """Its name in results: `name=` if given, else the class and the parameters that were set."""
        if self.name:
            return str(self.name)
        arguments = ", ".join(self._arguments())
        return f"{type(self).__name__}({arguments})" if arguments else type(self).__name__

    def parameters(self) -> dict[str, Any]:
        """Its parameters by name."""
        names = parameter_names(type(self))
        return {name: getattr(self, name) for name in names if name != "name" and hasattr(self, name)}

    def require(self, condition: Any, message: str) -> None:
        """Refuse the parameters or the game unless `condition` holds."""
        if not condition:
            raise BadInput(f"{self.label}: {message}")

    def validate(self) -> None:
        """Optional: check the parameters, with `self.require`. It runs when the player is built."""

    def for_game(self, game: Any) -> "Player":
        """Optional: refuse a game that does not fit, or return another player to play it instead."""
        return self

    def for_seat(self, game: Any, side: "type[Player]") -> "Player":
        """`for_game`, for a player that can be either a `Learner` or an `Adversary`."""
        return self.for_game(game)

    def reset(self) -> None:
        """Optional: set up the state. It runs before each match."""

    def start(self, game: Game, seed: int = 0) -> Any:
        """A fresh copy that plays `game` in your own loop, through the same methods as its class has."""
        from olgame.players.live import start

        return start(self, game, seed)


@cached
def parameter_names(cls: type[Player]) -> dict[str, None]:
    return {field.name: None for field in dataclasses.fields(cls) if field.init}


def _can_be(value: Any, role: type[Player]) -> bool:
    """An adversary such as `Replay` takes its role only once it knows the game."""
    if isinstance(value, role | None):
        return True
    side: Any = role.__base__
    is_adversary_role = role.__module__ == "olgame.players.roles" and "respond" in role.moves
    return is_adversary_role and isinstance(value, side) and set(role.games) <= set(value.games)


def state_names(cls: type[Player]) -> list[str]:
    return [field.name for field in dataclasses.fields(cls) if not field.init]


def _default_text(player: Player, field: dataclasses.Field[Any]) -> str | None:
    if not has_default(field):
        return None
    default = field.default_factory() if callable(field.default_factory) else field.default
    return show(convert(type(player), field.name, default))


def compiled(definition: T) -> T:
    """Run a player class, or a function such as a loss, as native code.

    It is compiled when it first plays, and kept on disk. A subclass is plain unless it is marked too.
    """
    if isinstance(definition, type) and issubclass(definition, Player):
        definition._compiled = True  # type: ignore[attr-defined]
        return definition
    if isinstance(definition, FunctionType):
        return cast(T, native.Function(definition))
    raise BadInput(f"@compiled goes on a learner class, an adversary class or a function, not {definition!r}")


def is_compiled(player: Player | type[Player]) -> bool:
    return "_compiled" in vars(player if isinstance(player, type) else type(player))
