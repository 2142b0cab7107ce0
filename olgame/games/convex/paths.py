"""The best comparator that moves, along a path of a given length."""

import math
from typing import Any

import numpy as np

from olgame.arrays import Matrix, Vector
from olgame.core.spaces import BOUNDED, SUMS_TO_ONE, nearest
from olgame.games.convex.geometry import lowest
from olgame.measures import DynamicRegret
from olgame.native import function
from olgame.numerics import add, assign, dot, project, total

TOLERANCE = 1e-4  # as a share of what moving gains
_BATCH, _BATCHES = 50, 200  # steps between two looks at the gap, and the most looks


def path_allowed(game: Any, measure: Any) -> float | None:
    """The longest path that a `DynamicRegret` allows, or None for any other measure."""
    return min(measure.path, game.diameter * (game.horizon - 1)) if type(measure) is DynamicRegret else None


def gain_from_moving(game: Any, data: Matrix, length: float) -> float:
    """How much less the best path of at most this length loses than the best fixed point.

    It is the gain of a path that keeps to the length, so it is never too large. A dual bound tells when it is
    within `TOLERANCE`. The losses are taken as bend |x|^2 / 2 + slope.x, on a set of about unit size.
    """
    bend, unit = float(game.is_quadratic), 1.0 if game.form == SUMS_TO_ONE else game.reach
    origin = game.centre[0] if game.form == BOUNDED else 0.0  # far from 0, the sums would cancel
    slopes = np.array((origin - data) / unit if bend else data, order="C")
    shape = game.form, (game.low - origin) / unit, (game.high - origin) / unit
    length = min(length, game.diameter * len(data)) / unit
    fixed = _leaders(slopes.mean(axis=0, keepdims=True), bend, *shape)[0]

    def gain(path: Matrix, slopes_met: Matrix = slopes) -> float:
        return float((bend * (fixed + path) / 2 * (fixed - path) + slopes * fixed - slopes_met * path).sum())

    def shortened(path: Matrix) -> Matrix:
        travelled = _norms(np.diff(path, axis=0)).sum()
        return path if travelled <= length else fixed + (path - fixed) * (length / travelled)

    free = _leaders(slopes, bend, *shape)
    found, most = max(gain(shortened(free)), 0.0), gain(free) if length > 1e-100 else 0.0
    points, moves = np.tile(fixed, (len(data), 1)), np.zeros((len(data) + 1, game.dim))
    pulls, prices = np.zeros_like(points), np.zeros_like(moves)
    stay = math.sqrt(len(data) / (1 + length))  # the root of the rounds between two crossings
    size = max(_norms(slopes - bend * slopes.mean(axis=0)).mean(), 1e-100)
    rates = np.array([size / stay**2 + bend / 4, size * stay**2])
    for batch in range(_BATCHES):
        if most - found <= TOLERANCE * most + 1e-12 * size * len(data):
            break
        before = [part.copy() for part in (points, moves, pulls, prices)]
        _steps(slopes, bend, *shape, length, points, moves, pulls, prices, rates[0], rates[1])
        priced = slopes - np.diff(prices, axis=0)
        found = max(found, gain(shortened(points)))
        most = min(most, gain(_leaders(priced, bend, *shape), priced) + length * _norms(prices).max())
        # Each rate moves towards the ratio at which its multipliers and its variables change.
        changes = [np.linalg.norm(a - b) for a, b in zip(before, (points, moves, pulls, prices), strict=True)]
        ratios = (np.array(changes[2:]) + 1e-12 * rates) / (np.array(changes[:2]) + 1e-12)
        rates *= np.clip(ratios / rates, 0.1, 10) ** (0.5 / (1 + batch / 10))
    return found * unit ** (1 + bend)


def _norms(rows: Matrix) -> Vector:
    return np.sqrt((rows * rows).sum(axis=1))


@function()
def _leaders(slopes: Matrix, bend: float, form: int, low: float, high: float) -> Matrix:
    """Each round's own best point."""
    points = np.empty(slopes.shape)
    for t in range(len(slopes)):
        if bend:
            nearest(assign(points[t], slopes[t], -1.0), form, low, high)
        else:
            assign(points[t], lowest(slopes[t], form, low, high, False))
    return points


@function()
def _steps(
    slopes: Matrix,
    bend: float,
    form: int,
    low: float,
    high: float,
    length: float,
    points: Matrix,
    moves: Matrix,
    pulls: Matrix,
    prices: Matrix,
    near: float,
    stiff: float,
) -> None:
    """Steps of ADMM. A free path is tied to `points` in the set, and its changes to `moves` of that length.

    `pulls` and `prices` are the multipliers of the two ties, and `near` and `stiff` their rates. Move t leads
    to point t, and the first and the last stay 0.
    """
    rounds, dim = slopes.shape
    path, pivots, sizes = np.zeros((rounds + 1, dim)), np.empty(rounds), np.zeros(rounds)
    for t in range(rounds):  # the free path solves a tridiagonal system
        diagonal = near + stiff * (t < rounds - 1)
        pivots[t] = 1 / (diagonal + (stiff * (1 - stiff * pivots[t - 1]) if t else 0.0))
    for _ in range(_BATCH):
        for t in range(rounds):
            for i in range(dim):
                tied = stiff * (moves[t, i] - moves[t + 1, i]) - prices[t, i] + prices[t + 1, i]
                path[t, i] = pivots[t] * (near * points[t, i] - pulls[t, i] + tied + stiff * path[t - 1, i])
        for t in range(rounds - 2, -1, -1):
            add(path[t], path[t + 1], stiff * pivots[t])
        for t in range(rounds):
            for i in range(dim):
                points[t, i] = (near * path[t, i] + pulls[t, i] - slopes[t, i]) / (bend + near)
            nearest(points[t], form, low, high)
            for i in range(dim):
                pulls[t, i] += near * (path[t, i] - points[t, i])
                moves[t, i] = path[t, i] - path[t - 1, i] + prices[t, i] / stiff if t else 0.0
            sizes[t] = math.sqrt(dot(moves[t], moves[t])) / length
        shares = project(sizes) if total(sizes) > 1 else sizes
        for t in range(1, rounds):
            kept = shares[t] / sizes[t] if shares[t] > 0 else 0.0
            assign(prices[t], moves[t], stiff * (1 - kept))
            assign(moves[t], moves[t], kept)
