"""The NumPy calls that compiled code takes a short way round still give NumPy's answers."""

import numpy as np
import pytest

import olgame as og


@og.compiled
def extremes(values):
    return values.argmin(), values.argmax(), np.argmin(values), np.argmax(values)


@og.compiled
def zeros(shape):
    return np.zeros(shape)


@pytest.mark.parametrize("n", [1, 2, 3, 8, 15, 40])
def test_arg_extremes_with_ties_infinities_and_nan(n):
    rng = np.random.default_rng(n)
    for pool in [0.0, 1.0, 2.0], [-np.inf, 0.0, np.inf], [0.0, 1.0, np.nan], [np.inf]:
        for values in rng.choice(pool, (20, n)):
            assert extremes(values) == extremes.py_func(values)


@pytest.mark.parametrize(
    "values", [np.array([[3, 1], [0, 7]]), np.arange(9.0)[::-2]], ids=["table", "strided"]
)
def test_arg_extremes_of_other_arrays(values):
    assert extremes(values) == extremes.py_func(values)


def test_an_empty_array_has_no_extremes():
    with pytest.raises(ValueError, match="empty"):
        extremes(np.zeros(0))


@pytest.mark.parametrize("shape", [0, 5, (2, 3)])
def test_zeros(shape):
    np.testing.assert_array_equal(zeros(shape), np.zeros(shape), strict=True)


@pytest.mark.parametrize("length", [-1, 2**62])
def test_zeros_of_an_impossible_length(length):
    with pytest.raises(ValueError, match="negative or huge"):
        zeros(length)
