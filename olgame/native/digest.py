"""A hash of all that a piece of compiled code depends on.

Numba freezes globals and inlines callees, and its own cache notices a change to neither. The digest follows
bytecode, defaults, closures, globals, module attributes and the methods that the code names.
"""

import enum
import functools
import hashlib
import inspect
import sys
import uuid
from collections.abc import Iterable
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np
from numba.core.typing.templates import builtin_registry

_LIBRARIES = sys.stdlib_module_names | {"numpy", "numba", "llvmlite", "scipy"}
_THIS_PROCESS = uuid.uuid4().hex


class Digest(NamedTuple):
    key: str
    names: frozenset[str]  # every global and attribute that the code names
    portable: bool  # whether the key means the same in another process


def package_of(value: Any) -> str:
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    return str(name).partition(".")[0]


def is_own(definition: Any) -> bool:
    """Whether a class, a function or a module is olgame's own code."""
    return package_of(definition) == "olgame"


def is_shipped(definition: Any) -> bool:
    """Whether it is olgame's own and no closure, so that its name says all about it."""
    return is_own(definition) and "<locals>" not in definition.__qualname__


def is_library(value: Any) -> bool:
    """Whether it belongs to Python or a library whose version the cache already depends on."""
    package = package_of(value)
    # A user's own `code.py` or `queue.py` shadows the standard one, so the name alone is not enough.
    file = getattr(sys.modules.get(package), "__file__", None)
    shadowed = package in sys.stdlib_module_names and file and not file.startswith(sys.base_prefix)
    return package in _LIBRARIES and not shadowed


def digest(*values: Any, owner: type | None = None) -> Digest:
    """Hash the values, and the members of `owner` that their code names."""
    walk = Walk(trust_shipped=True)
    walk.add(values)
    if owner is not None:
        walk.add_members(owner)
    return walk.result()


@functools.cache
def _shipped(value: Any) -> Digest:
    """olgame's own code does not change while it runs, so it is read once."""
    walk = Walk(trust_shipped=False)
    walk.add(value)
    return walk.result()


def _names(code: CodeType) -> list[str]:
    inner = [name for const in code.co_consts if isinstance(const, CodeType) for name in _names(const)]
    return [*code.co_names, *inner]


def _overloads(function: FunctionType) -> list[Any]:
    """What `numba.extending.overload` has registered for a function."""
    templates = [t for value, kind in builtin_registry.globals if value is function for t in kind.templates]
    return [getattr(template, "_overload_func", None) for template in templates]


class Walk:
    def __init__(self, trust_shipped: bool) -> None:
        self.trust_shipped = trust_shipped
        self.hash = hashlib.blake2b(digest_size=16)
        self.names: set[str] = set()
        self.seen: dict[int, int] = {}
        self.portable = True

    def result(self) -> Digest:
        return Digest(self.hash.hexdigest(), frozenset(self.names), self.portable)

    def write(self, *parts: object) -> None:
        self.hash.update(repr(parts).encode())

    def add(self, value: Any, names: Iterable[str] = ()) -> None:
        """Hash a value. `names` are the attributes that may be read from it."""
        if isinstance(value, bool | int | float | complex | str | bytes | enum.Enum | np.generic | np.dtype):
            self.write(type(value).__name__, value)
        elif isinstance(value, np.ndarray):
            self.write(value.dtype, value.shape, value.strides)
            self.hash.update(
                value.data if value.flags.c_contiguous and value.dtype.kind in "fiub" else value.tobytes()
            )
        elif isinstance(value, tuple | list):
            self.write(type(value).__name__, getattr(value, "_fields", None), len(value))
            for item in value:
                self.add(item, names)
        elif isinstance(value, frozenset):
            self.write(sorted(map(repr, value)))
        elif isinstance(value, CodeType):
            self.write(value.co_code, value.co_names, value.co_varnames, value.co_exceptiontable)
            self.write(value.co_argcount, value.co_kwonlyargcount, value.co_flags & inspect.CO_VARARGS)
            self.add(value.co_consts)
        elif isinstance(value, ModuleType):
            self.add_module(value, names)
        elif isinstance(value, FunctionType | type):
            self.add_definition(value)
        elif isinstance(value, property):
            self.add(value.fget)
        elif isinstance(value, staticmethod | classmethod):
            self.add(value.__func__)
        elif callable(value) and hasattr(value, "py_func"):  # a compiled function, ours or Numba's
            self.write(getattr(value, "targetoptions", None))
            self.add(value.py_func)
        elif callable(value) and hasattr(value, "_defn"):  # an intrinsic
            self.add(value._defn)
        elif callable(value) and hasattr(value, "_dispatcher"):  # a `numba.vectorize` function
            self.add(value._dispatcher)
        else:
            self.add_other(value, names)

    def add_other(self, value: Any, names: Iterable[str]) -> None:
        """What compiled code cannot look inside."""
        self.write(type(value).__name__, *(str(getattr(value, name, "")) for name in ("__name__", "name")))

    def is_foreign(self, value: Any) -> bool:
        """Whether its name says enough."""
        return is_library(value)

    def add_module(self, module: ModuleType, names: Iterable[str]) -> None:
        self.write(module.__name__)
        if self.is_foreign(module) or id(module) in self.seen:
            return
        self.seen[id(module)] = 0
        for name in names:
            if name in vars(module):
                self.write(name)
                self.add(vars(module)[name], names)
        del self.seen[id(module)]  # another function may read other attributes

    def add_definition(self, value: FunctionType | type) -> None:
        self.write(value.__module__, value.__qualname__, self.seen.get(id(value)))
        if self.is_foreign(value) or id(value) in self.seen:
            return
        self.seen[id(value)] = len(self.seen)
        if self.trust_shipped and is_shipped(value):
            key, names, _ = _shipped(value)
            self.write(key)
            self.names |= names
        elif isinstance(value, type):
            self.add_class(value)
        else:
            self.add_function(value)

    def add_function(self, function: FunctionType) -> None:
        names = _names(function.__code__)
        self.names.update(names)
        self.add((function.__code__, function.__defaults__, list((function.__kwdefaults__ or {}).items())))
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            if name != "__class__":  # `super()` needs it; the owner's members are added by name
                self.add(cell.cell_contents if cell != type(cell)() else None, names)
        for name in names:
            if name in function.__globals__:
                self.write(name)
                self.add(function.__globals__[name], names)
        self.add(_overloads(function))

    def add_class(self, cls: type) -> None:
        if issubclass(cls, BaseException):
            # Compiled code holds a pickle of the class, which only an import turns back into the same one.
            if cls.__module__ == "__main__" or "<locals>" in cls.__qualname__:
                self.write(_THIS_PROCESS, id(cls))
                self.portable = False
            return
        self.write(getattr(cls, "_fields", None), getattr(cls, "layout", None))
        for base in cls.__mro__:
            if not is_library(base) and not base.__module__.startswith("olgame.native"):
                self.add([(name, member) for name, member in vars(base).items() if not name.startswith("__")])

    def add_members(self, owner: type) -> None:
        done: set[str] = set()
        while pending := sorted(self.names - done):
            done.update(pending)
            for depth, base in enumerate(owner.__mro__):
                members = vars(base)
                self.add([(depth, name, members[name]) for name in pending if name in members])
