"""Gauss-Legendre quadrature, and the chances of a perturbed leader."""

import math
from typing import Any

import numpy as np

from olgame.arrays import Matrix, Vector
from olgame.native import function, sweep
from olgame.numerics.vectors import assign, fill, normalise, total

_MOST_NODES = 20  # exact for 40 actions, and within rounding for exp(-x) on [0, _REACH]
_REACH = 36.0  # exp(-36) is float64's rounding


@function()
def new_quadrature(n: int) -> Matrix:
    """What `leader_chances` needs for n actions: nodes in (0, 1), their weights, and a row to work in."""
    count = min((n + 1) // 2, _MOST_NODES)
    rule = np.zeros((3, count))
    for k in range(count):
        x, slope = math.cos(math.pi * (k + 0.75) / (count + 0.5)), 1.0
        for _ in range(6):  # Newton's method on Legendre's polynomial
            value, before = x, 1.0
            for j in range(2, count + 1):
                value, before = ((2 * j - 1) * x * value - (j - 1) * before) / j, value
            slope = count * (before - x * value) / (1 - x * x)
            x -= value / slope
        rule[0, k], rule[1, k] = (1 - x) / 2, 1 / ((1 - x * x) * slope * slope)
    return rule


@sweep(writes=["products"])
def _times_factor(products: Any, nodes: Any, term: float) -> Any:
    return products * (1.0 - term * nodes)


@sweep(writes=["out"])
def _add_without_factor(out: Any, terms: Any, node: float, product: float) -> Any:
    return out + product * terms / (1.0 - terms * node)


@function()
def leader_chances(terms: Vector, out: Vector, rule: Matrix) -> Vector:
    """Set `out[i]` to a_i times the integral over [0, 1] of the product of 1 - a_j u, for every j but i.

    The `terms` a lie in [0, 1], the largest is 1, and they may not be `out`. Ties stay ties, to the bit.
    """
    nodes, products = rule[0], assign(rule[2], rule[1])
    end = _REACH / max(total(terms) - 1, _REACH)  # each integrand is below exp(-u (sum a - 1))
    for i in range(len(terms)):
        _times_factor(products, nodes, terms[i] * end)
    fill(out, 0.0)
    for k in range(len(nodes)):
        _add_without_factor(out, terms, nodes[k] * end, products[k])
    return normalise(out)
