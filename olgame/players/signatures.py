"""Refuses a constructor's arguments, or a method, that does not fit, and says what would."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from olgame.errors import BadArguments, BadInput
from olgame.players.parameters import annotations_of, cached

HOOKS = (
    *("validate", "for_game", "for_seat", "reset"),
    *("guarantee", "bound", "second_goal", "act_without", "prepare", "separator"),
    *("weights_at", "follows_totals", "weights_used", "why_no_bound"),
)


def check_arguments(cls: type, arguments: Sequence[Any], keywords: dict[str, Any]) -> None:
    signature = inspect.signature(cls)
    try:
        signature.bind(*arguments, **keywords)
    except TypeError as error:
        message = f"{cls.__name__}: {error}; it takes {', '.join(signature.parameters) or 'nothing'}"
        for name in keywords:
            value = getattr(cls, name, None)
            annotated = any(name in annotations_of(base) for base in cls.__mro__)
            if isinstance(value, int | float | str | tuple | list) and not annotated:
                line = f"{name}: {type(value).__name__} = {value!r}"
                message += f". To make {name} a parameter, annotate it: `{line}`"
        raise BadArguments(message) from None


def explaining(init: Callable[..., None]) -> Callable[..., None]:
    """A generated `__init__` whose TypeError lists the parameters."""

    @functools.wraps(init)
    def explained(self: Any, /, *arguments: Any, **keywords: Any) -> None:
        try:
            init(self, *arguments, **keywords)
        except TypeError:
            if not self._own_init:  # else these are not the arguments that the class was called with
                check_arguments(type(self), arguments, keywords)
            raise

    return explained


def check_method(cls: type, name: str, arguments: Sequence[str], needed: str) -> None:
    method = getattr(cls, name)
    if not callable(method):
        raise BadInput(f"{needed}, not {'a property' if isinstance(method, property) else repr(method)}")
    takes_self = not isinstance(inspect.getattr_static(cls, name), staticmethod | classmethod)
    try:
        inspect.signature(method).bind(*[None] * takes_self, *arguments)
    except TypeError:
        raise BadInput(f"{needed}, not {name}{inspect.signature(method)}") from None


@cached
def check_hooks(cls: type, names: tuple[str, ...] = HOOKS) -> None:
    """Each optional method that the class replaces must take what its role's does."""
    roles = [base for base in cls.__mro__ if base.__module__.startswith("olgame.players.")]
    for name in names:
        for role in roles:
            if name in vars(role):
                arguments = list(inspect.signature(vars(role)[name]).parameters)
                needed = f"{cls.__name__}.{name} must be a method {name}({', '.join(arguments)})"
                if any(name in annotations_of(base) for base in cls.__mro__):
                    raise BadInput(f"{needed}, not a field; give the field another name")
                check_method(cls, name, arguments[1:], needed)
