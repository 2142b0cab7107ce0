"""EWA on recorded forecasts, against River's EWARegressor."""

import numpy as np
from river import base, ensemble, optim
from timing import race, speed_up

import olgame as og
from olgame.adversaries import Replay
from olgame.agents import EWA

ETA = 0.5


class Column(base.Regressor):
    """The cheapest expert that River allows: it reads its forecast from the row."""

    def __init__(self, index=0):
        self.index = index

    def learn_one(self, x, y):
        pass

    def predict_one(self, x):
        return x[self.index]


def river(rows, outcomes):
    experts = [Column(i) for i in range(len(rows[0]))]
    model = ensemble.EWARegressor(experts, loss=optim.losses.Squared(), learning_rate=ETA)
    for row, outcome in zip(rows, outcomes, strict=True):
        model.learn_one(row, outcome)  # River is spared predict_one, and keeping any regret
    return model.weights


def ratios():
    for n, target in (2, None), (10, None), (100, 100):
        yield against_river(n, target)


def against_river(n, target):
    horizon, rng = 20_000_000 // (n + 30), np.random.default_rng(0)
    outcomes = rng.random(horizon)
    advice = np.clip(outcomes[:, None] + rng.normal(0, np.linspace(0.1, 0.3, n), (horizon, n)), 0, 1)
    replay, few = Replay(advice=advice, outcomes=outcomes), horizon // 50
    rows, targets = advice[:few].tolist(), outcomes[:few].tolist()

    def ours():
        return og.play(og.ExpertsGame(n, horizon), EWA(eta=ETA), replay).loss

    recorded = og.play(og.ExpertsGame(n, 101), EWA(eta=ETA), replay, record=True)
    np.testing.assert_allclose(recorded.weights[100], river(rows[:100], targets[:100]))
    mine, theirs = race(ours, lambda: river(rows, targets), tries=3)
    return speed_up(f"EWA on recorded forecasts, n = {n}: River", mine / horizon, theirs / few, target)
