"""What a user's own adversary costs."""

import numpy as np
from timing import race, speed_up

import olgame as og
from olgame.agents import EWA

N = 10


class Plain(og.HedgeAdversary):
    def respond(self, weights):
        losses = np.zeros(self.game.n)
        losses[weights.argmax()] = 1.0
        return losses


@og.compiled
class Compiled(Plain):
    pass


def match(adversary, horizon):
    return lambda: og.play(og.HedgeGame(N, horizon), EWA(eta=0.1), adversary).regret


def ratios():
    long, short = 2_000_000, 50_000
    compiled, plain = race(match(Compiled(), long), match(Plain(), short))
    yield speed_up(
        f"A user's compiled adversary, n = {N}: its plain self", compiled / long, plain / short, 20
    )
