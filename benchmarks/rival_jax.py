"""The same matches in hand-written JAX: jit, scan and float64, with no checks on the moves.

A learner is its first state, and functions `act(state, totals) -> (weights, notes)` and
`update(state, notes, totals, weights, losses) -> state`. The loop keeps the totals, once.
"""

import math

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)


def ewa(n, eta):
    def act(state, totals):
        weights = jnp.exp(eta * (totals.min() - totals))
        return weights / weights.sum(), None

    return None, act, lambda *shown: None


def dprod(n, eta):
    """Plain products, with no logarithms: faster than a safe version, and it can underflow."""

    def act(state, totals):
        fake, real = state
        return real + fake / n, None

    def update(state, notes, totals, weights, losses):
        fake, real = state
        real = real * (1 + eta * (losses.mean() - losses))
        scale = 1 / (fake + real.sum())
        return fake * scale, real * scale

    return (1 - eta, jnp.full(n, eta / n)), act, update


def adahedge(n, eta):
    def act(gap, totals):
        rate, best = jnp.minimum(math.log(n) / gap, 1e300), totals.min()
        terms = jnp.exp(rate * (best - totals))
        mass = terms.sum()
        return terms / mass, (rate, best, mass)

    def update(gap, notes, totals, weights, losses):
        rate, best, mass = notes
        after = totals + losses
        mixed = after.min() - best - jnp.log(jnp.exp(rate * (after.min() - after)).sum() / mass) / rate
        return gap + jnp.maximum(weights @ losses - mixed, 0)

    return jnp.zeros(()), act, update


def greedy(key, t, weights):
    return (jnp.arange(len(weights)) == weights.argmax()).astype(float)


def uniform(key, t, weights):
    return jax.random.uniform(jax.random.fold_in(key, t), weights.shape)


def match(learner, adversary, n, horizon):
    """A function from a rate and a key to the regret."""

    def play(eta, key):
        start, act, update = learner(n, eta)
        # AdaHedge has no rate, and Greedy draws nothing. Tying the totals to the rate keeps vmap from
        # seeing that the 64 matches are alike, and playing only one.
        totals = jnp.zeros(n) * eta

        def step(carry, t):
            state, totals, paid = carry
            weights, notes = act(state, totals)
            losses = adversary(key, t, weights)
            state = update(state, notes, totals, weights, losses)
            return (state, totals + losses, paid + weights @ losses), None

        (_, totals, paid), _ = jax.lax.scan(step, (start, totals, 0.0), jnp.arange(horizon))
        return paid - totals.min()

    return play


def batched(learner, adversary, n, horizon, etas, generator):
    play = jax.jit(jax.vmap(match(learner, adversary, n, horizon)))
    arguments = jnp.asarray(etas), jax.random.split(jax.random.key(0, impl=generator), len(etas))
    return lambda: play(*arguments).block_until_ready()


def single(learner, adversary, n, horizon, etas, generator):
    play = jax.jit(match(learner, adversary, n, horizon))
    arguments = jnp.asarray(etas[0]), jax.random.key(0, impl=generator)
    return lambda: play(*arguments).block_until_ready()
