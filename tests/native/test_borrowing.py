"""State arrays go without reference counts only where no round can replace one."""

import numpy as np
import pytest

import olgame as og
from olgame.core.table import Table
from olgame.numerics import argmax, argmin

GAME = og.HedgeGame(3, 12)


def forget(learner):
    learner.totals = np.zeros(3)


class Keeps(og.HedgeLearner):
    totals: og.Vector = og.state()

    def reset(self):
        self.totals = np.zeros(3)

    def act(self):
        return og.numerics.softmin(self.totals, 1.0)

    def update(self, losses):
        old = self.totals
        self.step()
        spare = np.full(3, 9.0)  # it would take the place of an array that had been freed
        og.numerics.add(self.totals, old / 2 + losses + (spare - 9))

    def step(self):
        pass


class Stores(Keeps):
    def step(self):
        self.totals = np.ones(3)


class Resets(Keeps):
    def step(self):
        self.reset()


class ByAnotherName(Keeps):
    step = Keeps.reset


class ByAHelper(Keeps):
    def step(self):
        forget(self)


start_again = Keeps.reset


class ByAGlobalName(Keeps):
    def step(self):
        start_again(self)


@pytest.mark.parametrize("plain", [Keeps, Stores, Resets, ByAnotherName, ByAHelper, ByAGlobalName])
def test_a_replaced_array_lives_while_it_is_used(plain):
    twin = og.compiled(type("Twin", (plain,), {}))
    record = Table(GAME, twin(), None).learner.record
    assert (type(record).struct().borrowing is not None) == (plain is Keeps)
    assert og.play(GAME, twin(), "Uniform").loss == pytest.approx(og.play(GAME, plain(), "Uniform").loss)


@pytest.mark.parametrize("n", [*range(1, 20), 64, 67])
def test_searches_find_a_value_in_every_lane(n):
    game, rng = og.HedgeGame(n, 1), np.random.default_rng(n)
    for place in range(n):
        values = rng.integers(1, 3, n).astype(float)
        values[place :: 1 + place % 3] = 3
        assert (argmax(values), argmin(-values)) == (place, place)
        for wrong in np.nan, -0.1, 1.1:
            live = og.agents.EWA().start(game)
            with pytest.raises(og.IllegalMove, match=f"action {place}"):
                live.update(np.where(np.arange(n) == place, wrong, 0.5))
