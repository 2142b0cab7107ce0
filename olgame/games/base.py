"""What every game has."""

import dataclasses
import numbers
from typing import Any, ClassVar, Self

import numpy as np

from olgame.errors import BadInput
from olgame.games.board import Board
from olgame.games.seat import Facts

MAX_WIDTH = 10**7
MAX_HORIZON = 10**12
MAX_SEED = 2**63 - 1


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    """`value` as an int. A float such as 1e6 counts, if it is whole."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or value % 1 != 0:
        raise BadInput(f"{name} must be a whole number, not {value!r}")
    if not least <= value <= most:  # type: ignore[operator]
        raise BadInput(f"{name} must lie between {least:,} and {most:,}, not {value!r}")
    return int(value)  # type: ignore[call-overload]


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise BadInput(f"{name} must be True or False, not {value!r}")
    return bool(value)


class Game:
    """A game is an immutable value: whose turn it is, which moves are legal, and who pays what."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    kind: ClassVar[str]
    board: ClassVar[type[Board]]
    horizon: int

    def __post_init__(self) -> None:
        for name, most in ("n", MAX_WIDTH), ("dim", MAX_WIDTH), ("horizon", MAX_HORIZON):
            if any(field.name == name for field in dataclasses.fields(self)):
                value = whole_number(f"{type(self).__name__}'s {name}", getattr(self, name), 1, most)
                object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        values = [(field, getattr(self, field.name)) for field in dataclasses.fields(self)]
        shown = [f"{field.name}={value!r}" for field, value in values if value != field.default]
        return f"{type(self).__name__}({', '.join(shown)})"

    @property
    def width(self) -> int:
        """The length of a move: the number of actions or experts, or the dimension."""
        raise NotImplementedError

    def with_horizon(self, horizon: int) -> Self:
        """The same game, over another number of rounds."""
        return dataclasses.replace(self, horizon=horizon)

    def facts(self) -> Facts:
        """What a compiled player sees as `self.game`."""
        return Facts(n=self.width, dim=self.width, horizon=self.horizon)
