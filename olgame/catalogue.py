"""Finds the built-in players, which are plug-ins: one to a file, in two folders."""

import contextlib
import importlib
import inspect
import pkgutil
from typing import Any

from olgame.errors import BadInput
from olgame.games import Game, Loss
from olgame.native import is_own
from olgame.players import Adversary, Learner, Player
from olgame.players.occupant import cast_for

_PACKAGES: dict[type[Player], str] = {Learner: "olgame.agents", Adversary: "olgame.adversaries"}


def discover(package: str) -> dict[str, type[Player]]:
    """The public player classes that the package's modules define, by name."""
    found = {}
    for entry in pkgutil.iter_modules(importlib.import_module(package).__path__, f"{package}."):
        for name, value in vars(importlib.import_module(entry.name)).items():
            if isinstance(value, type) and issubclass(value, Player):
                if value.__module__ == entry.name and not name.startswith("_"):
                    found[name] = value
    return dict(sorted(found.items()))


def built_in(side: type[Player]) -> dict[str, type[Player]]:
    """The built-in learners or adversaries, by name."""
    return discover(_PACKAGES[side])


def everyone(game: Game, side: type[Player]) -> list[Any]:
    """Every built-in learner or adversary that can play the game with no arguments."""
    players = []
    for cls in built_in(side).values():
        with contextlib.suppress(BadInput):
            if not required(cls):
                cast_for(game, player := cls(), side)
                players.append(player)
    return players


def required(cls: type[Player]) -> list[str]:
    """The parameters that have no default."""
    parameters = inspect.signature(cls).parameters.values()
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return [parameter.name for parameter in named if parameter.default is parameter.empty]


def is_built_in(part: Any) -> bool:
    """Whether a game or a player, and all that it holds, is olgame's own code or plain data."""
    if isinstance(part, Player | Game | Loss):
        held = part.parameters() if isinstance(part, Player) else vars(part)
        return is_own(type(part)) and all(map(is_built_in, held.values()))
    return not callable(part)
