"""Reads annotations, and converts and shows the values of parameters."""

import functools
import hashlib
import inspect
import numbers
import re
import sys
import types
import typing
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeVar, cast

import numpy as np

from olgame.arrays import Shape
from olgame.errors import BadInput

F = TypeVar("F", bound=Callable[..., Any])


def cached(function: F) -> F:
    """`functools.cache`, typed so that mypy takes a player class as a key."""
    return cast(F, functools.cache(function))


class Hint(NamedTuple):
    """An annotation, reduced to what olgame acts on."""

    type: Any
    optional: bool = False
    shape: Shape | None = None
    exact: bool = False  # whether `shape` is one of olgame's annotations, and so no guess


def annotations_of(cls: type) -> dict[str, Any]:
    """The class's own annotations. One that names something not yet defined is given as text."""
    if sys.version_info >= (3, 14):
        import annotationlib

        try:
            return annotationlib.get_annotations(cls)
        except NameError:
            hints = annotationlib.get_annotations(cls, format=annotationlib.Format.FORWARDREF)
            texts = annotationlib.get_annotations(cls, format=annotationlib.Format.STRING)
            return {name: texts[name] if "ForwardRef" in repr(hint) else hint for name, hint in hints.items()}
    return inspect.get_annotations(cls)


@cached
def hint_of(cls: type, name: str) -> Hint:
    owner = next(base for base in cls.__mro__ if name in annotations_of(base))
    hint = resolve(owner, annotations_of(owner)[name])
    return Hint(Any) if isinstance(hint, str) else _reduce(hint)


def resolve(owner: type, hint: Any) -> Any:
    """An annotation with its text evaluated, or as it stands if its names are not defined yet."""
    scope = getattr(sys.modules.get(owner.__module__), "__dict__", {})
    methods = [member for member in vars(owner).values() if isinstance(member, types.FunctionType)]
    holder = types.SimpleNamespace(__annotations__={"hint": hint})
    try:
        # A class made by `exec` or `runpy` has no module to ask, but its methods know their globals.
        written_in = methods[0].__globals__ if methods else None
        return typing.get_type_hints(holder, scope, written_in, include_extras=True)["hint"]
    except (NameError, AttributeError, SyntaxError, TypeError):
        return hint


def _reduce(hint: Any) -> Hint:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        others = [argument for argument in arguments if argument is not type(None)]
        reduced = _reduce(others[0]) if len(others) == 1 else Hint(Any)
        return reduced._replace(optional=len(others) < len(arguments))
    if origin is typing.Annotated:
        is_ours = isinstance(arguments[1], Shape)
        return Hint(np.ndarray, shape=arguments[1], exact=True) if is_ours else _reduce(arguments[0])
    if np.ndarray in (hint, origin):
        scalars = typing.get_args(arguments[1]) if len(arguments) == 2 else ()
        dtype = "int64" if np.int64 in scalars else "bool" if np.bool_ in scalars else "float64"
        return Hint(np.ndarray, shape=Shape(dtype, 1))
    return Hint(hint)


def convert(cls: type, name: str, value: Any) -> Any:
    """A parameter's value as its annotation has it, or an error that names it."""
    hint, what = hint_of(cls, name), f"{cls.__name__}'s {name}"
    if value is None and (hint.optional or cls.__dataclass_fields__[name].default is None):  # type: ignore[attr-defined]
        return None
    if hint.shape is not None:
        return frozen(what, value, hint.shape.dtype)
    if hint.type in (int, float):
        real = isinstance(value, numbers.Real) and not isinstance(value, bool) and value == value
        if not real or (hint.type is int and (value % 1 != 0 or abs(value) >= 2**63)):
            raise BadInput(f"{what} must be a {'whole ' * (hint.type is int)}number, not {value!r}")
        return hint.type(value)
    if hint.type is bool and isinstance(value, np.bool_):
        return bool(value)
    if hint.type in (bool, str) and not isinstance(value, hint.type):
        raise BadInput(f"{what} must be {'True or False' if hint.type is bool else 'text'}, not {value!r}")
    if typing.get_origin(hint.type) is Literal and value not in typing.get_args(hint.type):
        choices = " or ".join(map(repr, typing.get_args(hint.type)))
        raise BadInput(f"{what} must be {choices}, not {value!r}")
    return value


def frozen(what: str, values: Any, dtype: str = "float64") -> Any:
    """A read-only array that no one else can change. One that is so already is not copied again."""
    fits = type(values) is np.ndarray and values.dtype == dtype and values.flags.c_contiguous
    if fits and values.flags.owndata and not values.flags.writeable:
        return values
    try:
        if values is None:
            raise TypeError("it is None")
        rows = values if isinstance(values, list | tuple) else [values]
        if any(issubclass(kind, np.ma.MaskedArray) for kind in set(map(type, rows))):
            values = np.ma.array(values, dtype=dtype if dtype == "float64" else None)
            if dtype != "float64" and np.ma.is_masked(values):
                raise ValueError("some are masked")
            values = values.filled(np.nan) if dtype == "float64" else values.data
        array = np.array(values, dtype=dtype, order="C")
        if dtype == "int64" and not np.array_equal(array, values):
            raise ValueError("not all are whole")
    except (TypeError, ValueError) as error:
        raise BadInput(f"{what} must be an array of numbers: {error}") from None
    array.flags.writeable = False
    return array


def show(value: Any) -> str:
    """A parameter for a label: short, the same in every run, and different for different data."""
    if isinstance(value, np.ndarray):
        if value.size <= 8:
            return repr(value.tolist())
        # A sample, so that naming a player does not cost a pass over its data.
        sample = value.ravel()[:: max(1, value.size // 4099)]
        return f"<{'x'.join(map(str, value.shape))} #{hashlib.sha256(sample.tobytes()).hexdigest()[:6]}>"
    if callable(value) and hasattr(value, "__name__"):
        return str(value.__name__)
    text = re.sub(r"\n\s*", " ", re.sub(" at 0x[0-9a-f]+", "", repr(value)))
    return text if len(text) <= 200 else f"{text[:197]}..."
