"""Against hand-written JAX, over 64 different matches at once, and one match at a time."""

import itertools
import math

import numpy as np
import rival_jax
from timing import Ratio, mean_of, race, speed_up

import olgame as og
from olgame.adversaries import Greedy, Uniform
from olgame.agents import EWA, AdaHedge, DProd

SIZES = 2, 10, 100, 1000
LEARNERS = {EWA: rival_jax.ewa, DProd: rival_jax.dprod, AdaHedge: rival_jax.adahedge}
ADVERSARIES = {Greedy: rival_jax.greedy, Uniform: rival_jax.uniform}


def times(learner, adversary, n, matches):
    """Seconds a round, for olgame and for JAX."""
    game = og.HedgeGame(n, 10_000_000 // (n + 50))
    rival = rival_jax.batched if matches > 1 else rival_jax.single

    def rates(game):
        return math.sqrt(math.log(n) / game.horizon) * np.linspace(0.5, 1.5, matches)

    def ours(game):
        players = [learner() if learner is AdaHedge else learner(eta=eta) for eta in rates(game)]
        return [og.play(game, player, adversary(), repeat=k).regret for k, player in enumerate(players)]

    def theirs(game, generator="threefry2x32"):
        return rival(LEARNERS[learner], ADVERSARIES[adversary], n, game.horizon, rates(game), generator)

    if adversary is Greedy and n == 10:
        np.testing.assert_allclose(ours(game.with_horizon(95)), theirs(game.with_horizon(95))(), rtol=1e-6)
    # JAX's rounds cost the same in a shorter match, where it is still too long for the call to count.
    short = game.with_horizon(game.horizon // (32 if matches > 1 else 8))
    rivals = [theirs(short), *([theirs(short, "rbg")] if adversary is Uniform else [])]  # the faster counts
    mine, *others = race(lambda: ours(game), *rivals, tries=2)
    return mine / game.horizon / matches, min(others) / short.horizon / matches


def cell(learner, adversary, n, matches, rival):
    mine, theirs = times(learner, adversary, n, matches)
    return speed_up(f"{learner.__name__} against {adversary.__name__}, n = {n}: {rival}", mine, theirs)


def ratios():
    for matches, rival, sizes in (64, "batched JAX", SIZES[1:]), (1, "JAX, one match", SIZES):
        cells = {}
        for learner, adversary, n in itertools.product(LEARNERS, ADVERSARIES, SIZES):
            cells[learner, adversary, n] = cell(learner, adversary, n, matches, rival)
            yield cells[learner, adversary, n]
        work = f"geometric mean over n = {', '.join(map(str, sizes))}, against {rival}"
        counted = {key: ratio for key, ratio in cells.items() if key[2] in sizes}
        yield mean_of(f"**Three learners, {work}**", counted.values(), 3 if matches > 1 else 2)
        if matches > 1:
            yield Ratio("**The worst of those matches**", min(one.value for one in counted.values()), 1)
            yield mean_of(f"**EWA alone, {work}**", [r for key, r in counted.items() if key[0] is EWA], 1.5)
