"""Loops for learners whose weights follow their regrets, or a rate that moves."""

import math
from typing import Any

from olgame.arrays import Vector
from olgame.native import function, sweep
from olgame.native.lanes import larger, multiply_add, where
from olgame.numerics.vectors import _exp2, _in_bits, decay, fill, greatest, normalise

_BITS = math.log2(math.e)
_NUDGE = 2.0**-7  # below it, seven terms of exp's series are exact in float64


@sweep(writes=["totals"], reduces=["sum", "min", "max"])
def advance(totals: Vector, floor: float, losses: Vector, weights: Vector) -> Any:
    """`totals += losses - floor`. Returns the weights' loss, and the least and the greatest total."""
    new = totals - floor + losses
    return new, weights * losses, new, new


@sweep(writes=["terms"], reduces=["sum"])
def _nudge(terms: Any, totals: Any, floor: float, change: float) -> Any:
    x = (totals - floor) * change
    series = x.like(1 / math.factorial(6))
    for k in range(5, -1, -1):
        series = multiply_add(series, x, 1 / math.factorial(k))
    term = terms * series
    return term, term


@function()
def slow_decay(terms: Vector, totals: Vector, floor: float, top: float, old: float, eta: float) -> float:
    """`decay` at the rate `eta`, given its `terms` at the higher rate `old`, and the greatest total.

    A small change of rate costs no exponential.
    """
    if old < 1e300 and (old - eta) * (top - floor) < _NUDGE:
        return _nudge(terms, totals, floor, old - eta)
    return decay(terms, totals, floor, eta)


@sweep(writes=["out"], reduces=["sum"])
def discount(out: Vector, weights: Vector, losses: Vector, floor: float, eta: float) -> Any:
    """Set `out` to `weights * exp(-eta * (losses - floor))`, and return its sum. As `decay` otherwise."""
    term = weights * _exp2((floor - losses) * _in_bits(eta))
    return term, term


@sweep(writes=["out"])
def affine(out: Vector, values: Vector, scale: float, offset: float) -> Any:
    """`out[:] = scale * values + offset`."""
    return scale * values + offset


@sweep(writes=["regrets", "squares"], reduces=["max"])
def add_regrets(regrets: Vector, squares: Vector, losses: Vector, paid: float) -> Any:
    """Add `paid - losses` to `regrets`, and its squares to `squares`. Returns the largest square."""
    regret = paid - losses
    return regrets + regret, squares + regret * regret, regret * regret


@sweep(writes=["out"])
def excess_over(out: Vector, values: Vector, divisors: Vector, offset: float) -> Any:
    """`out[:] = max(values, 0) / (divisors + offset)`."""
    return larger(values, 0.0) / (divisors + offset)


@sweep(writes=["last"], reduces=["min", "max"])
def replace(last: Vector, values: Vector) -> Any:
    """`last[:] = values`. Returns the least and the greatest change."""
    return values, values - last, values - last


@sweep(writes=["out"])
def add_squint(out: Vector, regrets: Vector, squares: Vector, eta: float, top: float) -> Any:
    """`out += eta * exp(eta * regrets - eta**2 * squares - top)`. No exponent may be above 700."""
    return out + eta * _exp2((eta * (regrets - eta * squares) - top) * _BITS)


@sweep(writes=["out"])
def _shares_of(out: Any, values: Any, top: float) -> Any:
    return where(values > 0.0, values / top, 0.0)


@sweep(writes=["out"], reduces=["sum", "sum"])
def _normal_terms(out: Any, shares: Any, sharpness: float) -> Any:
    term = _exp2(shares * shares * (sharpness * _BITS))
    return shares * term, term, shares * shares * term


@function()
def normal_weights(regrets: Vector, guess: float, out: Vector, spare: Vector) -> float:
    """Weights in proportion to `x * exp(s * x**2)`, where x is the positive regrets over the largest.

    It returns the s at which the mean of `exp(s * x**2)` is e, found by Newton's method from `guess`.
    """
    n, top = len(regrets), greatest(regrets)
    if top <= 0:
        fill(out, 1 / n)
        return guess
    shares, sharpness = _shares_of(spare, regrets, top), guess
    for _ in range(100):  # the mean's logarithm is convex, so a few steps do
        mass, slope = _normal_terms(out, shares, sharpness)
        step = (math.log(mass / n) - 1) * mass / slope
        if abs(step) < 1e-13:
            break
        sharpness = min(sharpness - step, 1 + math.log(n))
    normalise(out)
    return sharpness
