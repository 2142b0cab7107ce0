"""The Hedge game on three or four actions, solved backwards from the last round.

A move is a vector of 0/1 losses, numbered by its bits. Each state is a linear program, and all of them have
the same constraint matrix, so its vertices are listed once and no solver is needed.
"""

import functools
import itertools

import numpy as np

from olgame.arrays import Indices, Matrix, Vector
from olgame.games.hedge.exact.states import States
from olgame.native import function

MAX_HORIZON = {3: 200, 4: 60}  # every attack prints the value, so solving must be quick
_TIGHT = 1e-13


def _moves(n: int) -> Indices:
    return np.arange(2**n)[:, None] >> np.arange(n) & 1


def _inverses(rows: Matrix, choices: list[tuple[int, ...]]) -> Matrix:
    """For each independent choice of rows, the map from all the rows' right-hand side to the solution."""
    picks = np.eye(len(rows))[np.array(choices)]
    picks = picks[abs(np.linalg.det(picks @ rows)) > 0.5]
    return np.linalg.solve(picks @ rows, picks)


@functools.cache
def _balanced(n: int) -> Matrix:
    """The extreme distributions over moves that give all actions the same mean loss."""
    moves = _moves(n)[:-1]
    rows = np.c_[np.ones(len(moves)), moves[:, 1:] - moves[:, :1]]
    chances = _inverses(rows, list(itertools.combinations(range(len(moves)), n)))[:, 0]
    chances = chances[chances.min(axis=1) > -1e-9]
    return chances[np.unique(chances > 1e-9, axis=0, return_index=True)[1]]


@functools.cache
def corners(n: int) -> Matrix:
    """Maps from a cap on each move's cost to the weights that meet n of the caps, stacked n rows apiece."""
    last = 2**n - 1  # every action loses, so its cap of 1 makes the weights sum to 1
    choices = [(*tight, last) for tight in itertools.combinations(range(1, last), n - 1)]
    return _kept(_inverses(_moves(n).astype(float), choices).reshape(-1, 2**n))


def _kept(table: Matrix) -> Matrix:
    table = np.require(table, requirements=["O", "C"])
    table.flags.writeable = False  # so players share it
    return table


@function()
def _rank(low: int, middle: int, high: int, n: int) -> int:
    """`States.index` of sorted gaps, in closed form. Three actions have no `low`."""
    if n == 3:
        return middle + high * (high + 1) // 2
    return low + middle * (middle + 1) // 2 + high * (high + 1) * (high + 2) // 6


@functools.lru_cache(maxsize=8)
def values(n: int, horizon: int) -> Matrix:
    """The regret still to come under best play, by the rounds left and the rank of the gaps.

    A gap is at most the rounds played, and one past the rounds left counts as equal to them.
    """
    states = States(n, horizon // 2 + 1, ordered=True)
    gains, reach = states.moves[:, 0] - states.rise, states.reach
    table = np.zeros((horizon + 1, reach[-2]))
    for left in range(1, horizon + 1):
        cap = min(left, horizon - left)
        count, ahead = reach[cap], table[left - 1]
        if cap + 1 >= left:
            ahead = ahead[states.index(np.minimum(states.gaps[: reach[cap + 1]], left - 1))]
        table[left, :count] = ((gains[:count] + ahead[states.next[:count]]) @ _balanced(n).T).max(axis=1)
    return _kept(table)


@function()
def outlook(table: Matrix, left: int, totals: Vector, move: int) -> float:
    """The learner's loss to come minus the best final total, from whole totals plus a move."""
    n, left = len(totals), min(max(left, 0), len(table) - 1)
    a, b, c = totals[0] + (move & 1), totals[1] + (move >> 1 & 1), totals[2] + (move >> 2 & 1)
    d = totals[3] + (move >> 3 & 1) if n == 4 else min(a, b, c)
    a, b, c, d = min(a, b), max(a, b), min(c, d), max(c, d)
    a, b, c, d = min(a, c), min(b, d), max(a, c), max(b, d)
    cap = min(left, len(table) - 1 - left)
    low, middle, high = min(b - a, c - a, cap), min(max(b, c) - a, cap), min(d - a, cap)
    return table[left, _rank(int(low), int(middle), int(high), n)] - a


@function()
def cost(weights: Vector, move: int) -> float:
    paid = 0.0
    for i in range(len(weights)):
        paid += weights[i] * (move >> i & 1)
    return paid


@function()
def best_weights(table: Matrix, maps: Matrix, left: int, totals: Vector) -> Vector:
    """Weights that concede nothing to any move: the mean of their set's corners, so ties stay ties."""
    n = len(totals)
    caps, corner, mean = np.ones(maps.shape[1]), np.zeros(n), np.zeros(n)
    totals = totals - totals.min()
    for move in range(1, len(caps) - 1):  # a cap of 1 on the others keeps a weight from going below 0
        caps[move] = min(outlook(table, left, totals, 0) - outlook(table, left - 1, totals, move), 1.0)
    for first in range(0, len(maps), n):
        for i in range(n):
            corner[i] = 0.0
            for move in range(len(caps)):
                corner[i] += maps[first + i, move] * caps[move]
        move = 1
        while move < len(caps) and cost(corner, move) <= caps[move] + _TIGHT:
            move += 1
        if move == len(caps):
            for i in range(n):
                mean[i] += corner[i] if corner[i] > _TIGHT else 0.0
    return mean / mean.sum()


@function()
def thin(table: Matrix, left: int, states: Matrix, shares: Vector) -> None:
    """Drop one of n + 1 mixed states, keeping their mean and not raising their mean outlook (Caratheodory).

    Each state is measured from its first action's total, so its first entry is 0.
    """
    count, n = states.shape
    free, row = np.eye(count), np.zeros(count)  # projects onto the changes of shares that keep the mean
    for i in range(n):
        square = 0.0
        for j in range(count):
            row[j] = 0.0
            for k in range(count):
                row[j] += free[j, k] * (states[k, i] - states[0, i] if i else 1.0)
            square += row[j] * row[j]
        if square > 1e-16:
            for j in range(count):
                for k in range(count):
                    free[j, k] -= row[j] * row[k] / square
    longest = 0
    for j in range(count):
        longest = j if free[j, j] > free[longest, longest] else longest
    slope = 0.0
    for j in range(count):
        slope += free[longest, j] * outlook(table, left, states[j], 0)
    step, dropped = np.inf, 0
    for j in range(count):
        row[j] = free[longest, j] if slope > 0 else -free[longest, j]
        if row[j] > 1e-12 and shares[j] < step * row[j]:
            step, dropped = shares[j] / row[j], j
    for j in range(count):
        shares[j] = 0.0 if j == dropped else max(shares[j] - step * row[j], 0.0)
