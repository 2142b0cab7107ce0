"""The PPO set-up that the examples in this folder share. It needs the `rl` extra."""

import sys

import gymnasium as gym
import torch
from stable_baselines3 import PPO

from olgame.envs.sb3 import SB3VecEnv

torch.set_num_threads(1)  # more threads only slow a network this small

SEED = int(sys.argv[1]) if sys.argv[1:] else 0


def make_ppo(env_id, *, gae_lambda=0.5, **arguments):
    """An untrained PPO in 64 copies of the environment, which gets the other arguments."""
    envs = gym.make_vec(env_id, num_envs=64, autoreset_mode="SameStep", **arguments)
    return PPO(
        "MlpPolicy",
        SB3VecEnv(envs),
        n_steps=32,
        batch_size=512,
        n_epochs=5,
        learning_rate=3e-3,
        gamma=1.0,  # the return is then the regret, or minus it
        gae_lambda=gae_lambda,
        policy_kwargs={"net_arch": [32, 32]},
        seed=SEED,
        device="cpu",
    )
