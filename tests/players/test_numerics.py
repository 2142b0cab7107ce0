"""The shared loops against NumPy and brute force, at every length that takes its own path through them."""

import itertools
from decimal import Decimal

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from olgame import numerics as nm

LENGTHS = range(1, 41)


def softmin(totals, eta):
    weights = np.exp(-eta * (totals - totals.min()))
    return weights / weights.sum()


# Each takes `out`, which it may overwrite, and two vectors: first the loop, then what NumPy makes of it.
LOOPS = {
    "total": (lambda o, a, b: nm.total(a), lambda o, a, b: a.sum()),
    "dot": (lambda o, a, b: nm.dot(a, b), lambda o, a, b: a @ b),
    "least": (lambda o, a, b: nm.least(a), lambda o, a, b: a.min()),
    "greatest": (lambda o, a, b: nm.greatest(a), lambda o, a, b: a.max()),
    "argmin": (lambda o, a, b: nm.argmin(b), lambda o, a, b: b.argmin()),
    "argmax": (lambda o, a, b: nm.argmax(b), lambda o, a, b: b.argmax()),
    "differences": (lambda o, a, b: nm.differences(b, b[::-1].copy()), lambda o, a, b: (b != b[::-1]).sum()),
    "scatter": (lambda o, a, b: nm.scatter(a, 0.5), lambda o, a, b: ((a - 0.5) ** 2).sum()),
    "fill": (lambda o, a, b: nm.fill(o, 3.0), lambda o, a, b: np.full(len(o), 3.0)),
    "assign": (lambda o, a, b: nm.assign(o, a, 2.0), lambda o, a, b: 2 * a),
    "add": (lambda o, a, b: nm.add(o, a), lambda o, a, b: o + a),
    "add_squares": (lambda o, a, b: nm.add_squares(o, a, 0.5), lambda o, a, b: o + (a - 0.5) ** 2),
    "mix": (lambda o, a, b: nm.mix(o, a, 0.25, b, 3.0), lambda o, a, b: a / 4 + 3 * b),
    "masked": (lambda o, a, b: nm.masked(o, a, b, np.inf), lambda o, a, b: np.where(b, np.inf, a)),
    "affine": (lambda o, a, b: nm.affine(o, a, 3.0, 2.0), lambda o, a, b: 3 * a + 2),
    "positive_part": (lambda o, a, b: nm.positive_part(a - 0.5), lambda o, a, b: np.maximum(a - 0.5, 0)),
    "without": (lambda o, a, b: nm.without(a, b), lambda o, a, b: np.where(b, np.inf, a)),
    "normalise": (lambda o, a, b: nm.normalise(o), lambda o, a, b: o / o.sum()),
    "softmin": (lambda o, a, b: nm.softmin(a, 1.5, o), lambda o, a, b: softmin(a, 1.5)),
    "hardmin": (lambda o, a, b: nm.hardmin(b), lambda o, a, b: (b == b.min()) / (b == b.min()).sum()),
}


def compare(name, arrange):
    loop, reference = LOOPS[name]
    rng = np.random.default_rng(0)
    for n in LENGTHS:
        arguments = arrange(rng.random(n), 5 * rng.normal(size=n), rng.integers(-1, 2, n).astype(float))
        expected = reference(*arguments)
        assert_allclose(loop(*arguments), expected, rtol=1e-13, atol=1e-13, err_msg=f"length {n}")


@pytest.mark.parametrize("name", LOOPS)
def test_loop_agrees_with_numpy(name):
    compare(name, lambda *vectors: vectors)


@pytest.mark.parametrize("name", ["dot", "add", "softmin"])
def test_strided_vectors(name):
    compare(name, lambda *vectors: [np.repeat(vector, 3)[::-3] for vector in vectors])


@pytest.mark.parametrize("name", ["least", "mix"])
def test_integer_vectors(name):
    compare(name, lambda out, a, b: (out, a.astype(np.int64), b.astype(np.int32)))


def test_nothing_is_written_outside_the_vector():
    for n in LENGTHS:
        memory = np.full(n + 32, -1.0)
        nm.softmin(np.zeros(n), 1.0, memory[16:-16])
        assert_array_equal(memory, [-1] * 16 + [1 / n] * n + [-1] * 16)


def test_lengths_must_agree():
    with pytest.raises(ValueError, match="differ in length"):
        nm.dot(np.zeros(3), np.zeros(4))


def test_least_and_greatest_skip_nan():
    for n in LENGTHS:
        for place in range(n + 1):
            values = np.insert(np.arange(n, dtype=float), place, np.nan)
            assert (nm.least(values), nm.greatest(values)) == (0, n - 1)


def test_equal_totals_get_bit_equal_weights():
    rng = np.random.default_rng(1)
    for n in LENGTHS:
        groups = rng.integers(3, size=n)
        totals = rng.random(3)[groups]
        for weights in nm.softmin(totals, 0.7, np.zeros(n)), nm.project(totals / 50, np.zeros(n)):
            assert all(len(set(weights[groups == group])) == 1 for group in groups)


def test_decay_is_as_accurate_as_its_argument():
    totals = np.linspace(0, 700, 20_001)
    out = np.zeros_like(totals)
    nm.decay(out, totals, 0.0, 1.0)
    assert (abs(out / np.exp(-totals) - 1) <= (3 + totals) * np.finfo(float).eps).all()


@pytest.mark.parametrize(
    ("eta", "expected"),
    [(0.0, [1, 1, 1, 1]), (1e-300, [1, 1, 1, 1]), (1e300, [2, 0, 2, 0]), (np.inf, [2, 0, 2, 0])],
)
def test_softmin_at_extreme_rates(eta, expected):
    assert_array_equal(4 * nm.softmin(np.array([1e9, 1e9 + 1e-3, 1e9, 1e12]), eta, np.zeros(4)), expected)


def test_normalise_survives_zero_and_tiny_weights():
    assert_array_equal(nm.normalise(np.zeros(4)), [0.25] * 4)
    assert_allclose(nm.normalise(np.array([5e-324, 0, 15e-324])), [0.25, 0, 0.75])


def nearest_distribution(point):
    """Try every support."""
    supports = np.array(list(itertools.product([0, 1], repeat=len(point)))[1:])
    candidates = supports * (point - ((supports @ point - 1) / supports.sum(axis=1))[:, None])
    candidates = candidates[(candidates >= 0).all(axis=1)]
    return candidates[((candidates - point) ** 2).sum(axis=1).argmin()]


@pytest.mark.parametrize("scale", [0.01, 0.3, 10])
def test_project_finds_the_nearest_distribution(scale):
    rng = np.random.default_rng(2)
    for n in LENGTHS:
        point = scale * rng.normal(size=n)
        found = nm.project(point, np.zeros(n))
        assert found.min() >= 0
        assert found.sum() == pytest.approx(1, abs=1e-14)
        assert (point - found).max() <= (point - found) @ found + 1e-13  # no corner leads nearer
        if n <= 8:
            assert_allclose(found, nearest_distribution(point), atol=1e-13)


def test_project_from_far_away_and_in_place():
    point = np.array([-1e15, -1e15 + 0.5, -np.inf, -1e300])
    assert_array_equal(nm.project(point, point), [0.25, 0.75, 0, 0])


def test_pick_follows_the_running_sum_and_never_takes_a_zero():
    weights = np.array([0, 0.25, 0, 0.75, 0])
    assert [nm.pick(weights, q) for q in (0.0, 0.24, 0.25, 0.99, 1.0)] == [1, 1, 3, 3, 3]


@pytest.mark.parametrize("last_prior", [0.5, 1e-300])
def test_products_leave_the_range_of_floats_and_come_back(last_prior):
    prior = [0.1, 0.2, 0.3, last_prior]
    products, exact = nm.new_products(np.array(prior)), [Decimal(weight) for weight in prior]
    up, down = [2.0, 0.5, 1.25], [0.5, 2.0, 0.75]  # the last weight is never multiplied
    for t, factors in enumerate([up] * 1500 + [down] * 3000):
        nm.multiply(products, np.array(factors), 1.0, 1.0, t)
        exact = [weight * Decimal(factor) for weight, factor in zip(exact, [*factors, 1], strict=True)]
        if t % 25 == 0:
            shares = [float(weight / sum(exact)) for weight in exact]
            assert_allclose(products[0] / products[0].sum(), shares, rtol=1e-10, atol=1e-100)
    logs = nm.log_products(products)
    assert_allclose(logs - logs[0], [float((weight / exact[0]).ln()) for weight in exact], rtol=1e-12)


@pytest.mark.parametrize("n", [1, 2, 7, 8, 23, 40])
def test_softmin_again_equals_softmin_whatever_has_changed(n):
    rng, memo, totals = np.random.default_rng(n), nm.new_memo(n), np.zeros(n)
    for step in range(200):
        totals += rng.normal(size=n) * (rng.random(n) < rng.choice([0, 0.05, 1]))
        eta = (0.3, 2.0, np.inf)[step // 70]
        again = nm.softmin_again(totals, eta, memo)
        assert again.tolist() == nm.softmin(totals, eta, np.zeros(n)).tolist()
