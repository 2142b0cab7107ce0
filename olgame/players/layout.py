"""Lays a compiled player's fields out as a record."""

import functools
import inspect
from typing import Any

import numpy as np

from olgame import native
from olgame.errors import CompileError
from olgame.games.seat import Facts
from olgame.native import Field, kinds
from olgame.players.base import Player, state_names
from olgame.players.fields import FromSeat, State
from olgame.players.nested import Held
from olgame.players.parameters import Hint, cached, frozen, hint_of

_SUPPLIED = {
    "t": kinds.Number(int),  # first, where the seat expects its clock
    "game": kinds.Link(Facts),
    "rng": native.Stream.__metadata__[0],  # type: ignore[attr-defined]
    "totals": kinds.Array("float64", 1, mutable=False),
}


def build_record(player: Player, supplied: dict[str, Any], serve: Any) -> native.Record:
    """A record with the player's parameters, and with `supplied` values for what the match gives it."""
    cls = type(player)
    fixed = {name: kind for name, kind in _SUPPLIED.items() if isinstance(getattr(cls, name, None), FromSeat)}
    values = {name: supplied[name] for name in fixed}
    constants = {}
    parameters = player.parameters()
    for name, value in (parameters | _attributes(player)).items():
        kind, value = _parameter(hint_of(cls, name) if name in parameters else Hint(Any), value)
        if kind is None:
            constants[name] = value
        else:
            fixed[name], values[name] = kind, value
    layout = {name: Field(kind, 0, writable=False) for name, kind in fixed.items()} | _state(cls)
    record = native.record_class(cls, layout, constants, (serve,))()
    for name, value in values.items():
        setattr(record, name, value)
    return record


def _attributes(player: Player) -> dict[str, Any]:
    """What the class's own `__init__` set. Compiled code reads it as it does a parameter."""
    cls = type(player)
    for name in state_names(cls):
        if name in vars(player):
            raise CompileError(
                f"{cls.__name__} cannot be compiled: its state {name} is set before the match, which would "
                "lose it. Set it in reset(), or remove @compiled to run it as plain Python."
            )
    supplied = {"name", "_seat", "_record", *(n for n in _SUPPLIED if hasattr(cls, n))}
    return {name: value for name, value in vars(player).items() if name not in supplied}


def _parameter(hint: Hint, value: Any) -> tuple[kinds.Kind | None, Any]:
    """How to hold a parameter. What has no kind, such as text or a function, is compiled in as a constant."""
    kind: kinds.Kind
    if isinstance(value, Held):
        return kinds.Link(type(value)), value
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, list | tuple | np.ndarray) and (dtype := _dtype(value)):
        array = kinds.Array if isinstance(value, np.ndarray) else kinds.Listed
        value = frozen("a parameter", value, dtype)
        kind = array(dtype, value.ndim, mutable=False)
    elif type(value) in (bool, int, float):
        kind = kinds.Number(type(value))
    elif value is None and (declared := _declared(hint, functools.partial(kinds.Array, mutable=False))):
        return kinds.Maybe(declared), None
    else:
        return None, value
    return kinds.Maybe(kind) if hint.optional else kind, value


def _dtype(values: Any) -> str | None:
    try:
        return {"f": "float64", "i": "int64", "u": "int64", "b": "bool"}.get(np.asarray(values).dtype.kind)
    except ValueError:  # ragged
        return None


def _declared(hint: Hint, array: Any) -> kinds.Kind | None:
    if hint.shape is not None:
        return array(*hint.shape)
    return kinds.Number(hint.type) if hint.type in (bool, int, float) else None


@cached
def _state(cls: type[Player]) -> dict[str, Field]:
    fields = {}
    for name in state_names(cls):
        hint = hint_of(cls, name)
        kind = _declared(hint, functools.partial(kinds.OwnedArray, converts=hint.exact))
        if kind is None:
            declared = inspect.formatannotation(hint.type)
            raise CompileError(
                f"{cls.__name__} cannot be compiled: its state {name} is declared as {declared}.\n"
                "Compiled state is a float, int, bool, og.Vector, og.Matrix or og.Indices. Keep a history in "
                "an array of fixed size, or remove @compiled to run it as plain Python."
            )
        declaration = next(vars(base).get(name) for base in cls.__mro__ if name in vars(base))
        default = declaration.default if isinstance(declaration, State) else []
        initial = default[0] if default else None
        if initial is not None:
            if hint.shape is not None or (hint.type is not float and hint.type(initial) != initial):
                raise CompileError(
                    f"{cls.__name__} cannot be compiled: its state {name} starts at {initial!r}, which does "
                    "not fit its annotation. Change one of them."
                )
            initial = hint.type(initial)
        optional = hint.optional or default == [None]
        fields[name] = Field(kinds.Maybe(kind) if optional else kind, 0, initial=initial)
    return fields
