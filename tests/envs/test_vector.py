"""The native vector environment, held against Gymnasium's SyncVectorEnv."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers

import olgame as og
from olgame.adversaries import Replay, Uniform
from olgame.agents import EWA

HEDGE = "olgame/Hedge-v0"


class Counting(og.HedgeAdversary):
    def respond(self, weights):
        self.calls = getattr(self, "calls", 0) + 1
        return [self.calls / 10, 0.0]


CASES = [
    (HEDGE, {"adversary": ["Uniform", Counting(), "WorstCase"], "sample": True}),
    ("olgame/HedgeNature-v0", {"discrete": True, "reward": "loss"}),
    ("olgame/Experts-v0", {}),
    ("olgame/ExpertsNature-v0", {}),
    ("olgame/Linear-v0", {}),
    ("olgame/LinearNature-v0", {}),
    ("olgame/Bandit-v0", {}),
    ("olgame/BanditNature-v0", {"discrete": True}),
]


def both(name, mode, count=3, **arguments):
    native = gym.make_vec(name, count, autoreset_mode=mode, **arguments)
    assert type(native).__module__.startswith("olgame")
    native.action_space.seed(0)
    return native, gym.make_vec(name, count, "sync", {"autoreset_mode": mode}, **arguments)


def assert_same(ours, theirs):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        for key in theirs.keys() - {"t"}:  # an episode's time on the clock
            assert_same(ours[key], theirs[key])
    elif isinstance(theirs, tuple) or getattr(theirs, "dtype", None) == np.dtype(object):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_array_equal(ours, theirs, strict=True)


def reset_some(envs, mask):
    assert_same(*(env.reset(options={"reset_mask": mask.copy()}) for env in envs))


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(("name", "arguments"), CASES)
def test_it_equals_sync_vector_env(name, arguments, mode):
    count = 5
    envs = both(name, mode, count, horizon=3, **arguments)
    assert envs[0].observation_space == envs[1].observation_space
    assert envs[0].action_space == envs[1].action_space
    assert_same(*(env.reset(seed=4) for env in envs))
    for step in range(16):
        actions = envs[0].action_space.sample()
        steps = [env.step(actions) for env in envs]
        assert_same(*steps)
        assert steps[0][0] in envs[0].observation_space
        if mode is AutoresetMode.DISABLED and steps[0][2].any():
            reset_some(envs, steps[0][2])
        if step in (0, 5):  # so that the episodes end at different times
            reset_some(envs, np.arange(count) % 3 == step % 3)


@pytest.mark.parametrize(
    "wrap",
    [
        wrappers.RecordEpisodeStatistics,
        wrappers.NormalizeObservation,
        wrappers.NormalizeReward,
        wrappers.DictInfoToList,
        lambda envs: wrappers.RescaleAction(envs, np.float32(-1), np.float32(1)),
    ],
)
def test_gymnasiums_wrappers_see_no_difference(wrap):
    envs = [wrap(env) for env in both(HEDGE, AutoresetMode.NEXT_STEP, horizon=3, adversary="Uniform")]
    for env in envs:
        env.reset(seed=[7, 1, 7])
    for _ in range(9):
        actions = envs[0].action_space.sample()
        steps = [env.step(actions) for env in envs]
        assert_same(*((*step[:4], tuple(step[4]) if type(step[4]) is list else step[4]) for step in steps))


@pytest.mark.parametrize("mode", AutoresetMode)
def test_autoreset_does_not_skew_episodes(mode):
    envs = gym.make_vec(HEDGE, 2, horizon=3, adversary=Replay([[1, 0]] * 3), autoreset_mode=mode.value)
    envs.reset()
    halves = np.full((2, 2), 0.5)
    for _ in range(3):
        steps = [envs.step(halves) for _ in range(3)]
        assert [step[2].tolist() for step in steps] == [[False] * 2, [False] * 2, [True] * 2]
        assert sum(step[1] for step in steps).tolist() == [-1.5, -1.5]
        assert steps[-1][4].get("final_info", steps[-1][4])["regret"].tolist() == [1.5, 1.5]
        if mode is AutoresetMode.NEXT_STEP:
            assert not envs.step(halves * np.nan)[1].any()  # the action is ignored
        elif mode is AutoresetMode.DISABLED:
            with pytest.raises(og.NotPlaying, match="call reset"):
                envs.step(halves)
            envs.reset()


def test_each_environment_plays_the_match_that_play_gives():
    game = og.HedgeGame(3, 20)
    matches = [og.play(game, EWA(), Uniform(), seed=5 + i, record=True) for i in range(4)]
    for sign, name, moves, opponent in (
        (-1, HEDGE, "weights", {"adversary": Uniform()}),
        (1, "olgame/HedgeNature-v0", "losses", {"learner": EWA()}),
    ):
        envs = gym.make_vec(name, 4, game=game, **opponent)
        envs.reset(seed=5)
        returns = sum(envs.step([getattr(match, moves)[t] for match in matches])[1] for t in range(20))
        assert sign * returns == pytest.approx([match.regret for match in matches], abs=1e-9)


def test_each_environment_has_its_own_copy_of_the_opponent():
    opponent = Counting()
    envs = gym.make_vec(HEDGE, 3, adversary=opponent)
    for _ in range(2):
        envs.reset()
        assert envs.step(np.ones((3, 2)))[4]["losses"][:, 0].tolist() == [0.1] * 3
    assert not hasattr(opponent, "calls")


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))])
def test_a_copy_goes_on_alike(clone):
    envs, actions = gym.make_vec(HEDGE, 3, horizon=4, **CASES[0][1]), np.ones((3, 2))
    envs.reset()
    envs.step(actions)
    twin = clone(envs)
    assert_same(*(tuple(env.step(actions) for _ in range(12)) for env in (envs, twin)))


def test_one_illegal_action_moves_no_environment():
    envs = gym.make_vec(HEDGE, 3, horizon=1)
    envs.reset()
    with pytest.raises(og.IllegalMove, match=r"learner of environment 2 played 1\.5 at index 1 in round 1"):
        envs.step([[1, 0], [1, 0], [0, 1.5]])
    with pytest.raises(og.IllegalMove, match=r"shape \(2,\)"):
        envs.step([1, 0])
    assert envs.step(np.ones((3, 2)))[1].tolist() == [-0.5] * 3


def test_misuse_is_named():
    for arguments in {"num_envs": 0}, {"num_envs": 10**9}, {"autoreset_mode": "never"}:
        with pytest.raises(og.BadInput, match=next(iter(arguments))):
            gym.make_vec(HEDGE, **arguments)
    envs = gym.make_vec(HEDGE, 2)
    with pytest.raises(og.NotPlaying):
        envs.step(np.ones((2, 2)))
    for arguments, text in (
        ({"seed": [1]}, "one for each"),
        ({"seed": -1}, "seed must"),
        ({"seed": 0.5}, "seed must"),
        ({"options": {"reset_mask": [0, 1]}}, "2 booleans"),
        ({"options": {"reset_mask": [True, False]}}, "reset every"),
    ):
        with pytest.raises(og.BadInput, match=text):
            envs.reset(**arguments)
