"""Environment steps, against CartPole, hand-batched NumPy and PettingZoo's rock-paper-scissors."""

import gymnasium as gym
import numpy as np
import pettingzoo
from timing import race, speed_up

import olgame as og

HORIZON = 100
TRIES = 25


class NumPyHedge:
    """The learner's seat against `Oscillating`, with Gymnasium's next-step autoreset.

    Its state has a row for each action, because NumPy is slow to reduce along a short last axis. Each
    environment has its own clock, which partial resets need.
    """

    def __init__(self, count, n):
        self.count, self.n, self.scale = count, n, 1 / np.sqrt(HORIZON)
        self.rows = (np.arange(n)[:, None] % 2 == np.arange(2)).astype(float)
        self.everyone = np.ones(count, bool)

    def reset(self):
        self.totals = np.zeros((self.n, self.count))
        self.loss, self.regret = np.zeros(self.count), np.zeros(self.count)
        self.t, self.over = np.zeros(self.count, np.int64), None

    def step(self, actions):
        weights = np.array(actions.T, dtype=float, order="C")
        if weights.shape != self.totals.shape or not (weights.min() >= 0 and weights.max() <= 1):
            raise ValueError("illegal action")
        mass = weights.sum(0)
        if not mass.all():
            weights[:, mass == 0], mass[mass == 0] = 1, self.n
        losses = self.rows.take(self.t & 1, axis=1)
        weights *= losses
        self.loss += weights.sum(0) / mass
        self.totals += losses
        self.t += 1
        if (over := self.over) is not None:
            self.totals[:, over] = losses[:, over] = self.loss[over] = self.regret[over] = self.t[over] = 0
        best = self.totals.min(0)
        regret = self.loss - best
        rewards, self.regret = self.regret - regret, regret
        observations = np.empty((self.n + 1, self.count), np.float32)
        observations[:-1] = (self.totals - best) * self.scale
        observations[-1] = 1 - self.t / HORIZON
        ended = self.t == HORIZON
        info = {"losses": losses.T, "regret": regret.copy()}
        info["_losses"], info["_regret"] = self.everyone.copy(), self.everyone.copy()
        self.over = ended if ended.any() else None
        if self.over is not None:
            info |= {"loss": self.loss * ended, "totals": (self.totals * ended).T}
            info["_loss"], info["_totals"] = ended.copy(), ended.copy()
        return observations.T, rewards, ended, np.zeros(self.count, bool), info


def actions_for(env, count=50):
    env.action_space.seed(0)
    return [env.action_space.sample() for _ in range(count)]


def single(env, steps):
    actions = actions_for(env) * (steps // 50)
    env.reset(seed=0)

    def run():
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return run


def batched(env, actions):
    def run():
        for action in actions:
            env.step(action)

    return run


def in_turns(env, steps):
    actions = {agent: env.action_space(agent).sample() for agent in env.possible_agents}

    def run():
        left = steps
        while left:
            env.reset()
            for agent in env.agent_iter(left):
                _, _, terminated, truncated, _ = env.last()
                env.step(None if terminated or truncated else actions[agent])
                left -= 1

    return run


def check_same_game(ours, theirs, actions):
    ours.reset(seed=0), theirs.reset()
    for action in actions:
        (*got, info), (*wanted, other) = ours.step(action), theirs.step(action)
        assert info.keys() == other.keys()
        for a, b in zip([*got, *info.values()], [*wanted, *map(other.get, info)], strict=True):
            np.testing.assert_allclose(a, b, atol=1e-6)


def ratios():
    for n in 2, 10:
        steps = 2000
        envs = gym.make("olgame/Hedge-v0", n=n, horizon=HORIZON), gym.make("CartPole-v1")
        times = race(*(single(env, steps) for env in envs), tries=TRIES)
        yield speed_up(f"`gym.make`, n = {n}, over CartPole", *(t / steps for t in times), at_least=2)

        for count in 64, 1024:
            envs = gym.make_vec("olgame/Hedge-v0", count, n=n, horizon=HORIZON), NumPyHedge(count, n)
            actions = actions_for(envs[0], HORIZON + 1)  # an episode and its reset
            check_same_game(*envs, actions * 2)
            times = race(*(batched(env, actions) for env in envs), tries=TRIES)
            work = f"{count} environments, n = {n}, over NumPy"
            yield speed_up(work, *(t / len(actions) for t in times), at_least=2 if count == 64 else 1)

        rival = pettingzoo.make("aec", "classic/rps-v2", max_cycles=HORIZON)
        envs = og.aec_env(og.HedgeGame(n, HORIZON)), rival
        times = race(*(in_turns(env, steps) for env in envs), tries=TRIES)
        yield speed_up(f"AEC, n = {n}, over rock-paper-scissors", *(t / steps for t in times), at_least=3)
