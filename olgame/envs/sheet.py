"""The Python side of a lens: spaces, arrays, and what is wrong with an action."""

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from olgame.envs.lens import Lens, Options
from olgame.errors import IllegalMove
from olgame.games import Game

_NONE_SKIPPED = np.zeros(1, np.int64)


class Sheet:
    """One seat's spaces and arrays, with a row for each environment."""

    def __init__(self, lens: type[Lens], game: Game, options: Options, rows: int) -> None:
        self.lens, self.options, self.facts = lens, options, game.facts()
        self.first: Any = None  # the first of its lenses
        self.action_space = lens.action_space(game, options)
        self.low, self.high = lens.legal_range(self.action_space)
        self.whole = isinstance(self.action_space, Discrete)
        lengths, lows, highs = zip(*lens.observation_parts(game), strict=True)
        low, high = (np.repeat(ends, lengths).astype(np.float32) for ends in (lows, highs))
        self.observation_space = Box(low, high)
        self.columns: dict[str, int | slice] = {}
        width = 0
        for name, length in lens.exact_parts(game).items():
            self.columns[name] = width if length is None else slice(width, width + length)
            width += length or 1
        self.actions = np.zeros((rows, math.prod(self.action_space.shape or ())))
        self.observations = np.zeros((rows, sum(lengths)), np.float32)
        self.exact = np.zeros((rows, width))

    def info(self) -> dict[str, Any]:
        """What the first row's seat was last shown."""
        exact, info = self.exact, {}
        for name, columns in self.columns.items():
            info[name] = exact[0, columns].copy()
        return self._typed(info) if self.lens.indices else info

    def all_info(self) -> dict[str, Any]:
        info = {name: self.exact[:, columns].copy() for name, columns in self.columns.items()}
        return self._typed(info) if self.lens.indices else info

    def _typed(self, info: dict[str, Any]) -> dict[str, Any]:
        return info | {name: info[name].astype(np.int64) for name in self.lens.indices}

    def write(self, actions: Any, batch: tuple[int, ...] = ()) -> str | None:
        """Take one action, or a batch, and say what is wrong with its form. Its range is checked later."""
        try:
            array = np.asarray(actions)
        except ValueError:
            return "rows of unequal length"
        width = self.actions.shape[1]
        if array.dtype.kind not in "fiub":
            return f"{actions!r:.60}"
        if array.shape == (*batch, width):
            self.actions[...] = array
        elif array.shape == batch and width == 1:
            self.actions[:, 0] = array
        else:
            return f"an array of shape {array.shape}"
        return None

    def first_fault(self, skipped: Any = _NONE_SKIPPED) -> tuple[int, str | None]:
        """The first row whose action is out of range, and what it holds."""
        place = self.first.first_illegal(skipped)
        if place < 0:
            return 0, None
        row, column = divmod(place, self.actions.shape[1])
        value = self.actions[row, column]
        return row, f"{value:g}" if self.whole else f"{value} at index {column}"

    def illegal(self, who: str, fault: str, round_: int) -> IllegalMove:
        return IllegalMove(f"{who} played {fault} in round {round_}; an action must fit {self.action_space}")
