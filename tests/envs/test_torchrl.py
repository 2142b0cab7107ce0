"""TorchRL's wrappers, on every game."""

import multiprocessing

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from support import KINDS, example

import olgame as og

pytestmark = pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested using version")
NAMES = [f"olgame/{kind.capitalize()}" for kind in KINDS.values()]
IDS = [f"{name}{seat}-v0" for name in NAMES for seat in ("", "Nature")]
HORIZON, STEPS = 2, 8  # the longest round has three steps
POOL = {"horizon": HORIZON, "adversary": ["Uniform", "Oscillating"]}


@pytest.fixture(scope="module")
def envs():
    """Importing TorchRL makes every process spawn its workers, which is slow, and no other test's concern."""
    usual = multiprocessing.get_start_method(allow_none=True)
    multiprocessing.set_start_method(None, force=True)
    try:
        module = pytest.importorskip("torchrl.envs")
        pytest.importorskip("torch").set_num_threads(1)
        multiprocessing.set_start_method("fork", force=True)
        yield module
    finally:
        multiprocessing.set_start_method(usual, force=True)


def newsvendor():
    return example("newsvendor", "Newsvendor")(HORIZON)


def rolled_out(env):
    """The steps of a rollout that goes on after an episode's end."""
    env.check_env_specs(break_when_any_done=False)
    env.set_seed(0)
    steps = env.rollout(STEPS, break_when_any_done=False)
    env.close()
    assert steps["next", "terminated"][..., :-1, 0].any(-1).all()
    assert not steps["next", "truncated"].any()
    return steps


@pytest.mark.filterwarnings("ignore:.*use of fork")
@pytest.mark.parametrize("name", [*IDS, "learner", "adversary"])
def test_gym_env_and_gym_wrapper(envs, name):
    arguments = {"horizon": HORIZON}
    if name not in IDS:  # a user's game, under an id of its own
        name, spec, arguments = f"Own-{name}-v0", og.make(newsvendor(), **{name: "Random"}).spec, {}
        gym.register(name, spec.entry_point, vector_entry_point=spec.vector_entry_point, kwargs=spec.kwargs)
    rolled_out(envs.GymEnv(name, **arguments).auto_register_info_dict())
    rolled_out(envs.GymEnv(f"olgame:{name}", num_envs=2, **arguments))
    rolled_out(envs.GymWrapper(gym.make(name, **arguments)))
    rolled_out(envs.GymWrapper(gym.make_vec(name, 2, autoreset_mode="SameStep", torchrl=True, **arguments)))
    if name not in IDS:
        del gym.registry[name]


def test_a_bandits_draw_is_kept_apart_from_its_action(envs):
    steps = rolled_out(envs.GymEnv("olgame/Bandit-v0", horizon=HORIZON).auto_register_info_dict())
    assert (steps["action"].shape, steps["info_action"][0]) == ((STEPS, 2), -1)
    assert set(steps["next", "info_action"].tolist()) <= {0, 1}
    assert gym.make("olgame/Bandit-v0").reset()[1]["action"] == -1


@pytest.mark.parametrize("mode", ["SameStep", "Disabled"])
def test_it_carries_the_opponent(envs, mode):
    env = envs.GymWrapper(gym.make_vec("olgame/Hedge-v0", 8, autoreset_mode=mode, **POOL))
    steps = rolled_out(env.auto_register_info_dict() if mode == "Disabled" else env)["next"]
    is_oscillating = steps["losses"].amax(-1) == 1
    assert steps["opponent"].tolist() == is_oscillating.tolist()
    assert 0 < is_oscillating.float().mean() < 1


@pytest.mark.parametrize("kind", ["aec", "parallel"])
@pytest.mark.parametrize("name", [*NAMES, "own"])
def test_pettingzoo_wrapper(envs, name, kind):
    if name == "own":
        env = getattr(og, f"{kind}_env")(newsvendor())
    else:
        env = pettingzoo.make(kind, f"{name}-v0", horizon=HORIZON)
    steps = rolled_out(envs.PettingZooWrapper(env, use_mask=kind == "aec", return_state=True))
    last = int(steps["next", "done"].flatten().int().argmax())
    nature = steps["next", "nature_0" if kind == "aec" else "nature"][: last + 1]
    assert not nature["info", "loss"][:-1].any()
    if not env.game.natures_costs:  # else nature has a regret of its own
        np.testing.assert_allclose(nature["reward"].sum(), nature["info", "regret"][-1], atol=1e-5)


def test_frame_skip_and_pixels(envs):
    env = envs.GymEnv("olgame/Hedge-v0", horizon=4, frame_skip=2, from_pixels=True, pixels_only=False)
    assert env.rollout(9)["pixels"].shape == (2, 480, 800, 3)
