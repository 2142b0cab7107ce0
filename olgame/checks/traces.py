"""What a match could leave behind outside its private copy of a player."""

import contextlib
import pickle
from typing import Any

from olgame.core.component import Component
from olgame.core.randomness.reach import Reach
from olgame.core.seat import Seat


def snapshot(player: Component) -> dict[str, bytes]:
    """All that outlives the player's copy: class attributes, and the globals and closures of its methods."""
    pictures = {}
    for name, value in Reach(player).variables.items():
        with contextlib.suppress(Exception):  # what cannot be pickled cannot be compared
            pictures[name] = pickle.dumps(value)
    return pictures


def changed(player: Component, before: dict[str, bytes]) -> dict[str, Any]:
    """The values that differ from the snapshot, by name."""
    values = Reach(player).variables
    return {name: values[name] for name, picture in snapshot(player).items() if picture != before.get(name)}


def generators_drawn(seat: Seat) -> list[str]:
    """The other generators than `rng` that its occupant has drawn from."""
    return [name for randomness in seat.randomness() for name in randomness.generators_drawn()]
