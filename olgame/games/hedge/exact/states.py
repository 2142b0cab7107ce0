"""The states that losses of 0 and 1 can reach, and how each move leads from one to the next."""

import math

import numpy as np
from numpy.typing import NDArray

from olgame.arrays import Matrix


def count_states(n: int, t: int, *, ordered: bool, shifted: bool = True) -> int:
    """How many states can be reached in `t` rounds."""
    if ordered:
        return math.comb(t + n - shifted, n - shifted)
    return int((t + 1) ** n - shifted * t**n)


def count_visits(n: int, horizon: int, *, ordered: bool, shifted: bool = True) -> int:
    """The number of pairs of a round and a state that it can start in."""
    if ordered:
        return math.comb(horizon + n - shifted, n + 1 - shifted)
    return int(horizon**n if shifted else sum(t**n for t in range(1, horizon + 1)))


def all_moves(n: int) -> Matrix:
    """Every row of zeros and ones. Row m holds the bits of m."""
    return (np.arange(2**n)[:, None] >> np.arange(n) & 1).astype(np.float64)


class States:
    """The actions' totals: less their minimum if `shifted`, and in rising order if `ordered`.

    States are numbered by their largest entry, so the first `reach[t]` are those that t rounds can reach,
    and state 0 is the start. Check the size first: the tables have `2**n` entries for each state.

    >>> states = States(2, 2, ordered=True)
    >>> states.gaps.tolist(), states.reach.tolist(), states.moves.tolist()
    ([[0, 0], [0, 1], [0, 2]], [1, 2, 3], [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]])
    >>> states.next.tolist(), states.rise.tolist()
    ([[0, 1, 1], [1, 0, 2]], [[0, 0, 0], [0, 1, 0]])
    """

    gaps: NDArray[np.int32]
    """A row for each state."""
    reach: NDArray[np.int64]
    moves: Matrix
    """Row m holds the bits of m. If `shifted`, all ones is left out, since it does what all zeros does."""
    next: NDArray[np.int32]
    """By state and move, for the states that a round can start in."""
    rise: NDArray[np.int8]
    """Likewise: what the move adds to the least total."""

    def __init__(self, n: int, horizon: int, *, ordered: bool, shifted: bool = True) -> None:
        self.n, self.horizon, self.ordered, self.shifted = n, horizon, ordered, shifted
        gaps = self._list()
        keys = self._keys(gaps.T)
        order = keys.argsort()
        self.gaps, self._sorted_keys = gaps[order], keys[order]
        self.reach = np.searchsorted(self.gaps.max(axis=1), np.arange(horizon + 1), side="right")
        self.moves = all_moves(n)[: 2**n - shifted]
        bits = self.moves.astype(np.int32)

        before = np.ascontiguousarray(self.gaps[: self.reach[-2]].T)  # NumPy is slow along short rows
        least = before.min(axis=0)
        self.next = np.empty((len(least), len(bits)), np.int32)
        self.rise = np.empty(self.next.shape, np.int8)
        for m, move in enumerate(bits):
            after = before + move[:, None]
            self.next[:, m], self.rise[:, m] = self.index(after.T), after.min(axis=0) - least

    def index(self, totals: NDArray[np.integer]) -> NDArray[np.int64]:
        """The state of each row of whole totals."""
        columns = totals.T - totals.T.min(axis=0) if self.shifted else totals.T
        return np.searchsorted(
            self._sorted_keys, self._keys(np.sort(columns, 0) if self.ordered else columns)
        )

    def _keys(self, columns: NDArray[np.integer]) -> NDArray[np.int64]:
        digits = (columns.max(axis=0), *columns[::-1])
        return np.asarray(np.ravel_multi_index(digits, (self.horizon + 1,) * len(digits)))

    def _list(self) -> NDArray[np.int32]:
        """Every state, built up one action at a time."""
        rows = np.zeros((1, 0), np.int32)
        for i in range(self.n):
            low = rows[:, -1] if self.ordered and i else np.zeros(len(rows), np.int32)
            counts = self.horizon + 1 - low
            if self.shifted and i == (0 if self.ordered else self.n - 1):  # the last chance of a zero
                counts[rows.all(axis=1)] = 1
            column = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts - low, counts)
            rows = np.column_stack([np.repeat(rows, counts, axis=0), column.astype(np.int32)])
        return rows
