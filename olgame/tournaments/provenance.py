"""What a match was played with: enough to know it again, and to play it again."""

import contextlib
import functools
import importlib.metadata
import inspect
import platform
import tokenize
from typing import Any

from olgame import native
from olgame.catalogue import is_built_in
from olgame.storage.fingerprints import fingerprint
from olgame.tournaments.pairings import Pairing


def identify(part: Any) -> tuple[str, str | None]:
    """A game's or a player's id, which changes with its parameters, its data and all the code it reaches.

    With it comes what could not be read, if anything. The id is then a new one each time.
    """
    key, unreadable = fingerprint(part)
    return key[:16], unreadable


def describe(pairing: Pairing, ids: tuple[str, ...] | None = None) -> dict[str, Any]:
    """The machine, and the game and players by id (or by label, where ids were not needed)."""
    parts: dict[str, Any] = {"machines": {" ".join(machine().values()): machine()}}
    for place, name in enumerate(("games", "learners", "adversaries")):
        part, label = pairing[place], pairing.labels[place]
        key = f"{ids[place]} {label}" if ids else label
        parts[name] = {key: {"label": label, "repr": repr(part), "source": _source(part)}}
    return parts


def _source(part: Any) -> str | None:
    """A user's class, or the function that it holds, where Python can still find the text."""
    if is_built_in(part):
        return None
    own = native.is_own(type(part))
    held: Any = next(filter(callable, part.parameters().values()), None) if own else type(part)
    held = getattr(held, "py_func", held)
    definition: Any = held if inspect.isfunction(held) or inspect.isclass(held) else type(held)
    return _text(definition)


@functools.lru_cache(maxsize=256)
def _text(definition: Any) -> str | None:
    with contextlib.suppress(OSError, TypeError, SyntaxError, tokenize.TokenError):  # edited since
        return inspect.getsource(definition)
    if not inspect.isclass(definition):
        return None
    # Python cannot find a notebook's class, but it can find the methods.
    methods = [_text(value) for value in vars(definition).values() if inspect.isfunction(value)]
    bases = ", ".join(base.__name__ for base in definition.__bases__)
    head = f"class {definition.__name__}({bases}):  # only its methods could be found\n"
    return head + "\n".join(filter(None, methods)) if any(methods) else None


@functools.cache
def machine() -> dict[str, str]:
    versions = {name: importlib.metadata.version(name) for name in ("olgame", "numpy", "numba")}
    return versions | {
        "python": platform.python_version(),
        "system": platform.platform(),
        "cpu": native.processor(),
    }
