"""Projections in the norm of a positive definite matrix."""

import math

import numpy as np

from olgame.arrays import Matrix, Vector
from olgame.core.spaces import IN_BALL, SUMS_TO_ONE, nearest
from olgame.native import function
from olgame.numerics import add, assign, blend, dot, project_in_norm, times


@function()
def nearest_in_norm(point: Vector, matrix: Matrix, form: int, low: float, high: float) -> Vector:
    """The x of a ball, box or simplex with the least `(x - point) @ matrix @ (x - point)`."""
    if form == SUMS_TO_ONE:
        return project_in_norm(point, matrix)
    x = _on_ball(point, matrix, high) if form == IN_BALL else _on_box(point, matrix, low, high)
    nearest(x, form, low, high)
    return x


@function()
def _on_ball(point: Vector, matrix: Matrix, radius: float) -> Vector:
    """x solves (matrix + shift I) x = matrix point. Newton's method on 1 / |x| finds the shift from below."""
    x, shift = assign(np.empty(len(point)), point), 0.0
    if dot(x, x) <= radius * radius:
        return x
    pull, held = times(matrix, point), np.zeros(len(point))
    for _ in range(50):
        lower = _factor(matrix, shift, held)
        x = _solve(lower, pull)
        excess = math.sqrt(dot(x, x)) / radius - 1
        if excess < 1e-13:
            break
        shift += excess * dot(x, x) / dot(x, _solve(lower, x))
    return x


@function()
def _on_box(point: Vector, matrix: Matrix, low: float, high: float) -> Vector:
    """An active-set method: solve on a face, stop at a side in the way, and leave one that pulls inwards."""
    n = len(point)
    x, held = np.empty(n), np.zeros(n)  # -1 at the low side and +1 at the high one
    for i in range(n):
        x[i], held[i] = min(max(point[i], low), high), 1.0 * (point[i] > high) - (point[i] < low)
    for _ in range(10 * n + 10 if dot(held, held) else 0):  # rounding could make it cycle
        pull = times(matrix, blend(point, 1.0, x, -1.0))
        for i in range(n):
            pull[i] *= held[i] == 0
        step = _solve(_factor(matrix, 0.0, held), pull)
        length, changed = 1.0, -1
        for i in range(n):
            room = (high if step[i] > 0 else low) - x[i]
            if abs(room) < length * abs(step[i]):
                length, changed = room / step[i], i
        add(x, step, length)
        if changed >= 0:
            x[changed], held[changed] = (high, 1.0) if step[changed] > 0 else (low, -1.0)
            continue
        pull, strongest = times(matrix, blend(point, 1.0, x, -1.0)), 0.0
        for i in range(n):
            if -held[i] * pull[i] > strongest:
                strongest, changed = -held[i] * pull[i], i
        if changed < 0:
            break
        held[changed] = 0.0
    return x


@function()
def _factor(matrix: Matrix, shift: float, held: Vector) -> Matrix:
    """Cholesky's factor of matrix + shift I, with the identity's row and column wherever `held` is not 0."""
    lower = np.zeros((len(held), len(held)))
    for i in range(len(held)):
        row = lower[i]
        for j in range(i):
            if held[i] == 0 and held[j] == 0:
                row[j] = (matrix[i, j] - dot(row[:j], lower[j][:j])) / lower[j, j]
        row[i] = 1.0 if held[i] else math.sqrt(matrix[i, i] + shift - dot(row[:i], row[:i]))
    return lower


@function()
def _solve(lower: Matrix, vector: Vector) -> Vector:
    """The x with `lower @ lower.T @ x == vector`."""
    x = np.empty(len(vector))
    for i in range(len(x)):
        x[i] = (vector[i] - dot(lower[i][:i], x[:i])) / lower[i, i]
    for i in range(len(x) - 1, -1, -1):
        x[i] /= lower[i, i]
        add(x[:i], lower[i][:i], -x[i])
    return x
