"""Gradient descent in the convex game: against River, and against one match in hand-written JAX."""

import itertools
import math

import jax
import jax.numpy as jnp
import numpy as np
from river import linear_model, optim
from timing import mean_of, race, speed_up

import olgame as og
from olgame.adversaries import Opposing, Replay
from olgame.agents import OGD, AdaGrad

jax.config.update("jax_enable_x64", True)

SIZES = 2, 10, 100, 1000


def recorded(dim, horizon):
    """Points of the unit ball, with a drift that takes a learner to the boundary."""
    rows = np.random.default_rng(0).normal(0.2 / math.sqrt(dim), 1, (horizon, dim))
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) * (1 + 1e-9))


def river_model(rows, rate):
    """Far above its target, the absolute loss is the linear one. River is spared keeping any regret."""
    model = linear_model.LinearRegression(optim.SGD(rate), optim.losses.Absolute(), intercept_lr=0)
    for features in rows:
        model.learn_one(features, -1e9)
    return [model.weights[i] for i in rows[0]]


def river_optimiser(rows, rate):
    """Only the step: it is handed each gradient, and works out no loss."""
    descent, weights = optim.SGD(rate), dict.fromkeys(rows[0], 0.0)
    for gradient in rows:
        descent.step(w=weights, g=gradient)
    return list(weights.values())


def against_river(dim, target):
    horizon, rate = 20_000_000 // (dim + 30), 0.01
    data, few = recorded(dim, horizon), horizon // 50
    game, replay = og.ConvexGame(og.spaces.Reals(dim), horizon, radius=1), Replay(data)
    rows = [dict(enumerate(row)) for row in data[:few].tolist()]
    point = og.play(game.with_horizon(101), OGD(rate), replay, record=True).points[100]
    for rival in river_model, river_optimiser:
        np.testing.assert_allclose(point, rival(rows[:100], rate), atol=1e-12)
    mine, *theirs = race(
        lambda: og.play(game, OGD(rate), replay),
        lambda: river_model(rows, rate),
        lambda: river_optimiser(rows, rate),
        tries=3,
    )
    for name, time in zip(("LinearRegression", "SGD.step alone"), theirs, strict=True):
        yield speed_up(f"OGD on recorded data, d = {dim}: River's {name}", mine / horizon, time / few, target)


def jax_match(learner, adversary, data):
    """A function that plays on the unit ball, with no checks on the moves, and returns the regret."""
    horizon, dim = data.shape

    def step(carry, z):
        x, squares, total, paid = carry
        if adversary is Opposing:
            length = jnp.sqrt(x @ x)
            z = jnp.where(length > 0, x / length, jnp.eye(1, dim)[0])
        if learner is AdaGrad:
            squares += z @ z
        moved = x - (jnp.sqrt(2 / squares) if learner is AdaGrad else 1 / math.sqrt(horizon)) * z
        return (moved / jnp.maximum(jnp.sqrt(moved @ moved), 1), squares, total + z, paid + x @ z), None

    @jax.jit
    def play(rows):
        (_, _, total, paid), _ = jax.lax.scan(step, (jnp.zeros(dim), 0.0, jnp.zeros(dim), 0.0), rows, horizon)
        return paid + jnp.sqrt(total @ total)

    rows = None if adversary is Opposing else jnp.asarray(data)
    return lambda: play(rows).block_until_ready()


def against_jax(learner, adversary, dim):
    horizon = 10_000_000 // (dim + 50)
    data, game = recorded(dim, horizon), og.ConvexGame(dim, horizon)
    nature = Replay(data) if adversary is Replay else adversary()
    # Against Opposing a tie turns on rounding, so a short match is compared.
    few = horizon if adversary is Replay else 16
    ours = og.play(game.with_horizon(few), learner(), nature).regret
    np.testing.assert_allclose(ours, jax_match(learner, adversary, data[:few])(), rtol=1e-8)
    mine, theirs = race(
        lambda: og.play(game, learner(), nature), jax_match(learner, adversary, data), tries=3
    )
    work = f"{learner.__name__} against {adversary.__name__}, d = {dim}: JAX, one match"
    return speed_up(work, mine / horizon, theirs / horizon)


def ratios():
    yield from against_river(10, None)
    yield from against_river(100, 100)
    cells = []
    for cell in itertools.product((OGD, AdaGrad), (Replay, Opposing), SIZES):
        cells.append(against_jax(*cell))
        yield cells[-1]
    sizes = ", ".join(map(str, SIZES))
    yield mean_of(f"**OGD and AdaGrad, geometric mean over d = {sizes}, against JAX, one match**", cells, 2)
