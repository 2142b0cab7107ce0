"""The same matches in hand-written JAX: jit, scan and float64, with no checks on the moves."""

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)


def ewa(n, horizon, eta):
    def act(totals):
        weights = jnp.exp(eta * (totals.min() - totals))
        return weights / weights.sum()

    return jnp.zeros(n), act, lambda totals, weights, losses: totals + losses


def greedy(key, t, weights):
    return (jnp.arange(len(weights)) == weights.argmax()).astype(float)


def uniform(key, t, weights):
    return jax.random.uniform(jax.random.fold_in(key, t), weights.shape)


def match(learner, adversary, n, horizon):
    """A function from a rate and a key to the regret."""

    def play(eta, key):
        start, act, update = learner(n, horizon, eta)

        def step(carry, t):
            state, totals, paid = carry
            weights = act(state)
            losses = adversary(key, t, weights)
            state = update(state, weights, losses)
            # EWA's state is the totals, so an expert would not keep them twice.
            return (state, totals if learner is ewa else totals + losses, paid + weights @ losses), None

        begin = start, None if learner is ewa else jnp.zeros(n), 0.0
        (state, totals, paid), _ = jax.lax.scan(step, begin, jnp.arange(horizon))
        return paid - (state if learner is ewa else totals).min()

    return play


def batched(learner, adversary, n, horizon, etas, generator):
    play = jax.jit(jax.vmap(match(learner, adversary, n, horizon)))
    arguments = jnp.asarray(etas), jax.random.split(jax.random.key(0, impl=generator), len(etas))
    return lambda: play(*arguments).block_until_ready()
