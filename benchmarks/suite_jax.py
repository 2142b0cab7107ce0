"""Against hand-written JAX. Both sides play the same 64 different matches."""

import math

import numpy as np
import rival_jax
from timing import mean_of, race, speed_up

import olgame as og
from olgame.adversaries import Greedy, Uniform
from olgame.agents import EWA

MATCHES = 64
ADVERSARIES = {Greedy(): rival_jax.greedy, Uniform(): rival_jax.uniform}


def batched(adversary, n):
    horizon = 5_000_000 // (n + 30)
    game, rounds = og.HedgeGame(n, horizon), MATCHES * horizon
    etas = math.sqrt(8 * math.log(n) / horizon) * np.linspace(0.5, 1.5, MATCHES)

    def ours():
        return [og.play(game, EWA(eta=eta), adversary, repeat=k).regret for k, eta in enumerate(etas)]

    # JAX gets the faster of its generators.
    generators = ["threefry2x32", "rbg"][: 2 if isinstance(adversary, Uniform) else 1]
    rivals = [
        rival_jax.batched(rival_jax.ewa, ADVERSARIES[adversary], n, horizon, etas, g) for g in generators
    ]
    if isinstance(adversary, Greedy):
        np.testing.assert_allclose(ours(), rivals[0](), rtol=1e-6)
    mine, *theirs = race(ours, *rivals, tries=2)
    return speed_up(
        f"EWA against {adversary.label}, n = {n}: batched JAX", mine / rounds, min(theirs) / rounds
    )


def ratios():
    counted = []
    for adversary in ADVERSARIES:
        for n in 2, 10, 100, 1000:
            yield (ratio := batched(adversary, n))
            counted += [ratio] * (n > 2)
    yield mean_of("**Batched JAX, geometric mean over n = 10, 100, 1000**", counted, 1.5)
