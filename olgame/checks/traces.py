"""What a match could leave behind outside its private copy of a player."""

import contextlib
import inspect
import numbers
import pickle
import random
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from olgame.native import is_own
from olgame.players import Player

GENERATORS = np.random.Generator, np.random.RandomState, random.Random


def shared_values(player: Player) -> dict[str, Any]:
    """All that outlives the player's copy: class attributes, and the globals and closures of its methods."""
    found: dict[str, Any] = {"numpy.random": np.random.mtrand._rand, "the random module": random._inst}
    for cls in type(player).__mro__:
        if not is_own(cls) and cls is not object:
            for name, value in vars(cls).items():
                if isinstance(value, FunctionType):
                    found.update(_reached_by(value, set()))
                elif not name.startswith("__"):
                    found[f"{cls.__name__}.{name}"] = value
    for value in player.parameters().values():
        if isinstance(value, Player):
            found.update(shared_values(value))
        elif isinstance(value, FunctionType):
            found.update(_reached_by(value, set()))
    return found


def _reached_by(function: FunctionType, seen: set[FunctionType]) -> Iterator[tuple[str, Any]]:
    seen.add(function)
    yield f"a default argument of {function.__name__}", function.__defaults__
    with contextlib.suppress(ValueError):  # a closure's cell that is still empty
        variables = inspect.getclosurevars(function)
        for name, value in {**variables.globals, **variables.nonlocals}.items():
            if not isinstance(value, FunctionType | ModuleType | type):
                yield name, value
            elif (
                isinstance(value, FunctionType)
                and value not in seen
                and value.__globals__ is function.__globals__
            ):
                yield from _reached_by(value, seen)


def snapshot(player: Player) -> dict[str, bytes]:
    pictures = {}
    for name, value in shared_values(player).items():
        with contextlib.suppress(Exception):  # what cannot be pickled cannot be compared
            pictures[name] = pickle.dumps(value)
    return pictures


def changed(player: Player, before: dict[str, bytes]) -> tuple[list[str], list[str]]:
    """The generators, and the other shared values, that differ from the snapshot."""
    values = shared_values(player)
    names = [name for name, picture in snapshot(player).items() if picture != before.get(name)]
    generators = [name for name in names if isinstance(values[name], GENERATORS)]
    return generators, [name for name in names if name not in generators]


def numbers_among(player: Player, names: list[str]) -> list[str]:
    """Those of the named shared values that are numbers."""
    values = shared_values(player)
    return [name for name in names if isinstance(values.get(name), numbers.Number)]
