"""PPO trains against its own best response, until its worst case beats EWA's. An argument sets the seed."""

import copy

import gymnasium as gym
import numpy as np
from ppo import SEED, as_player, make_ppo

import olgame as og
from olgame.agents import EWA
from olgame.envs.sb3 import SB3VecEnv

T, REFRESHES, GOAL = 32, 160, 2.75
game = og.HedgeGame(n=2, horizon=T)
MOVES = np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]])  # (1, 1) changes as little as (0, 0)


@og.compiled
class BestResponse(og.HedgeAdversary):
    """Plays what hurts the policy most, but 15% of its moves are random, so the learner meets every state."""

    to_come: og.Matrix  # the regret that the policy can still be made to add, by round and by lead

    def respond(self, weights):
        if self.rng.random() < 0.15:
            return MOVES[int(3 * self.rng.random())]
        lead, ahead = int(self.totals[0] - self.totals[1]), self.to_come[self.t + 1]
        hit_first = weights[0] - (lead < 0) + ahead[T + lead + 1]
        hit_second = weights[1] - (lead > 0) + ahead[T + lead - 1]
        return MOVES[np.argmax(np.array([ahead[T + lead], hit_first, hit_second]))]


def best_response(model):
    """The policy's worst case over 0/1 losses, by backward induction, and a nature that forces it."""
    leads = np.arange(-T, T + 1)
    gaps = np.maximum(np.c_[leads, -leads], 0)
    seen = np.concatenate([np.c_[gaps / np.sqrt(T), np.full(len(leads), 1 - t / T)] for t in range(T)])
    actions = model.predict(seen.astype(np.float32), deterministic=True)[0].astype(float)
    actions[actions.sum(axis=1) == 0] = 1  # all zeros mean uniform
    first = (actions[:, 0] / actions.sum(axis=1)).reshape(T, -1)
    to_come = np.zeros((T + 1, len(leads)))
    for t in reversed(range(T)):  # what rolls around the ends is out of reach
        ahead = to_come[t + 1]
        hit_first = first[t] - (leads < 0) + np.roll(ahead, -1)
        hit_second = 1 - first[t] - (leads > 0) + np.roll(ahead, 1)
        to_come[t] = np.max([ahead, hit_first, hit_second], axis=0)
    return to_come[0, T], BestResponse(to_come)


model = make_ppo("olgame/Hedge-v0", game=game)
model.policy.action_net.bias.data.fill_(0.5)  # start inside the box: at its corner, (0, 0), weights jump
model.policy.log_std.data.fill_(-1.5)
least, kept = np.inf, None
for refresh in range(REFRESHES):
    worst, nature = best_response(model)
    if worst < least:  # the figure is exact, so keeping the best policy is not keeping a lucky one
        least, kept = worst, copy.deepcopy(model.policy.state_dict())
    if least < GOAL:
        break
    envs = gym.make_vec("olgame/Hedge-v0", 64, autoreset_mode="SameStep", game=game, adversary=nature)
    model.set_env(SB3VecEnv(envs))
    model.env.seed(1000 * SEED + 64 * refresh)
    model.lr_schedule = lambda _, done=refresh / REFRESHES: 2e-3 * (1 - done)
    model.learn(2048, reset_num_timesteps=False)
model.policy.load_state_dict(kept)
print(f"Trained for {model.num_timesteps:,} steps, to a worst case of {least:.3f}.")

found, classic = og.attack(game, as_player(model, "PPO")), og.attack(game, EWA())
print(found, classic, sep="\n")
assert abs(found.binary_regret - least) < 1e-4  # float32 networks round differently in a batch
assert og.minimax_value(game).value <= found.binary_regret < classic.binary_regret - 0.15
