"""Finds the built-in games and players, which are plug-ins that the rest of olgame never names."""

import contextlib
import functools
import importlib
import inspect
import pkgutil
from typing import Any

from olgame.core import LEARNER, NATURE, Game, Player
from olgame.core.casting import cast_for
from olgame.core.component import Component
from olgame.errors import BadInput
from olgame.native import is_own

_PACKAGES = {LEARNER: "olgame.agents", NATURE: "olgame.adversaries"}


def games() -> dict[str, type[Game]]:
    """The built-in games, by the name that the command line and the environments' ids give each."""
    return importlib.import_module("olgame.games").GAMES


def usual_sizes(cls: type[Game], horizon: int) -> dict[str, int]:
    """Values for those of a game's sizes that have no default."""
    sizes = {"n": 2, "dim": 3, cls.sized_by: 3, "horizon": horizon}
    return {name: size for name, size in sizes.items() if name in required(cls)}


def discover(package: str) -> dict[str, type[Player]]:
    """The public player classes that the package's modules define, by name."""
    found = {}
    for entry in pkgutil.iter_modules(importlib.import_module(package).__path__, f"{package}."):
        for name, value in vars(importlib.import_module(entry.name)).items():
            if isinstance(value, type) and issubclass(value, Player):
                if value.__module__ == entry.name and not name.startswith("_"):
                    found[name] = value
    return dict(sorted(found.items()))


@functools.cache
def built_in(side: str) -> dict[str, type[Player]]:
    """The built-in players of "learner" or "nature", by name."""
    return discover(_PACKAGES[side])


def everyone(game: Game, side: str, but: tuple[str, ...] = ()) -> list[Any]:
    """Every built-in player that can play one side of the game with no arguments.

    `Random` is among them only in a user's game, since the built-in ones have random players of their own.
    """
    players, classes = [], built_in(side) | {"Random": built_in(NATURE)["Random"]}
    for name, cls in classes.items():
        with contextlib.suppress(BadInput):
            if name not in but and not required(cls) and not (name == "Random" and is_own(type(game))):
                cast_for(game, player := cls(), side)
                players.append(player)
    return players


def required(cls: type) -> list[str]:
    """The parameters that have no default."""
    parameters = inspect.signature(cls).parameters.values()
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return [parameter.name for parameter in named if parameter.default is parameter.empty]


def is_built_in(part: Any) -> bool:
    """Whether a game, a player or a measure, and all that it holds, is olgame's own code or plain data."""
    if isinstance(part, Component):
        return is_own(type(part)) and all(map(is_built_in, part.parameters().values()))
    if hasattr(type(part), "as_record"):
        return is_own(type(part)) and all(map(is_built_in, vars(part).values()))
    if isinstance(part, dict | list | tuple):
        return all(map(is_built_in, part.items() if isinstance(part, dict) else part))
    return not callable(part)
