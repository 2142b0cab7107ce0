"""A hash of all that a piece of compiled code depends on.

Numba freezes globals and inlines callees, and its own cache notices a change to neither. The digest follows
bytecode, defaults, closures, globals, module attributes and the methods that the code names. An object that
it cannot read is hashed by its identity, and keeps the code out of the cache on disk.
"""

import copyreg
import enum
import functools
import hashlib
import importlib.util
import inspect
import operator
import os
import pickle
import sys
import uuid
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core.typing.templates import builtin_registry

from olgame.native.bytecode import cells_of, names_in, summary_of, variables_of
from olgame.native.packages import is_library, is_own, is_shipped, package_of

ANY = "*"
_MAY_RESET = "set_up", "serve"  # functions that call it only before a match
_THIS_PROCESS = uuid.uuid4().hex
_unread: dict[int, Any] = {}  # kept alive, so that no other object is given the same id


class Digest(NamedTuple):
    key: str
    names: frozenset[str]  # every global and attribute that the code names
    portable: bool  # whether the key means the same in another process
    stored: frozenset[str]  # the attributes that it sets outside `reset`; with ANY, any of them


def digest(*values: Any, owner: type | None = None, attributes: Mapping[str, Any] | None = None) -> Digest:
    """Hash the values, and those members of `owner` and those `attributes` that their code names."""
    walk = Walk()
    walk.add(values)
    walk.add_named([attributes or {}, *map(vars, owner.__mro__ if owner else ())])
    return walk.result()


@functools.cache
def _shipped(value: Any) -> Digest:
    """olgame's own code does not change while it runs, so it is read once."""
    walk = _ShippedWalk()
    walk.add(value)
    return walk.result()


@functools.lru_cache(maxsize=1)
def _overloads(*registered: int) -> dict[str, list[Any]]:
    """What olgame and its users gave to Numba's `overload` and its kin, by the name overloaded."""
    templates = [
        (getattr(value, "__name__", ""), template)
        for value, kind in builtin_registry.globals
        for template in getattr(kind, "templates", ())
    ]
    templates += [(getattr(template, "_attr", ""), template) for template in builtin_registry.attributes]
    found: dict[str, list[Any]] = {}
    for name, template in templates:
        function = getattr(template, "_overload_func", None)
        # `register_jitable` wraps the user's function in one of Numba's.
        if function and (not is_library(function) or not is_library(getattr(template, "key", function))):
            found.setdefault(name, []).append(function)
    return found


@functools.cache
def own_source() -> str:
    """A hash of olgame's source, and of the versions of the libraries that do its arithmetic."""
    specs: Any = map(importlib.util.find_spec, ("olgame", "olgame.agents", "olgame.adversaries"))
    folders = {os.path.realpath(os.path.dirname(spec.origin)) for spec in specs}
    files = (Path(home, name) for top in folders for home, _, names in os.walk(top) for name in names)
    sources = sorted(file.read_bytes() for file in files if file.suffix == ".py")
    return hashlib.sha256(b"".join([f"{np.__version__} {numba.__version__}".encode(), *sources])).hexdigest()


class Walk:
    """Adds values to a hash, with all that they reach."""

    def __init__(self) -> None:
        self.hash = hashlib.blake2b(digest_size=16)
        self.names: set[str] = set()
        self.stored: set[str] = set()
        self.seen: dict[int, int] = {}
        self.alive: list[Any] = []  # so that no id in `seen` is used twice
        self.portable = True

    def result(self) -> Digest:
        return Digest(self.hash.hexdigest(), frozenset(self.names), self.portable, frozenset(self.stored))

    def write(self, *parts: object) -> None:
        self.hash.update(repr(parts).encode())

    def met(self, value: Any) -> bool:
        """Whether it was added before. If so, only its place in the order of adding is hashed."""
        if id(value) in self.seen:
            self.write("again", self.seen[id(value)])
            return True
        self.seen[id(value)] = len(self.alive)
        self.alive.append(value)
        return False

    def add(self, value: Any, names: Iterable[str] = ()) -> None:
        """Hash a value. `names` are the attributes that may be read from it."""
        if value is None or type(value) in (bool, int, float, complex, str, bytes):
            self.write(value)
        elif type(value) is np.ndarray or isinstance(value, np.generic):
            self.add_array(value)
        elif type(value) in (tuple, list):
            self.write(type(value).__name__, len(value))
            for item in () if type(value) is list and self.met(value) else value:  # a list can hold itself
                self.add(item, names)
        elif isinstance(value, CodeType):
            self.write(value.co_code, value.co_names, value.co_varnames, value.co_exceptiontable)
            self.write(value.co_argcount, value.co_kwonlyargcount, value.co_flags & inspect.CO_VARARGS)
            self.add(value.co_consts)
        elif isinstance(value, ModuleType):
            self.add_module(value, names)
        elif isinstance(value, FunctionType | type):
            self.add_definition(value)
        elif isinstance(value, property):
            self.add((value.fget, value.fset))
        elif isinstance(value, functools.cached_property):
            self.add(value.func)
        elif isinstance(value, staticmethod | classmethod):
            self.add(value.__func__)
        elif isinstance(value, MethodType):
            self.add((value.__func__, value.__self__), names)
        elif package_of(type(value)) in ("numba", "olgame") and callable(value) and _wrapped(value):
            self.add_compiled(value)
        elif not self.met(value):
            self.add_object(value, names)

    def add_array(self, array: Any) -> None:
        self.write(type(array).__name__, array.dtype, array.shape, array.strides)
        if array.dtype.kind in "OT" or array.dtype.hasobject:
            self.add(array.tolist())
        else:
            is_plain = array.flags.c_contiguous and array.dtype.kind in "fiub"
            self.hash.update(array.data if is_plain else array.tobytes())

    def add_compiled(self, function: Any) -> None:
        """A function that olgame or Numba compiles."""
        options = getattr(getattr(function, "_dispatcher", function), "targetoptions", None)
        self.write(type(function).__name__, options, getattr(function, "locals", None))
        self.add(_wrapped(function))
        if not hasattr(function, "py_func"):  # olgame does not compile it again
            self.add_precompiled(function)

    def add_precompiled(self, function: Any) -> None:
        """Numba keeps its own code for this, which may hold globals that have changed since."""
        if not is_own(_wrapped(function) or function):
            self.add_unreadable(function)

    def add_object(self, value: Any, names: Iterable[str]) -> None:
        self.add(type(value))
        if isinstance(value, set | frozenset):
            self.write(sorted(map(self.apart, value)))
        elif isinstance(value, enum.Enum):
            self.add((value.name, value.value))
        elif (contents := self.contents(value)) is None:
            self.add_unreadable(value)
        else:
            self.add(contents, names)

    def contents(self, value: Any) -> Any:
        """What pickle would save, or None where that does not say what the object is."""
        if isinstance(value, Mapping):
            return (
                tuple(value.items()),
                getattr(value, "default_factory", None),
                getattr(value, "__dict__", 0),
            )
        try:
            reduce = copyreg.dispatch_table.get(type(value))
            parts = reduce(value) if reduce else value.__reduce_ex__(4)
            if not isinstance(parts, str):
                return [list(part) if isinstance(part, Iterator) else part for part in parts]
            # Only a name, which is enough if olgame or a library has this very object under it.
            home = sys.modules[pickle.whichmodule(value, parts)]  # type: ignore[attr-defined]
            is_there = operator.attrgetter(parts)(home) is value
            return (home, parts) if is_there and (is_own(home) or self.is_foreign(home)) else None
        except Exception:
            return None

    def apart(self, value: Any) -> str:
        """The value's own hash, for a member of a set."""
        key, _, portable, _ = digest(value)
        self.portable &= portable
        return key

    def add_unreadable(self, value: Any) -> None:
        _unread[id(value)] = value
        self.write(_THIS_PROCESS, id(value))
        self.portable = False

    def is_foreign(self, value: Any) -> bool:
        """Whether it is a library's, so that its name and version identify it."""
        if foreign := is_library(value):
            self.write(getattr(sys.modules.get(package_of(value)), "__version__", None))
        return foreign

    def is_settled(self, definition: Any) -> bool:
        """Whether it cannot change, so that its digest is computed once and reused."""
        return is_shipped(definition)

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
        self.write(value.__module__, value.__qualname__)
        if self.met(value):
            return
        if self.is_foreign(value):
            if isinstance(value, FunctionType) and "<locals>" in value.__qualname__:  # it may wrap a user's
                self.add([cell.cell_contents for cell in cells_of(value).values()])
        elif isinstance(value, type) and is_shipped(value) and "recipe" not in vars(value):
            # One of olgame's classes may reach all the others. One with a recipe was written at run time.
            self.write(own_source())
        elif self.is_settled(value):
            key, names, _, stored = _shipped(value)
            self.stored |= stored
            self.write(key)
            self.names |= names
        elif isinstance(value, type):
            self.add_class(value)
        else:
            self.add_function(value)

    def add_function(self, function: FunctionType) -> None:
        names, variables = names_in(function.__code__), variables_of(function)
        self.names.update(names)
        if function.__name__ != "reset":
            is_before_match = function.__name__ in _MAY_RESET and is_own(function)
            self.stored |= summary_of(function.__code__).stored
            callees = (str(getattr(one, "__name__", "")) for one in variables.values() if callable(one))
            self.stored |= {ANY} if "reset" in (*names, *callees) and not is_before_match else set()
        self.add((function.__code__, function.__defaults__, list((function.__kwdefaults__ or {}).items())))
        self.add(list(variables.items()), names)
        overloads = _overloads(len(builtin_registry.globals), len(builtin_registry.attributes))
        for name in (function.__name__, *names):
            for overload in overloads.get(name, ()):
                if is_own(overload) and name == function.__name__:
                    self.add(overload)
                elif not (is_own(overload) or is_own(function)):
                    self.add(overload)
                    self.add_precompiled(overload)

    def add_class(self, cls: type) -> None:
        if issubclass(cls, BaseException):
            # Compiled code holds a pickle of the class, which only an import turns back into the same one.
            if cls.__module__ == "__main__" or "<locals>" in cls.__qualname__:
                self.add_unreadable(cls)
            return
        if hasattr(cls, "class_type"):  # a `jitclass`
            self.add_unreadable(cls)
            return
        self.write(getattr(cls, "_fields", None), getattr(cls, "layout", None))
        for base in cls.__mro__:
            if not is_library(base) and not base.__module__.startswith("olgame.native"):
                self.add([(name, member) for name, member in vars(base).items() if not name.startswith("__")])

    def add_named(self, scopes: list[Mapping[str, Any]]) -> None:
        """Those members of each scope that the code names, and so on for the code among them."""
        done: set[str] = set()
        while pending := sorted(self.names - done):
            done.update(pending)
            for depth, scope in enumerate(scopes):
                found = [(depth, name, scope[name]) for name in pending if name in scope]
                if any(getattr(member, "__name__", "") == "reset" != name for _, name, member in found):
                    self.stored.add(ANY)
                self.add(found)


class _ShippedWalk(Walk):
    """Reads olgame's own code, whose other objects are caches and the compiler's own parts."""

    def is_settled(self, definition: Any) -> bool:
        return False

    def add_object(self, value: Any, names: Iterable[str]) -> None:
        if isinstance(value, tuple | frozenset | slice | range | np.dtype):
            super().add_object(value, names)
        else:
            self.write(type(value).__name__, *(str(getattr(value, n, "")) for n in ("__name__", "name")))


def _wrapped(function: Any) -> Any:
    """The Python behind a compiled function, an intrinsic, a `numba.vectorize` or a `numba.cfunc`."""
    function = getattr(function, "_dispatcher", function)
    return next((getattr(function, n) for n in ("py_func", "_defn", "_pyfunc") if hasattr(function, n)), None)
