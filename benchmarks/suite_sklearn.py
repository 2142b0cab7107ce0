"""Perceptron on recorded points, against scikit-learn's `partial_fit` on the whole array."""

import numpy as np
from sklearn import linear_model
from timing import race, speed_up

import olgame as og
from olgame.adversaries import Replay
from olgame.agents import Perceptron


def ratios():
    for dim, target in (10, None), (100, 2), (1000, 2):
        yield against_sklearn(dim, target)


def against_sklearn(dim, target):
    horizon, rng = 20_000_000 // (dim + 10), np.random.default_rng(0)
    points = rng.normal(size=(horizon, dim))
    labels = np.sign(points @ rng.normal(size=dim))
    replay = Replay(points=points, labels=labels)

    def theirs(rows=horizon):
        model = linear_model.Perceptron(fit_intercept=False, shuffle=False)
        return model.partial_fit(points[:rows], labels[:rows], classes=[-1, 1]).coef_[0]

    recorded = og.play(og.LinearGame(dim, 101), Perceptron(), replay, record=True)
    np.testing.assert_allclose(recorded.weights[100], theirs(100))
    mine, rival = race(lambda: og.play(og.LinearGame(dim, horizon), Perceptron(), replay), theirs)
    return speed_up(
        f"Perceptron on recorded points, d = {dim}: scikit-learn", mine / horizon, rival / horizon, target
    )
