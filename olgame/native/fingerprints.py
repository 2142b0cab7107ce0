"""A hash of all that a plain Python object's behaviour depends on, which is the same in every process.

Where the digest stops at what compiled code cannot use, this goes on: into instances, containers and imports.
"""

import contextlib
import dis
import importlib.util
import sys
import sysconfig
import uuid
from collections.abc import Iterable, Iterator, Mapping
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from olgame.native.digest import Walk, is_library, is_own, package_of

_INSTALLED = tuple({sysconfig.get_path("purelib"), sysconfig.get_path("platlib")})
_NOT_THE_USERS = (*_INSTALLED, sysconfig.get_path("stdlib"))


def users_modules() -> list[ModuleType]:
    """The imported source files that are neither olgame's, Python's nor an installed package's."""
    files = {name: vars(m).get("__file__") for name, m in sys.modules.copy().items() if type(m) is ModuleType}
    return [
        sys.modules[name]
        for name, file in files.items()
        if isinstance(file, str) and file.endswith(".py") and not file.startswith(_NOT_THE_USERS)
        if name == sys.modules[name].__name__ and name.partition(".")[0] not in ("olgame", "__main__")
        if "-packages" not in file
    ]


def fingerprint(*values: Any) -> str:
    """Other installed packages count by their version. Files that the code opens do not count."""
    walk = _DeepWalk({"olgame", *(package_of(type(value)) for value in values)})
    try:
        walk.add(values)
        walk.add_module_members()
    except RecursionError:  # too tangled to know again, so it must match nothing
        return uuid.uuid4().hex
    return walk.result().key


class _DeepWalk(Walk):
    def __init__(self, own: set[str]) -> None:
        super().__init__(trust_shipped=True)
        self.own = own
        self.alive: list[Any] = []  # so that no id in `seen` is used twice
        self.modules: dict[str, ModuleType] = {}
        self.written: set[str] = set()  # the names in the user's code

    def add_module(self, module: ModuleType, names: Iterable[str]) -> None:
        if is_own(module) or self.is_foreign(module):
            super().add_module(module, names)
        else:
            self.write(module.__name__)
            self.modules[module.__name__] = module

    def add_module_members(self) -> None:
        """A module can be handed on, so any of the user's code may read it; with `getattr`, all of it."""
        done: set[tuple[str, str]] = set()
        while pending := sorted(self._readable() - done):
            done.update(pending)
            self.add([(name, vars(self.modules[module])[name]) for module, name in pending])

    def _readable(self) -> set[tuple[str, str]]:
        any_name = not self.written.isdisjoint({"getattr", "vars", "__dict__"})
        return {
            (key, name)
            for key, module in self.modules.items()
            for name in vars(module)
            if (any_name or name in self.written) and not name.startswith("__")
        }

    def add_definition(self, value: FunctionType | type) -> None:
        super().add_definition(value)
        if isinstance(value, FunctionType) and value.__closure__ and self.is_foreign(value):
            if "<locals>" in value.__qualname__ and not self._met(value):  # made around the user's values
                self.add([cell.cell_contents for cell in value.__closure__ if cell != type(cell)()])

    def is_foreign(self, value: Any) -> bool:
        package = package_of(value)
        module = sys.modules.get(package)
        if package not in self.own and str(getattr(module, "__file__", "")).startswith(_INSTALLED):
            self.write(getattr(module, "__version__", None))
            return True
        return is_library(value)

    def add(self, value: Any, names: Iterable[str] = ()) -> None:
        if isinstance(value, np.ndarray) and (value.dtype.hasobject or hasattr(value, "mask")):
            value = value.tolist()
        if isinstance(value, list | dict):  # either can hold itself
            if self._met(value):
                return
            value = list(value.items()) if type(value) is dict else value
        super().add(value, names)

    def _met(self, value: Any) -> bool:
        if id(value) in self.seen:
            self.write("again", self.seen[id(value)])
            return True
        self.seen[id(value)] = len(self.seen)
        self.alive.append(value)
        return False

    def add_other(self, value: Any, names: Iterable[str]) -> None:
        self.write(type(value).__name__)
        if value is None or (not isinstance(value, dict) and self._met(value)):
            return
        if isinstance(value, set):
            self.write(sorted(fingerprint(item) for item in value))
        elif isinstance(value, MethodType):
            self.add((value.__func__, value.__self__), names)
        elif hasattr(type(value), "detach") and hasattr(type(value), "numpy"):
            self.add(value.detach().cpu().numpy())  # a tensor's pickle has addresses
        elif callable(value) and "__wrapped__" in getattr(value, "__dict__", ()):
            self.add((type(value), vars(value)))  # its pickle may be only a name
        else:
            self.add((type(value), _contents(value)), names)

    def add_function(self, function: FunctionType) -> None:
        super().add_function(function)
        self.add(vars(function))
        for code in _codes(function.__code__):
            self.written.update(code.co_names)
            for module in _imports(code, function.__globals__.get("__package__")):
                self.add(module, code.co_names)

    def add_class(self, cls: type) -> None:
        for base in cls.__mro__:
            if is_own(base) and base is not cls:
                self.add(base)
            elif not self.is_foreign(base):
                self.add([item for item in vars(base).items() if _is_written(*item)])


def _is_written(name: str, member: Any) -> bool:
    """Whether a class's member comes from its author, and not from Python or `dataclass`."""
    code = getattr(member, "__code__", None)
    return not name.startswith("__") or (code is not None and code.co_filename != "<string>")


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _imports(code: CodeType, package: str | None) -> list[ModuleType]:
    """The user's modules that a function imports as it runs, and so perhaps has not yet."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    modules = []
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with contextlib.suppress(Exception):  # the match itself will report it
                name = importlib.util.resolve_name("." * level.argval + step.argval, package)
                spec: Any = importlib.util.find_spec(name.partition(".")[0])
                place = spec.origin if spec.has_location else next(iter(spec.submodule_search_locations))
                if not place.startswith(_NOT_THE_USERS):
                    modules.append(__import__(name, fromlist=members.argval or ()))
    return modules


def _contents(value: Any) -> Any:
    """What pickle would save. A lock or an open file has nothing."""
    if isinstance(value, Mapping):
        return list(value.items())
    try:
        parts = value.__reduce_ex__(4)
    except Exception:
        return None if isinstance(value, ModuleType) else getattr(value, "__dict__", None)
    return parts if isinstance(parts, str) else [list(p) if isinstance(p, Iterator) else p for p in parts[1:]]
