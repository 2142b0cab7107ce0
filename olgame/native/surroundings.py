"""The user's code that a compiled class reaches, and the values outside the class that it reads."""

import dis
import functools
from collections.abc import Callable, Iterator, Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher

from olgame.errors import CompileError
from olgame.native.digest import codes_in, is_library, is_own

_SAMPLE = 4096  # of a larger array, this many evenly spaced items are watched


@functools.lru_cache(maxsize=4096)
def _read(code: CodeType) -> tuple[frozenset[CodeType], frozenset[str], frozenset[str]]:
    """The code with all that is nested in it, the globals that it loads, and all its names."""
    codes = frozenset(codes_in(code))
    steps = [step for inner in codes for step in dis.get_instructions(inner)]
    names = {name for inner in codes for name in inner.co_names}
    names.update("set" for step in steps if step.opname == "BUILD_SET")
    return codes, frozenset(step.argval for step in steps if step.opname == "LOAD_GLOBAL"), frozenset(names)


def _glance(value: Any) -> Any:
    """What compares equal unless the value has changed. Unpickling a class gives it new, equal members."""
    if isinstance(value, np.ndarray):
        return (value if value.size <= _SAMPLE else value.flat[:: value.size // _SAMPLE]).tobytes()
    if isinstance(value, tuple):
        return tuple(map(_glance, value))
    if isinstance(value, int | float | str | np.generic):
        return value if value == value else "NaN"
    return getattr(value, "__code__", type(value))


class Surroundings:
    """What `root` reaches, by name, among the members of `owner` and an instance's `attributes`."""

    def __init__(self, owner: type, root: Callable[..., Any], attributes: Mapping[str, Any]) -> None:
        self.owner, self.root = owner, root
        self.attributes = {name: value for name, value in attributes.items() if callable(value)}
        self.codes: set[CodeType] = set()
        self.names: set[str] = set()  # in the user's code
        self.may_be_stale = False  # whether Python would run a helper that Numba compiled with older globals
        self._variables: list[tuple[str, Callable[[], Any], Any, Any]] = []
        self._seen: set[Any] = set()
        self._follow(root)

    def __reduce__(self) -> Any:
        return Surroundings, (self.owner, self.root, self.attributes)

    def __deepcopy__(self, memo: Any) -> "Surroundings":
        return self

    @property
    def arrays(self) -> list[Any]:
        """The arrays that it reads from outside."""
        return [value for _, _, value, _ in self._variables if isinstance(value, np.ndarray)]

    def require_unchanged(self) -> None:
        """Compiled code holds the values from when its match was set up, where plain code reads them anew."""
        for name, read, _, seen in self._variables:
            if _glance(read()) != seen:
                raise CompileError(
                    f"{name} has changed since {self.owner.__name__} was set up to play, and compiled code "
                    "cannot see that. Make it a parameter or state, or remove @compiled."
                )

    def _follow(self, value: Any, jitted: bool = False) -> None:
        jitted |= isinstance(value, Dispatcher)
        for wrapper in "py_func", "__func__", "fget":
            value = getattr(value, wrapper, value)
        if not isinstance(value, FunctionType) or is_library(value) or value in self._seen:
            return
        self._seen.add(value)
        codes, loaded, names = _read(value.__code__)
        self.codes |= codes
        for name in names:
            self._follow(self.attributes.get(name))
            for base in self.owner.__mro__:
                if name in vars(base):
                    member = vars(base)[name]
                    if not is_own(base) and name not in getattr(base, "__dataclass_fields__", ()):
                        self._watch(name, functools.partial(vars(base).get, name))
                    self._follow(member)
        if is_own(value):
            if (
                value.__module__ == getattr(self.root, "py_func", self.root).__module__
            ):  # one entry calls another
                for name in loaded:
                    self._follow(value.__globals__.get(name))
            return
        self.names |= names | {value.__name__}
        for name, read in _variables(value, loaded, names):
            self.may_be_stale |= jitted and not is_library(read())
            if not jitted:
                self._watch(name, read)
            self._follow(read(), jitted)

    def _watch(self, name: str, read: Callable[[], Any]) -> None:
        value = read()
        if isinstance(value, int | float | str | tuple | np.ndarray | np.generic | FunctionType):
            self._variables.append((name, read, value, _glance(value)))


def _variables(function: FunctionType, loaded: Any, names: Any) -> Iterator[tuple[str, Callable[[], Any]]]:
    """Its globals, its closure and the attributes of the user's modules, each with a way to read it."""
    scope, cells = (
        function.__globals__,
        zip(function.__code__.co_freevars, function.__closure__ or (), strict=True),
    )
    pending: list[tuple[str, Callable[[], Any]]]
    pending = [(name, functools.partial(scope.get, name)) for name in loaded if name in scope]
    pending += [(name, functools.partial(getattr, c, "cell_contents")) for name, c in cells if c != type(c)()]
    modules = set()
    while pending:
        name, read = pending.pop()
        module = read()
        if not isinstance(module, ModuleType):
            yield name, read
        elif not (module in modules or is_library(module) or is_own(module)):
            modules.add(module)
            pending += [(n, functools.partial(vars(module).get, n)) for n in names if n in vars(module)]
