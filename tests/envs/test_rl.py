"""Stable-Baselines3 trains in every environment, and the examples' claims hold."""

import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import olgame as og
from olgame.errors import BadInput

pytest.importorskip("stable_baselines3")

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecMonitor

from olgame.envs.sb3 import SB3VecEnv

torch.set_num_threads(1)

EXAMPLES = sorted(p for p in (Path(__file__).parents[2] / "examples/rl").glob("*.py") if p.stem != "ppo")
IDS = [
    f"olgame/{game}{seat}-v0" for game in ("Hedge", "Experts", "Linear", "Bandit") for seat in ("", "Nature")
]
TINY = {"n_steps": 64, "batch_size": 64, "n_epochs": 1, "seed": 0, "device": "cpu"}


def native(env_id, count=3, **arguments):
    return gym.make_vec(env_id, num_envs=count, autoreset_mode="SameStep", **arguments)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_example(example, tmp_path):
    """Each example asserts its own claim."""
    done = subprocess.run(
        [sys.executable, example], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout


def test_olgame_does_not_import_torch():
    script = "import sys, olgame, olgame.envs; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


# Weights, losses and predictions lie in [0, 1], and the action is the game's own move.
@pytest.mark.filterwarnings("ignore:We recommend you to use a symmetric and normalized Box action space")
@pytest.mark.parametrize(
    ("env_id", "arguments"), [*((i, {}) for i in IDS), ("olgame/HedgeNature-v0", {"discrete": True})]
)
def test_the_checker_passes(env_id, arguments):
    check_env(gym.make(env_id, **arguments))


@pytest.mark.parametrize(
    "make",
    [
        lambda: "olgame/Hedge-v0",
        lambda: make_vec_env("olgame/Hedge-v0", n_envs=2, env_kwargs={"adversary": "Greedy"}),
        lambda: VecMonitor(SB3VecEnv(native("olgame/Hedge-v0"))),
    ],
    ids=["id", "make_vec_env", "native"],
)
def test_ppo_trains_and_then_plays(make):
    model = PPO("MlpPolicy", make(), **TINY).learn(400)
    assert {episode["l"] for episode in model.ep_info_buffer} == {100}

    env = gym.make("olgame/Hedge-v0", adversary="Greedy")
    (observation, _), ended = env.reset(), False
    while not ended:
        observation, _, ended, _, info = env.step(model.predict(observation, deterministic=True)[0])
    player = og.Policy(lambda observation: model.predict(observation, deterministic=True))
    assert og.play(env.unwrapped.game, player, og.adversaries.Greedy()).regret == pytest.approx(
        info["regret"], abs=1e-9
    )


@pytest.mark.parametrize(
    ("env_id", "arguments"),
    [
        *((i, {}) for i in IDS),
        ("olgame/Hedge-v0", {"adversary": ["Uniform", "Greedy"]}),
        ("olgame/HedgeNature-v0", {"discrete": True}),
    ],
)
def test_the_adapter_agrees_with_single_environments(env_id, arguments):
    ours = SB3VecEnv(native(env_id, horizon=4, **arguments))
    theirs = make_vec_env(env_id, n_envs=3, env_kwargs={"horizon": 4, **arguments})
    assert ours.seed(7) == theirs.seed(7)
    np.testing.assert_array_equal(ours.reset(), theirs.reset())
    ours.action_space.seed(0)
    for _ in range(20):
        actions = np.array([ours.action_space.sample() for _ in range(3)])
        got, wanted = ours.step(actions), theirs.step(actions)
        for info in wanted[3]:
            info.pop("episode", None)  # make_vec_env adds a Monitor
        np.testing.assert_equal(got, wanted)
        np.testing.assert_equal(ours.reset_infos, theirs.reset_infos)


def test_the_adapter_reaches_attributes_through_wrappers():
    envs = SB3VecEnv(gym.wrappers.vector.ClipReward(native("olgame/Hedge-v0", n=5), -1, 1))
    assert envs.get_attr("game", [0, 2]) == [og.HedgeGame(n=5, horizon=100)] * 2
    assert not envs.has_attr("missing")
    envs.set_attr("double", lambda x: 2 * x)
    assert envs.env_method("double", 4) == [8, 8, 8]
    with pytest.raises(BadInput, match="all of them"):
        envs.set_attr("double", None, indices=0)


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_the_adapter_refuses_other_environments(make):
    with pytest.raises(BadInput, match="SameStep"):
        SB3VecEnv(make("olgame/Hedge-v0"))


@pytest.mark.parametrize(
    "make",
    [
        lambda: VecMonitor(SB3VecEnv(native("olgame/Hedge-v0", horizon=2)), info_keywords=("regret",)),
        lambda: VecMonitor(
            SB3VecEnv(og.RecordVectorRegret(native("olgame/Hedge-v0", horizon=2), [0.5, 0.5])),
            info_keywords=("regret", "mixture_regret"),
        ),
        lambda: make_vec_env(
            lambda: og.RecordRegret(gym.make("olgame/Hedge-v0", horizon=2), [0.5, 0.5]),
            n_envs=3,
            monitor_kwargs={"info_keywords": ("regret", "mixture_regret")},
        ),
    ],
    ids=["native", "RecordVectorRegret", "RecordRegret"],
)
def test_monitors_log_the_regret(make):
    envs = make()
    envs.reset()
    envs.step(np.array([[1.0, 0.0]] * 3))  # Oscillating hits the first action, and then the second
    for info in envs.step(np.array([[0.0, 1.0]] * 3))[3]:
        logged = {key: value for key, value in info["episode"].items() if key != "t"}
        assert logged.pop("mixture_regret", 1) == 1
        assert logged == {"r": -1, "l": 2, "regret": 1}
