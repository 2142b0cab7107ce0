"""Which of a learner's attributes can affect its play. It is read from the code, and never declared."""

import dis
import itertools
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from olgame import native
from olgame.core.fields import FromSeat, State

_LOADS = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR")
_INDIRECT = {"__dict__", "locals", "vars", "eval", "exec", "_getframe", "currentframe", "_seat", "_record"}


def attributes_read(cls: type, methods: list[str]) -> set[str] | None:
    """The names that these methods and the methods they name may read. None if that could be any name.

    A tally is not among them: an attribute that is only set, added to with `+=`, or appended to.
    """
    read: set[str] = set()
    pending, met = list(methods), set(methods)
    hooks = {"__getattr__", "__getattribute__", "__setattr__"}
    if any(hooks & vars(base).keys() for base in cls.__mro__[:-1] if not native.is_own(base)):
        return None
    while pending:
        name = pending.pop()
        for method in _methods(cls, name):
            if not isinstance(method, FunctionType) or not method.__code__.co_argcount:
                return None
            for code in native.codes_in(method.__code__):
                if _INDIRECT.intersection(code.co_names) or _passes_on(code, method.__code__.co_varnames[0]):
                    return None
                read.update(_read_by(code))
                pending += set(code.co_names) - met
                met.update(code.co_names)
    return read


def _methods(cls: type, name: str) -> Iterator[Any]:
    """All that Python may call with the instance when it looks the name up, through `super` too."""
    for base in cls.__mro__[:-1]:
        member = vars(base).get(name)
        if isinstance(member, property):
            yield from filter(None, (member.fget, member.fset))
        elif hasattr(type(member), "__get__") and not isinstance(member, State | FromSeat | staticmethod):
            yield member


def _steps(code: CodeType) -> list[dis.Instruction]:
    return [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]


def _read_by(code: CodeType) -> Iterator[str]:
    steps = _steps(code)
    for before, step, after in zip(steps, steps[1:], steps[2:], strict=False):
        is_added_to = (before.opname, before.arg) == ("COPY", 1)
        if step.opname in _LOADS and not (
            is_added_to or (after.opname in _LOADS and after.argval == "append")
        ):
            yield step.argval


def _passes_on(code: CodeType, own: str) -> bool:
    """Whether it uses `self` otherwise than to reach an attribute."""
    steps = [*_steps(code), None]
    for place, (step, after) in enumerate(itertools.pairwise(steps)):
        if step and after and "LOAD" in step.opname and step.opcode in (*dis.haslocal, *dis.hasfree):
            *others, last = step.argval if isinstance(step.argval, tuple) else [step.argval]
            if (after.opname, after.arg) == ("COPY", 1):
                after = steps[place + 2] or after
            if own in others or (last == own and after.opname not in (*_LOADS, "STORE_ATTR")):
                return True
    return False
