"""Text and frames show the match, and nothing that is hidden."""

import pickle

import gymnasium as gym
import numpy as np
import pytest

import olgame as og
from olgame.adversaries import Replay


def played(name, mode, actions=(), seed=0, **arguments):
    env = gym.make(f"olgame/{name}-v0", render_mode=mode, **arguments)
    env.reset(seed=seed)
    for action in actions:
        env.step(np.array(action, float))
    return env


def words(env):
    return " ".join(env.render().split())


def test_hedge_text_with_negative_regret():
    env = played("Hedge", "ansi", [[0, 1], [0.75, 0.25]], horizon=2, adversary=Replay([[1, 0], [0, 1]]))
    assert words(env) == (
        "Hedge game: 2 of 2 rounds played Weights, round 2: 0.750 0.250 Losses, round 2: 0.000 1.000 "
        "Total losses, round 2: 1.000 1.000 loss 0.250 best action 1.000 regret -0.750"
    )
    env.reset()
    assert words(env).count("none yet") == 3


def test_experts_text():
    nature = Replay(advice=[[0.2, 0.6], [np.nan, 0.4]], outcomes=[1.0, 0.875])
    text = words(played("Experts", "ansi", [[0.5]], horizon=2, adversary=nature))
    assert "Advice, round 2: nan 0.400 Losses, round 1: 0.640 0.160" in text
    assert "last prediction 0.500, outcome 1.000 loss 0.250 best expert 0.160 regret 0.090" in text


def test_wide_text_is_short():
    text = words(played("Hedge", "ansi", [np.eye(1000)[617]], n=1000))
    assert "max 1 at 617" in text
    assert len(text) < 400


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
@pytest.mark.parametrize("rounds", [0, 1])
def test_the_separator_stays_hidden(mode, rounds):
    natures = [Replay(points=[[0.5, 0.5]], labels=[1], separator=u) for u in ([1.0, 0.0], [0.0, 1.0])]
    envs = [played("Linear", mode, [[1, 0]] * rounds, dim=2, horizon=1, adversary=each) for each in natures]
    assert np.array_equal(envs[0].render(), envs[1].render())


@pytest.mark.parametrize(
    ("kind", "width"), [("Hedge", 1), ("Hedge", 1000), ("Experts", 2), ("Linear", 3), ("Bandit", 2)]
)
def test_frames_follow_the_match_and_survive_pickling(kind, width):
    env = played(f"{kind}Nature", "rgb_array", horizon=4, **{"dim" if kind == "Linear" else "n": width})
    env.action_space.seed(0)
    frames = [env.render()]
    for _ in range(2):
        env.step(env.action_space.sample())
        frames.append(env.render())
    assert {(frame.shape, frame.dtype.name) for frame in frames} == {((480, 800, 3), "uint8")}
    assert len({frame.tobytes() for frame in frames}) == 3
    assert np.array_equal(pickle.loads(pickle.dumps(env)).render(), frames[-1])
    env.reset(seed=0)
    assert np.array_equal(env.render(), frames[0])


def test_one_heavy_action_in_a_thousand_is_visible():
    left, right = (played("Hedge", "rgb_array", [np.eye(1000)[i]], n=1000).render() for i in (301, 702))
    assert (left[90:230, :280] != right[90:230, :280]).any(axis=(1, 2)).sum() > 100


def test_pettingzoo_shows_the_prediction_before_the_outcome():
    env = og.aec_env(og.ExpertsGame(2, 3), render_mode="ansi")
    env.reset()
    env.step([0.25, 0.75, 0.0])
    env.step([0.5])
    assert "Advice, round 1: 0.250 0.750 prediction 0.500 Losses: none yet" in words(env)


def test_record_video(tmp_path):
    pytest.importorskip("moviepy")
    env = gym.make("olgame/Hedge-v0", horizon=5, render_mode="rgb_array")
    env = gym.wrappers.RecordVideo(env, str(tmp_path / "videos"), episode_trigger=lambda episode: True)
    env.reset(seed=0)
    for _ in range(5):
        env.step(np.array([0.5, 0.5]))
    env.close()
    [video] = (tmp_path / "videos").glob("*.mp4")
    assert video.stat().st_size > 5000
