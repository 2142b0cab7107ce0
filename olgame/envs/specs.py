"""An environment's `spec` as JSON, with the games, players and measures in it written out."""

import contextlib
import dataclasses
import enum
import functools
import pkgutil
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from olgame import native
from olgame.core.component import Component
from olgame.core.parameters import show
from olgame.errors import BadInput

_TAG = "__olgame__"  # marks a dictionary that stands for something else


class Spec(EnvSpec):
    """Gymnasium's own `to_json` takes only plain data. The environments read what this one writes."""

    @classmethod
    def like(cls, spec: EnvSpec) -> "Spec":
        twin = cls(spec.id)
        vars(twin).update(vars(spec))
        return twin

    def __eq__(self, other: object) -> bool:
        return isinstance(other, EnvSpec) and vars(self) == vars(other)

    def to_json(self) -> str:
        # Wrappers, and the arguments of other libraries' wrappers, never reach olgame to be read.
        kwargs = {key: value if key == "wrappers" else encoded(value) for key, value in self.kwargs.items()}
        wrappers = tuple(
            dataclasses.replace(one, kwargs=encoded(one.kwargs))
            if one.entry_point.startswith("olgame.")
            else one
            for one in self.additional_wrappers
        )
        return EnvSpec.to_json(dataclasses.replace(self, kwargs=kwargs, additional_wrappers=wrappers))


def encoded(value: Any) -> Any:
    """Plain data, from which `decoded` builds the same value."""
    if isinstance(value, enum.Enum) and type(value).__module__.startswith("gymnasium."):
        return value.value
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value) in (bool, int, float, str):
        return value
    if type(value) is list:
        return [encoded(item) for item in value]
    if type(value) is tuple:
        return {_TAG: "tuple", "items": encoded(list(value))}
    if type(value) is np.ndarray and value.dtype.kind in "biuf":
        return {_TAG: "array", "items": value.tolist(), "dtype": value.dtype.name}
    if type(value) is dict:
        if all(type(key) is str for key in value):
            return {key: encoded(item) for key, item in value.items()}
        return {_TAG: "dict", "items": encoded([list(pair) for pair in value.items()])}
    if not _is_buildable(type(value)):
        return {_TAG: "name", "name": _name_of(value)}
    written = {_TAG: "object", "name": _name_of(type(value)), "arguments": encoded(_arguments(value))}
    if not _is_rebuilt(value, written):
        raise _refusal(value, "its parameters alone do not build it again")
    return written


def decoded(value: Any) -> Any:
    """What `encoded` was given. Anything that it did not write is passed through."""
    if type(value) is list:
        return [decoded(item) for item in value]
    if type(value) is not dict:
        return value
    parts = {key: decoded(item) for key, item in value.items()}
    match parts.get(_TAG):
        case "tuple":
            return tuple(parts["items"])
        case "array":
            return np.array(parts["items"], parts["dtype"])
        case "dict":
            return dict(parts["items"])
        case "name":
            return _found(parts["name"])
        case "object":
            if not _is_buildable(cls := _found(parts["name"])):
                raise BadInput(f"the spec names {parts['name']}, which is no game, player or part of one")
            return cls(**parts["arguments"])
    return parts


def _is_buildable(cls: Any) -> bool:
    """Whether it is a game, a player or a measure, or a record of olgame's such as a space or a loss."""
    is_record = dataclasses.is_dataclass(cls) or hasattr(cls, "_fields")
    return isinstance(cls, type) and (issubclass(cls, Component) or (is_record and native.is_own(cls)))


def _arguments(value: Any) -> dict[str, Any]:
    if isinstance(value, Component):
        return value.parameters() | ({"name": name} if (name := vars(value).get("name")) else {})
    if isinstance(value, tuple):
        return value._asdict()  # type: ignore[attr-defined]
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}


def _is_rebuilt(value: Any, written: dict[str, Any]) -> bool:
    """A user's own constructor, or an attribute that was set later, may hold what no parameter shows."""
    cls = type(value)
    if native.is_own(cls):
        return True
    if cls._own_init:
        return False
    twin = decoded(written)
    is_alike = repr(encoded(_arguments(twin))) == repr(written["arguments"])  # as text, since NaN != NaN
    added = value.__getstate__().keys() - vars(twin).keys()
    return is_alike and all(isinstance(getattr(cls, name, None), functools.cached_property) for name in added)


def _name_of(value: Any) -> str:
    name = f"{getattr(value, '__module__', '')}:{getattr(value, '__qualname__', '')}"
    with contextlib.suppress(BadInput):
        if _found(name) is value:
            return name
    raise _refusal(value, "only a function or a class at the top of a module can be found by its name")


def _found(name: str) -> Any:
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise BadInput(f"the spec names {name}, which cannot be imported here: {error}") from None


def _refusal(value: Any, cause: str) -> BadInput:
    return BadInput(
        f"the spec cannot hold {show(value):.80} as JSON: {cause}. Give a player by name, as in "
        "'my_file.py:my_player', or save the spec with cloudpickle"
    )
