"""What a round of each Hedge learner costs, against EWA's."""

import itertools
import math

import numpy as np
from timing import cost, race, speed_up

import olgame as og
from olgame.agents import EWA
from olgame.catalogue import everyone

ROUNDS = {10: 200_000, 1000: 10_000}
PLAIN_ROUNDS = 2000
RATES = 0.5 ** np.arange(1, math.ceil(math.log2(ROUNDS[10]) / 2) + 1)
FTPL_RATE = math.sqrt(sum(1 / k for k in range(1, 11)) / ROUNDS[10])
ROOTS, NODE_WEIGHTS = np.polynomial.legendre.leggauss(5)  # the fewest that are exact at n = 10
NODES = (ROOTS + 1) / 2


@og.compiled
class Cycling(og.HedgeAdversary):
    """Dense losses from a small table. Drawing them would cost more than EWA, and flatter the others."""

    table: og.Matrix

    def respond(self, weights):
        return self.table[self.t % len(self.table)]


def normal_hedge(regrets, squares, memory):
    shares = regrets.clip(0) / regrets.max()
    squared, sharpness = shares**2, memory.get("sharpness", 1.0)
    while True:  # Newton's method from the last root, as in NormalHedge
        terms = np.exp(sharpness * squared)
        mass = terms.sum()
        step = (math.log(mass / len(shares)) - 1) * mass / (squared @ terms)
        if abs(step) < 1e-13:
            memory["sharpness"] = sharpness
            return shares * terms
        sharpness = min(sharpness - step, 1 + math.log(len(shares)))


def squint(regrets, squares, memory):
    exponents = RATES[:, None] * (regrets - RATES[:, None] * squares)
    return RATES @ np.exp(exponents - exponents.max())


def ftpl(regrets, squares, memory):
    terms = np.exp(FTPL_RATE * (regrets - regrets.max()))
    factors = 1 - NODES[:, None] * terms
    return terms * ((NODE_WEIGHTS * factors.prod(axis=1)) @ (1 / factors))


# The rules that need a root or an integral, in plain NumPy.
PLAIN = {"NormalHedge": normal_hedge, "Squint": squint, "FTPL": ftpl}


def in_numpy(rule, losses):
    def run():
        n, memory = losses.shape[1], {}
        weights, regrets, squares = np.ones(n), np.zeros(n), np.zeros(n)
        for row in itertools.islice(itertools.cycle(losses), PLAIN_ROUNDS):
            regret = weights @ row / weights.sum() - row
            regrets += regret
            squares += regret**2
            weights = rule(regrets, squares, memory) if regrets.max() > 0 else np.ones(n)

    return run


def in_olgame(game, learner, nature):
    return lambda: og.play(game, learner, nature)


def ratios():
    for n, rounds in ROUNDS.items():
        half = np.random.default_rng(0).random((20_000 // n, n))
        losses = np.r_[half, 1 - half]  # so that no action runs away with the lead
        game, nature = og.HedgeGame(n, rounds), Cycling(losses)
        for learner in everyone(game, "learner"):
            name, run = type(learner).__name__, in_olgame(game, learner, nature)
            if name in ("EWA", "BlumMansour"):  # that one holds n learners
                continue
            ours, ewa = race(run, in_olgame(game, EWA(), nature))
            limit = None if name in PLAIN else 5
            yield cost(f"A round of {name}, n = {n}: EWA's", ours / rounds, ewa / rounds, limit)
            if name in PLAIN and n == 10:
                ours, plain = race(run, in_numpy(PLAIN[name], losses))
                yield speed_up(f"{name}, n = {n}: plain NumPy", ours / rounds, plain / PLAIN_ROUNDS, 10)
