"""Passive-Aggressive, Winnow, label noise and the hinge-loss bounds."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import olgame as og
from olgame.adversaries import Replay, Separable
from olgame.agents import PassiveAggressive, Perceptron, Winnow


def play(learner, points, labels, separator=None):
    nature = Replay(points=points, labels=labels, separator=separator)
    return og.play(og.LinearGame(*np.shape(points)[::-1]), learner, nature, record=True)


@pytest.mark.parametrize("cap", [None, 0.05])
def test_passive_aggressive_has_scikit_learns_weights(cap):
    pytest.importorskip("sklearn", minversion="1.8")
    linear_model = pytest.importorskip("sklearn.linear_model")
    rng = np.random.default_rng(0)
    points = rng.normal(size=(200, 5))
    labels = np.sign(points @ rng.normal(size=5) + rng.normal(size=200))
    points[7] = 0
    weights = play(PassiveAggressive(cap), points, labels).weights
    peer = linear_model.SGDClassifier(
        penalty=None, learning_rate="pa1", eta0=cap or 1e300, fit_intercept=False, shuffle=False
    )
    for stop in range(20, 200, 20):
        peer.partial_fit(points[stop - 20 : stop], labels[stop - 20 : stop], classes=[-1, 1])
        assert_allclose(weights[stop], peer.coef_[0], atol=1e-12)


def test_winnow_follows_the_rule_and_keeps_its_bound():
    points = np.random.default_rng(1).choice([-1.0, 1.0], size=(500, 50))
    labels, separator = np.sign(points[:, :3].sum(axis=1)), 7 * (np.arange(50) < 3)
    match, w, eta = play(Winnow(1 / 3), points, labels, separator), np.ones(50), math.atanh(1 / 3)
    for x, y, played in zip(points, labels, match.weights, strict=True):
        assert_allclose(played, w / w.sum())
        if y * og.numerics.dot(played, x) <= 0:  # the learner's own sum, since rounding settles ties
            w *= np.exp(eta * y * x)
    assert match.bound == pytest.approx(math.log(50) / (eta / 3 - math.log(math.cosh(eta))))
    assert 0 < match.mistakes <= match.updates <= match.bound <= 18 * math.log(50)


@pytest.mark.parametrize(
    ("points", "separator", "reason"),
    [
        ([[-1, -1]], [1, -2], "negative weight"),
        ([[1, -99]], [1, 0], "too small"),
        ([[-1, 0]], [1, 0], "errs"),
    ],
)
def test_winnow_says_why_it_has_no_bound(points, separator, reason):
    match = play(Winnow(), points, [1], separator)
    assert match.bound is None
    assert reason in match.why_no_bound


def test_noise_flips_its_share_of_the_labels():
    match = og.play(og.LinearGame(4, 10_000), PassiveAggressive(), Separable(noise=0.1), record=True)
    assert match.best_loss == (match.labels * (match.points @ match.separator) < 0).sum()
    assert match.best_loss == pytest.approx(1000, abs=100)
    assert match.bound is None
    assert "errs" in match.why_no_bound


@pytest.mark.parametrize("hug", [False, True])
@pytest.mark.parametrize("noise", [0.01, 0.2, 0.5])
@pytest.mark.parametrize("learner", [Perceptron(), PassiveAggressive(C=0.3)], ids=str)
def test_the_hinge_bounds(learner, noise, hug):
    noisy = og.play(og.LinearGame(4, 1000), learner, Separable(0.3, hug, noise), record=True)
    match = play(learner, 5 * noisy.points, noisy.labels, 3 * noisy.separator)
    scores, gammas = match.labels * (match.points @ noisy.separator), 2.0 ** np.arange(-63, 64)
    hinges, radius = np.maximum(1 - scores / gammas[:, None], 0).sum(axis=1), match.radius
    assert_allclose(match.hinge_losses(), np.c_[gammas, hinges])
    if isinstance(learner, Perceptron):
        bounds = hinges + (radius / gammas) ** 2 + radius / gammas * np.sqrt(hinges)
    else:
        bounds = max(radius**2, 1 / 0.3) * (1 / gammas**2 + 0.6 * hinges)
    assert match.bound == pytest.approx(bounds.min() - match.best_loss)
    assert match.regret <= match.bound
    assert noisy.regret <= noisy.bound
    assert match.why_no_bound is None


@pytest.mark.parametrize("dim", [1, 2, 30])
def test_attacks_promise_only_what_holds_for_every_separator(dim):
    game = og.LinearGame(dim, 200)
    for learner, bound in (PassiveAggressive(), 25), (PassiveAggressive(C=0.5), 50), (Winnow(), None):
        found = og.attack(game, learner, margin=0.2, budget=0.1)
        assert found.bound == pytest.approx(bound)
        assert 1 <= found.regret <= (bound or 200)
        assert not found.match.broken


@pytest.mark.parametrize(
    ("cls", "name", "value"),
    [(PassiveAggressive, "C", 0), (Winnow, "margin", 1), (Separable, "noise", 0.6), (Separable, "noise", -1)],
)
def test_bad_parameters_are_refused(cls, name, value):
    with pytest.raises(og.BadInput, match=f"{name} must"):
        cls(**{name: value})
