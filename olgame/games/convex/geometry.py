"""Balls, boxes and simplices: their sizes, and the least of a function on them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from olgame.arrays import Vector
from olgame.core.spaces import IN_BALL, SUMS_TO_ONE, Space
from olgame.native import elementwise, function
from olgame.numerics import argmin, assign, dot, fill, hardmin

LARGEST = 1e50  # of a domain's size or a rate, so that no square of their product overflows
TINY = 1e-140  # below this, squares lose their digits


def reach_and_diameter(space: Space) -> tuple[float, float]:
    """The greatest distance from its centre, and between two of its points."""
    low, high = space.bounds
    if space.form == SUMS_TO_ONE:
        return math.sqrt(1 - 1 / space.size), math.sqrt(2.0 * (space.size > 1))
    diameter = (high - low) * (1.0 if space.form == IN_BALL else math.sqrt(space.size))
    return diameter / 2, diameter


@elementwise(writes=["out"], reduces=["sum"])
def shifted(out: Vector, point: Vector, direction: Vector, scale: float) -> Any:
    """Set `out` to `point + scale * direction`, and return its squared length."""
    moved = point + scale * direction
    return moved, moved * moved


@function()
def lowest(direction: Vector, form: int, low: float, high: float, is_extreme: bool) -> Vector:
    """The point of a space with the least inner product: of several, an extreme one or else their centre."""
    point = np.zeros(len(direction))
    if form == IN_BALL:
        length = math.sqrt(dot(direction, direction))
        if length > TINY:
            assign(point, direction, -high / length)
        elif is_extreme:
            point[0] = high
    elif form == SUMS_TO_ONE:
        if not is_extreme:
            return hardmin(direction)
        point[argmin(direction)] = 1.0
    else:
        fill(point, high if is_extreme else (low + high) / 2)
        for i in range(len(point)):
            if direction[i] != 0:
                point[i] = low if direction[i] > 0 else high
    return point


def minimise(objective: Callable[[Vector], Any], space: Space, start: Vector, has_gradient: bool) -> Vector:
    """Where a convex function is least, numerically. With `has_gradient` it returns that beside its value."""
    from scipy.optimize import minimize

    # The solver's tolerance is absolute, so it works on a space of size 1.
    centre, (reach, _) = space.centre(), reach_and_diameter(space)
    ends = [(end - centre[0]) / reach for end in space.bounds]
    constraints: dict[int, Any] = {
        IN_BALL: {"type": "ineq", "fun": lambda u: 1 - u @ u, "jac": lambda u: -2 * u},
        SUMS_TO_ONE: {"type": "eq", "fun": np.sum, "jac": np.ones_like},
    }

    def scaled(u: Vector) -> Any:
        found = objective(np.clip(centre + reach * u, *space.bounds))
        return (found[0], found[1] * reach) if has_gradient else found

    found = minimize(
        scaled,
        (start - centre) / reach,
        jac=has_gradient or "3-point",
        method="SLSQP",
        bounds=[ends] * space.size,
        constraints=constraints.get(space.form, ()),
        options={"ftol": 1e-14, "maxiter": 200 + 20 * space.size},
    )
    return space.project(centre + reach * found.x) if np.isfinite(found.x).all() else start
