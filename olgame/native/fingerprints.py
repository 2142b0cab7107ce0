"""A hash of all that a plain Python object's behaviour depends on, which is the same in every process.

Where the digest stops at what compiled code cannot use, this goes on: into instances, containers and imports.
"""

import dis
import importlib.util
import sys
import sysconfig
import uuid
from collections.abc import Iterable, Iterator, Mapping
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from olgame.native.digest import Walk, is_library, package_of

_INSTALLED = tuple({sysconfig.get_path("purelib"), sysconfig.get_path("platlib")})


def fingerprint(*values: Any) -> str:
    """Other installed packages count by their version. Files that the code opens do not count."""
    walk = _DeepWalk({"olgame", *(package_of(type(value)) for value in values)})
    try:
        walk.add(values)
    except RecursionError:  # too tangled to know again, so it must match nothing
        return uuid.uuid4().hex
    return walk.result().key


class _DeepWalk(Walk):
    def __init__(self, own: set[str]) -> None:
        super().__init__(trust_shipped=True)
        self.own = own
        self.alive: list[Any] = []  # so that no id in `seen` is used twice

    def is_foreign(self, value: Any) -> bool:
        package = package_of(value)
        module = sys.modules.get(package)
        if package not in self.own and str(getattr(module, "__file__", "")).startswith(_INSTALLED):
            self.write(getattr(module, "__version__", None))
            return True
        return is_library(value)

    def add(self, value: Any, names: Iterable[str] = ()) -> None:
        if isinstance(value, np.ndarray) and value.dtype.hasobject:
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
        elif hasattr(type(value), "detach") and hasattr(
            type(value), "numpy"
        ):  # a tensor's pickle has addresses
            self.add(value.detach().cpu().numpy())
        elif callable(value) and "__wrapped__" in getattr(value, "__dict__", ()):
            self.add(value.__wrapped__)
        else:
            self.add((type(value), _contents(value)), names)

    def add_function(self, function: FunctionType) -> None:
        super().add_function(function)
        for name in _imports(function.__code__):  # inside a function, so perhaps not made yet
            spec = importlib.util.find_spec(name.partition(".")[0]) if name else None
            if spec and spec.has_location and not str(spec.origin).startswith((*_INSTALLED, sys.base_prefix)):
                self.add(importlib.import_module(name), function.__code__.co_names)

    def add_class(self, cls: type) -> None:
        for base in cls.__mro__:
            if package_of(base) == "olgame" and base is not cls:
                self.add(base)
            elif not self.is_foreign(base):
                self.add([item for item in vars(base).items() if _is_written(*item)])


def _is_written(name: str, member: Any) -> bool:
    """Whether a class's member comes from its author, and not from Python or `dataclass`."""
    code = getattr(member, "__code__", None)
    return not name.startswith("__") or (code is not None and code.co_filename != "<string>")


def _imports(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "IMPORT_NAME")


def _contents(value: Any) -> Any:
    """What pickle would save. A lock or an open file has nothing."""
    if isinstance(value, Mapping):
        return list(value.items())
    try:
        parts = value.__reduce_ex__(4)
    except Exception:
        return None if isinstance(value, ModuleType) else getattr(value, "__dict__", None)
    return parts if isinstance(parts, str) else [list(p) if isinstance(p, Iterator) else p for p in parts[1:]]
