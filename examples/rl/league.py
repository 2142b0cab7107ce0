"""A network trains against a pool of its worst cases, and nears minimax. An argument sets the seed."""

import sys

import numpy as np
import torch
from torch import nn

import olgame as og

torch.set_num_threads(1)
torch.manual_seed(int(sys.argv[1]) if sys.argv[1:] else 0)

GENERATIONS, UPDATES, POOL, ENVS, GOAL = 140, 10, 12, 8, 2.42
game = og.HedgeGame(n=2, horizon=32)
network = nn.Sequential(nn.Linear(2, 32), nn.Tanh(), nn.Linear(32, 32), nn.Tanh(), nn.Linear(32, 1))
optimiser = torch.optim.Adam(network.parameters())


def logits(observations):
    """One network scores each action from its gap and the time left, so no action is special."""
    gaps, time = torch.as_tensor(observations).split(game.n, dim=-1)
    return 3 * network(torch.stack([gaps, 2 * time.expand_as(gaps) - 1], dim=-1)).squeeze(-1)


def act(observations):
    with torch.no_grad():
        return logits(observations).numpy()


def roll_out(envs, seed, noise):
    """The observations and the rewards of one episode in each environment."""
    observations, rewards = [envs.reset(seed=seed)[0]], []
    for offsets in noise.numpy():
        observation, reward, *_ = envs.step(act(observations[-1]) + offsets)
        observations.append(observation)
        rewards.append(reward)
    return np.array(observations[:-1]), torch.tensor(np.array(rewards))


def update(envs, spread):
    """A policy gradient step. One seed draws the same opponents, so opposite noise is a baseline."""
    noise, seed = torch.randn(game.horizon, ENVS, game.n), int(torch.randint(2**31, ()))
    observations, rewards = roll_out(envs, seed, spread * noise)
    _, mirrored = roll_out(envs, seed, -spread * noise)
    # These opponents play fixed sequences, so an action changes only its own round's reward.
    advantages = (rewards - mirrored) / (2 * spread)
    optimiser.zero_grad()
    (-advantages * (logits(observations) * noise).sum(-1)).sum(0).mean().backward()
    nn.utils.clip_grad_norm_(network.parameters(), 1)
    optimiser.step()


learner = og.Policy(act, deterministic=True, batched=True, action="logits", name="the network")
history, pool = [], []
for generation in range(GENERATIONS):
    found = og.attack(game, learner, budget=0.01)  # enough for the exact worst case over 0/1 losses
    if generation % 10 == 0:
        print(f"Generation {generation}: worst case {found.binary_regret:.3f}")
    if found.binary_regret <= GOAL:  # the figure is exact, so this is not stopping on a lucky draw
        break
    history.append(found.adversary)

    # The pool keeps the opponents that still hurt most, and those that hurt more are drawn more often.
    regrets = {nature: og.play(game, learner, nature).regret for nature in [*pool, found.adversary]}
    pool = sorted(regrets, key=regrets.get)[-POOL:]
    weights = {nature: np.exp(5 * (regrets[nature] - found.regret)) for nature in pool}
    envs = og.make_vec(game, ENVS, adversary=weights, action="logits")

    left = 1 - generation / GENERATIONS
    optimiser.param_groups[0]["lr"] = 0.005 * left
    for _ in range(UPDATES):
        update(envs, spread=0.05 + 0.5 * left)

value, found = og.minimax_value(game).value, og.attack(game, learner)
print(f"After {len(history)} generations its worst case over 0/1 losses is {found.binary_regret:.3f}.")
print(f"The limit is {value:.3f}, and the search over fractional losses reaches {found.regret:.3f}.")
print(f"The learner can be exploited by {found.regret - value:.3f}.")
answer = og.best_response(game, og.Mixture(history))
print(f"Nature, as an even mixture of all its best responses, can be by {value - answer.regret:.3f}.")
assert answer.regret <= value <= found.binary_regret <= 2.45
