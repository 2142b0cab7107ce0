"""Finds the built-in players, which are plug-ins: one to a file, in two folders."""

import importlib
import pkgutil
import sys

from olgame.players import Player


def discover(package: str) -> dict[str, type[Player]]:
    """The public player classes that the package's modules define, by name."""
    found = {}
    for entry in pkgutil.iter_modules(sys.modules[package].__path__, f"{package}."):
        for name, value in vars(importlib.import_module(entry.name)).items():
            if isinstance(value, type) and issubclass(value, Player):
                if value.__module__ == entry.name and not name.startswith("_"):
                    found[name] = value
    return dict(sorted(found.items()))
