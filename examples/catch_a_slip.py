"""A slip in a proof, caught: the bound below has 16 where Hoeffding's lemma gives 8."""

import math

import numpy as np

import olgame as og
from olgame.adversaries import Oscillating, Uniform


class Hedge(og.HedgeLearner):
    divisor: float = 8.0

    def reset(self):
        self.eta = math.sqrt(8 * math.log(self.game.n) / self.game.horizon)
        self.totals = np.zeros(self.game.n)

    def act(self):
        weights = np.exp(-self.eta * (self.totals - self.totals.min()))
        return weights / weights.sum()

    def update(self, losses):
        self.totals += losses

    def guarantee(self):
        return math.log(self.game.n) / self.eta + self.eta * self.game.horizon / self.divisor


game, slipped = og.HedgeGame(n=2, horizon=100), Hedge(divisor=16)

print("The usual tests see nothing wrong:")
for adversary in Oscillating(), Uniform():
    print(" ", og.play(game, slipped, adversary))

found = og.attack(game, slipped)
print(found)

short = found.counterexample
print("Played again:", og.play(short.game, slipped, short.adversary))
print("With the slip mended, broken is", og.attack(game, Hedge()).broken)
