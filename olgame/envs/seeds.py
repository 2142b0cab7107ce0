"""Where the draws of each environment's next episode come from."""

import secrets
from typing import Any

import numpy as np

from olgame.arrays import Indices
from olgame.core.limits import MAX_SEED, checked_seed
from olgame.envs.episodes import Episodes
from olgame.errors import BadInput

_UNKNOWN = -1  # Gymnasium's seed for a generator that was set


class Seeds:
    """Each environment has a seed, or else a generator that was set, from which each episode draws one."""

    def __init__(self, count: int) -> None:
        self._count, self._seeds = count, dict[int, int]()
        self._generators: dict[int, np.random.Generator] = {}
        self._due = set(range(count))  # those whose next episode is the first of a seed

    def seed(self, index: int) -> int:
        if index not in self._seeds:  # chosen this late so that copies of an unused environment differ
            first = secrets.randbelow(MAX_SEED - self._count)
            self._seeds = {i: first + i for i in range(self._count)} | self._seeds
        return self._seeds[index]

    def set_seed(self, index: int, seed: Any) -> None:
        self._seeds[index] = checked_seed("seed", seed)
        self._generators.pop(index, None)
        self._due.add(index)

    def generator(self, index: int) -> np.random.Generator:
        if index not in self._generators:
            self._generators[index] = np.random.default_rng(self.seed(index))
        return self._generators[index]

    def set_generator(self, index: int, generator: Any) -> None:
        if not isinstance(generator, np.random.Generator):
            raise BadInput(
                f"np_random must be a generator, as np.random.default_rng(0) is, not {generator!r}"
            )
        self._seeds[index], self._generators[index] = _UNKNOWN, generator
        self._due.add(index)

    def pass_on(self, which: Indices, episodes: Episodes) -> None:
        """Give a new seed to those of these environments that are due one."""
        for index in sorted(self._due.intersection(which.tolist())) if self._due else ():
            if (seed := self.seed(index)) == _UNKNOWN:
                seed = int(self._generators[index].integers(MAX_SEED))
            else:
                self._due.remove(index)
            episodes.seeds[index], episodes.repeats[index] = seed, -1
