"""Write an adversary, check it, and see how close it comes to the worst case."""

import numpy as np

import olgame as og
from olgame.adversaries import WorstCase
from olgame.agents import EWA


@og.compiled
class BaitAndSwitch(og.HedgeAdversary):
    """Lets action 0 build a lead, then makes it lose until the end."""

    bait: float = 0.3  # the share of the rounds spent building the lead
    losses: og.Vector = og.state()

    def reset(self):
        self.losses = np.ones(self.game.n)
        self.losses[0] = 0.0

    def respond(self, weights):
        if self.t == int(self.bait * self.game.horizon):
            self.losses = 1 - self.losses
        return self.losses


game = og.HedgeGame(n=5, horizon=1000)
og.check(BaitAndSwitch(), game)

for adversary in BaitAndSwitch(bait=0.05), BaitAndSwitch(), WorstCase():
    print(og.play(game, EWA(), adversary))

match = og.play(game, EWA(), BaitAndSwitch(), record=True)
for t in 0, 299, 599, 999:
    print(f"round {t + 1:4}: weight on the bait {match.weights[t, 0]:.3f}, regret {match.curve[t]:.2f}")
