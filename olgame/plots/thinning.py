"""Fits more data than a picture has room for, so that swings and outliers still show."""

import numpy as np

from olgame.arrays import Matrix


def condensed(table: Matrix, groups: int, slots: int) -> Matrix:
    """At most `groups * slots` rows, which show each column's spread in each group of neighbouring rows.

    A mean would draw alternating zeros and ones as 0.5, and a stride as one of the two. So a group's values
    are sorted into its slots, in the direction of their first swing, with the extremes at the ends.

    >>> condensed(np.array([[1.0, 0.0], [0.0, 1.0]] * 4), 1, 4).tolist()
    [[1.0, 0.0], [1.0, 0.0], [0.0, 1.0], [0.0, 1.0]]
    """
    if len(table) <= groups * slots:
        return table
    # Groups of even length all begin on the same side of a swing, so its stripes are regular.
    edges, parts = 2 * (np.arange(1, groups) * (len(table) // 2) // groups), []
    for group in np.split(table, edges):
        rising = np.sort(group, axis=0)
        starts = np.arange(slots) * len(group) // slots
        means = np.add.reduceat(rising, starts) / np.diff(starts, append=len(group))[:, None]
        means[0], means[-1] = rising[0], rising[-1]
        parts.append(np.where(group.argmax(axis=0) < group.argmin(axis=0), means[::-1], means))
    return np.concatenate(parts)


def scattered(points: Matrix, most: int) -> Matrix:
    """At most that many of the points: the first in each cell of a grid, so that no cluster is lost."""
    kept, cells = points, 2**10
    while len(kept) > most:
        low, span = points.min(axis=0), np.ptp(points, axis=0).max() or 1.0
        places = ((kept - low) / span * (cells - 1)).astype(np.int64) @ cells ** np.arange(points.shape[1])
        kept, cells = kept[np.sort(np.unique(places, return_index=True)[1])], cells * 3 // 4
    return kept
