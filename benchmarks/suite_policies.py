"""A Stable-Baselines3 network called for a stack of observations, against one call for each."""

import importlib.util
import sys

import numpy as np
from timing import race, speed_up

import olgame as og


def trained(game, **opponent):
    """A default PPO after one update, batched and not."""
    from stable_baselines3 import PPO

    from olgame.envs.sb3 import SB3VecEnv

    envs = SB3VecEnv(og.make_vec(game, 16, autoreset_mode="SameStep", **opponent))
    model = PPO("MlpPolicy", envs, n_steps=256, batch_size=512, seed=0, device="cpu").learn(4096)
    batched = og.Policy.from_sb3(model)
    return batched, og.Policy(lambda seen: model.predict(seen, deterministic=True), deterministic=True)


def attack():
    game, found = og.HedgeGame(2, 1000), {}
    policies = trained(game, adversary="Uniform")
    times = race(*(lambda one=one: found.update({one: og.attack(game, one)}) for one in policies), tries=1)
    ours, theirs = (found[one] for one in policies)
    assert ours.binary_regret is not None
    assert ours.regret >= theirs.regret - 1e-3
    yield speed_up("An attack on a network, n = 2, T = 1000: one observation a call", *times, at_least=5)


def vector(role, other):
    game = og.HedgeGame(2, 100)
    pair = [og.make_vec(game, 64, **{role: one}) for one in trained(game, **other)]
    actions, regrets = np.random.default_rng(0).random((game.horizon, 64, 2)), {}

    def episode(envs):
        envs.reset(seed=0)
        regrets[id(envs)] = [envs.step(action) for action in actions][-1][-1]["regret"]

    times = race(*(lambda envs=envs: episode(envs) for envs in pair), tries=3)
    np.testing.assert_allclose(*regrets.values(), atol=1e-3)
    work = f"64 environments with a network as the {role}: one observation a call"
    return speed_up(work, *(time / game.horizon for time in times), at_least=20)


def tournament():
    game, regrets = og.HedgeGame(2, 100), {}
    policies = trained(game, adversary="Uniform")

    def play(policy):
        regrets[policy] = og.tournament(game, [policy], ["Uniform"], repeats=200, jobs=1).frame["regret"]

    times = race(*(lambda one=one: play(one) for one in policies), tries=2)
    np.testing.assert_allclose(*regrets.values(), atol=1e-3)
    return speed_up("A tournament of 200 repeats with a network: one observation a call", *times)


def ratios():
    if not importlib.util.find_spec("stable_baselines3"):
        print("suite_policies is skipped: install the rl extra", file=sys.stderr)
        return
    yield from attack()
    yield vector("adversary", {"learner": "EWA"})
    yield vector("learner", {"adversary": "Uniform"})
    yield tournament()
