"""Fast, stable loops for players to share. They work from plain Python and from compiled code.

Each takes float64 vectors, and those that write to one return it. NumPy expressions work in compiled code
too, but allocate their result; these do not.
"""

import math

import numpy as np

from olgame.arrays import Vector
from olgame.native import function
from olgame.native.instructions import bits_of, from_bits, larger, multiply_add, smaller

_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_ROUNDER = 1.5 * 2.0**52 + 1023  # adding it leaves round(x) plus the exponent's bias in the low bits
_EXP = tuple(1 / math.factorial(k) for k in range(14))
_ATANH = tuple(2 / (2 * k + 1) for k in range(1, 11))
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@function()
def same_length(a: Vector, b: Vector) -> int:
    """The length of two vectors, which must agree."""
    if len(a) != len(b):
        raise ValueError("the vectors differ in length")
    return len(a)


@function(reorder=True)
def total(values: Vector) -> float:
    """The sum."""
    result = 0.0
    for i in range(len(values)):
        result += values[i]
    return result


@function(reorder=True)
def dot(a: Vector, b: Vector) -> float:
    """The inner product."""
    result = 0.0
    for i in range(same_length(a, b)):
        result += a[i] * b[i]
    return result


@function()
def least(values: Vector) -> float:
    """The smallest value. None may be NaN."""
    result = np.inf
    for i in range(len(values)):
        result = smaller(result, values[i])
    return result


@function()
def greatest(values: Vector) -> float:
    """The largest value. None may be NaN."""
    result = -np.inf
    for i in range(len(values)):
        result = larger(result, values[i])
    return result


@function()
def first_at(values: Vector, value: float) -> int:
    """The first index that holds `value`, or the length. With `least`, it is a fast `argmin`."""
    result = len(values)
    for i in range(len(values)):
        result = min(result, i if values[i] == value else len(values))
    return result


@function()
def fill(out: Vector, value: float) -> Vector:
    """Set every entry to `value`."""
    for i in range(len(out)):
        out[i] = value
    return out


@function()
def assign(out: Vector, values: Vector) -> Vector:
    """`out[:] = values`."""
    for i in range(same_length(out, values)):
        out[i] = values[i]
    return out


@function()
def add(out: Vector, values: Vector, scale: float = 1.0) -> Vector:
    """`out += scale * values`."""
    for i in range(same_length(out, values)):
        out[i] += scale * values[i]
    return out


@function()
def normalise(weights: Vector) -> Vector:
    """Scale non-negative weights in place to sum to 1. All zeros become uniform."""
    mass = total(weights)
    if mass == 0:
        return fill(weights, 1 / len(weights))
    if mass < 1e-300:  # its inverse would overflow
        mass = total(add(weights, weights, 1e300))
    scale = 1 / mass
    for i in range(len(weights)):
        weights[i] *= scale
    return weights


@function()
def exp_nonpositive(x: float) -> float:
    """`exp(x)` for x <= 0, within an ulp or two, in a form that vectorises. Below -708 it is 0."""
    shifted = multiply_add(x, 1 / math.log(2), _ROUNDER)
    k = shifted - _ROUNDER
    r = multiply_add(k, -_LN2_LOW, multiply_add(k, -_LN2_HIGH, x))
    # The Taylor series in pairs (Estrin's scheme), so that the terms do not wait for each other.
    c, r2 = _EXP, r * r
    r4 = r2 * r2
    low = multiply_add(multiply_add(c[5], r, c[4]), r2, multiply_add(c[3], r, c[2]))
    middle = multiply_add(multiply_add(c[9], r, c[8]), r2, multiply_add(c[7], r, c[6]))
    high = multiply_add(multiply_add(c[13], r, c[12]), r2, multiply_add(c[11], r, c[10]))
    series = 1.0 + multiply_add(multiply_add(multiply_add(high, r4, middle), r4, low), r2, r)
    return series * from_bits(bits_of(shifted) << 52) if x > -708.0 else 0.0


@function()
def log_one_plus(x: float) -> float:
    """`log1p(x)` for finite x > -1, within an ulp or two, in a form that vectorises."""
    y = 1.0 + x
    exponent = (bits_of(y) - _SQRT_HALF_BITS) >> 52
    f = from_bits(bits_of(y) - (exponent << 52)) - 1.0  # y = 2**exponent * (1 + f), with |f| < 0.42
    s = f / (2.0 + f)
    c, z = _ATANH, s * s
    z2 = z * z
    z4 = z2 * z2
    low = multiply_add(multiply_add(c[3], z, c[2]), z2, multiply_add(c[1], z, c[0]))
    high = multiply_add(multiply_add(c[7], z, c[6]), z2, multiply_add(c[5], z, c[4]))
    series = z * multiply_add(multiply_add(multiply_add(c[9], z, c[8]), z4, high), z4, low)
    k = np.float64(np.int32(exponent))
    lost = (x - (y - 1.0)) / y  # what rounding 1 + x dropped
    return multiply_add(k, _LN2_HIGH, f - (s * (f - series) - multiply_add(k, _LN2_LOW, lost)))


@function()
def softmin(totals: Vector, eta: float, out: Vector) -> Vector:
    """Weights in proportion to `exp(-eta * totals)`, for any eta in [0, inf] and totals of any size.

    Equal totals get bit-equal weights, which matters because ties steer adaptive adversaries.
    """
    smallest, rate = least(totals), min(eta, 1e300)  # inf * 0 would be NaN
    for i in range(same_length(totals, out)):
        out[i] = exp_nonpositive(rate * (smallest - totals[i]))
    return normalise(out)


@function()
def project(point: Vector, out: Vector) -> Vector:
    """The distribution nearest to `point`, by Michelot's method, which needs no sort. `out` may be `point`."""
    top = greatest(point)
    for i in range(same_length(point, out)):
        out[i] = point[i] - top  # keeps the sums small, however far away the point is
    level, kept = -1.0, len(out) + 1
    while True:
        mass, count = _above(out, level)
        if count >= kept:
            break
        level, kept = (mass - 1) / count, count
    for i in range(len(out)):
        out[i] = larger(out[i] - level, 0.0)
    return out


@function(reorder=True)
def _above(values: Vector, level: float) -> tuple[float, int]:
    mass, count = 0.0, 0
    for i in range(len(values)):
        mass += values[i] if values[i] > level else 0.0
        count += values[i] > level
    return mass, count


@function()
def pick(weights: Vector, quantile: float) -> int:
    """The index at which the weights' running sum passes `quantile`: with a uniform number, a draw."""
    last = 0
    for i in range(len(weights)):
        if weights[i] > 0:
            last = i
            quantile -= weights[i]
            if quantile < 0:
                break
    return last
