"""What a match could leave behind outside its private copy of a player."""

import contextlib
import pickle
from typing import Any

from olgame.players import Player
from olgame.players.reach import Reach


def snapshot(player: Player) -> dict[str, bytes]:
    """All that outlives the player's copy: class attributes, and the globals and closures of its methods."""
    pictures = {}
    for name, value in Reach(player).variables.items():
        with contextlib.suppress(Exception):  # what cannot be pickled cannot be compared
            pictures[name] = pickle.dumps(value)
    return pictures


def changed(player: Player, before: dict[str, bytes]) -> dict[str, Any]:
    """The values that differ from the snapshot, by name."""
    values = Reach(player).variables
    return {name: values[name] for name, picture in snapshot(player).items() if picture != before.get(name)}
