"""The episode wrappers agree with `play` in every interface."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import RecordEpisodeStatistics, TransformReward
from gymnasium.wrappers import vector as vector_wrappers

import olgame as og
from olgame.adversaries import Replay, Separable
from olgame.agents import EWA, Exp3, Perceptron

T, MIXTURE = 6, [0.25, 0.75]
DATA = np.random.default_rng(0).random((T, 3))
MATCHES = {
    "Hedge": (og.HedgeGame(2, T), EWA(), Replay(DATA[:, :2])),
    "Experts": (og.ExpertsGame(2, T), EWA(), Replay(advice=DATA[:, :2], outcomes=DATA[:, 2])),
    "Bandit": (og.BanditGame(2, T), Exp3(), Replay(DATA[:, :2])),
    "Linear": (og.LinearGame(2, T), Perceptron(), Separable()),
}


def mixture_for(name):
    return None if name == "Linear" else MIXTURE


def assert_as_played(figures, name):
    match = og.play(*MATCHES[name], seed=3)
    expected = {"regret": match.regret, "loss": match.loss, "curve": np.asarray(match.curve)}
    expected |= (
        {"mistakes": match.mistakes} if name == "Linear" else {"mixture_regret": match.regret_to(MIXTURE)}
    )
    assert figures.keys() == expected.keys()
    for key, value in expected.items():
        np.testing.assert_allclose(figures[key], value, rtol=0, atol=1e-9)


def finish(env, action=(0.5, 0.5)):
    while True:
        *_, terminated, truncated, info = env.step(np.array(action))
        if terminated or truncated:
            return info
        assert "match" not in info


def steady(make=gym.make, **arguments):
    return make("olgame/Hedge-v0", horizon=3, adversary=Replay([[1.0, 0.0]] * 3), **arguments)


def vector(make, kind, mode, **arguments):
    how = {"autoreset_mode": mode}
    how = how if kind == "native" else {"vectorization_mode": kind, "vector_kwargs": how}
    return make(num_envs=2, **how, **arguments)


def steady_vector(**arguments):
    return steady(gym.make_vec, **arguments)


@pytest.mark.parametrize("seat", ["", "Nature"])
@pytest.mark.parametrize("name", MATCHES)
def test_gymnasium_agrees_with_play(name, seat):
    game, learner, adversary = MATCHES[name]
    opponent = {"learner": learner} if seat else {"adversary": adversary}
    env = og.RecordRegret(gym.make(f"olgame/{name}{seat}-v0", game=game, **opponent), mixture_for(name), True)
    pilot, _ = og.Autopilot(adversary if seat else learner, env), env.reset(seed=3)
    while (action := pilot.act()) is not None:
        info = env.step(action)[-1]
    assert_as_played(info["match"], name)
    assert_as_played({key: getattr(env, f"{key}_queue")[0] for key in info["match"]}, name)


@pytest.mark.parametrize("name", MATCHES)
def test_aec_agrees_with_play_and_keeps_the_last_reward(name):
    game, *players = MATCHES[name]
    env = og.RecordRegret(og.aec_env(game), mixture_for(name), curve=True)
    pilots = {a: og.Autopilot(player, env) for a, player in zip(env.possible_agents, players, strict=True)}
    for _ in range(2):
        env.reset(seed=3)
        returns, infos = dict.fromkeys(pilots, 0.0), {}
        for agent in env.agent_iter():
            _, reward, _, _, infos[agent] = env.last()
            returns[agent] += reward
            env.step(pilots[agent].act())
        for info in infos.values():
            assert_as_played(info["match"], name)
    assert list(env.regret_queue) == pytest.approx([returns["nature_0"]] * 2)
    assert (env.loss_queue if name == "Bandit" else env.regret_queue)[1] == pytest.approx(
        -returns["learner_0"]
    )


@pytest.mark.parametrize("name", ["Hedge", "Experts"])
def test_parallel_agrees_with_play_and_keeps_the_last_reward(name):
    game, *players = MATCHES[name]
    env = og.RecordRegret(og.parallel_env(game), MIXTURE, curve=True)
    pilots = {a: og.Autopilot(player, env) for a, player in zip(env.possible_agents, players, strict=True)}
    env.reset(seed=3)
    gained = 0.0
    while env.agents:
        _, rewards, _, _, infos = env.step({agent: pilot.act() for agent, pilot in pilots.items()})
        gained += rewards["nature_0"]
    assert_as_played(infos["learner_0"]["match"], name)
    assert list(env.regret_queue) == pytest.approx([gained])


@pytest.mark.parametrize("inside", [True, False])
def test_beside_statistics_and_changed_rewards(inside):
    env = TransformReward(steady(), lambda reward: 10 * reward)
    env = (
        RecordEpisodeStatistics(og.RecordRegret(env))
        if inside
        else og.RecordRegret(RecordEpisodeStatistics(env))
    )
    env.reset()
    info = finish(env)
    assert (info["episode"]["r"], info["match"]) == (-15, {"regret": 1.5, "loss": 1.5})


def test_copies_and_specs():
    env = og.RecordRegret(steady(), np.array(MIXTURE), curve=True, buffer_length=1)
    remade = gym.make(env.spec)
    for each in env, remade:
        each.reset()
        finish(each, (1.0, 0.0))
        each.reset()
        each.step(np.array([0.5, 0.5]))
    for each in copy.deepcopy(env), pickle.loads(pickle.dumps(env)), remade, env:
        assert finish(each)["mixture_regret"] == 0.75
        assert [curve.tolist() for curve in each.curve_queue] == [[0.5, 1.0, 1.5]]


@pytest.mark.parametrize("make", [og.aec_env, og.parallel_env])
def test_pettingzoo_wrappers_pickle(make):
    env = og.RecordRegret(make(og.HedgeGame(2, 1)))
    env.reset()
    twin, moves = pickle.loads(pickle.dumps(env)), {"learner_0": [1, 0], "nature_0": [1, 0]}
    for action in moves.values() if make is og.aec_env else [moves]:
        twin.step(action)
    assert (list(twin.regret_queue), list(env.regret_queue)) == ([1.0], [])


def test_a_long_curve_is_bounded():
    arguments = {"id": "olgame/HedgeNature-v0", "horizon": 2500}
    env = og.RecordRegret(gym.make(**arguments), curve=True)
    envs = og.RecordVectorRegret(gym.make_vec(**arguments), curve=True)
    env.reset()
    envs.reset()
    regrets = np.array([envs.step([[1, 0]])[-1]["regret"][0] for _ in range(2500)])
    assert len(env.curve_rounds) == 1000
    np.testing.assert_allclose(finish(env, (1.0, 0.0))["match"]["curve"], regrets[env.curve_rounds - 1])
    np.testing.assert_allclose(envs.curve_queue[0], env.curve_queue[0])


def test_an_episode_cut_short():
    env = og.RecordRegret(steady(max_episode_steps=2), MIXTURE, curve=True)
    env.reset()
    expected = {"regret": 1.0, "loss": 1.0, "mixture_regret": 0.5, "curve": np.array([0.5, 1, np.nan])}
    np.testing.assert_equal(finish(env)["match"], expected)
    envs = og.RecordVectorRegret(steady_vector(vectorization_mode="sync", max_episode_steps=2), MIXTURE, True)
    envs.reset()
    for _ in range(2):
        envs.step(np.full((1, 2), 0.5))
    recorded = {key: getattr(envs, f"{key}_queue")[0] for key in expected}
    np.testing.assert_equal(recorded, expected | {"loss": np.nan, "mixture_regret": np.nan})


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("kind", ["native", "sync", "async"])
def test_autoreset_does_not_skew_episodes(kind, mode):
    envs = og.RecordVectorRegret(vector(steady_vector, kind, mode), MIXTURE, curve=True)
    envs.reset(seed=0)
    envs.step(np.full((2, 2), 0.5))
    envs.reset(options={"reset_mask": np.array([True, False])})  # so that they end on different steps
    while envs.episode_count < 6:
        _, _, ended, _, info = envs.step(np.full((2, 2), 0.5))
        assert ("match" in info) == ended.any()
        if ended.any():
            assert info["_match"].tolist() == ended.tolist()
            assert info["match"]["regret"].tolist() == (1.5 * ended).tolist()
            if mode is AutoresetMode.DISABLED:
                envs.reset(options={"reset_mask": ended})
    envs.close()
    assert list(envs.regret_queue) == list(envs.loss_queue) == [1.5] * 6
    assert list(envs.mixture_regret_queue) == [0.75] * 6
    assert np.array(envs.curve_queue).tolist() == [[0.5, 1.0, 1.5]] * 6


@pytest.mark.parametrize("kind", ["native", "sync"])
@pytest.mark.parametrize("name", ["Experts", "ExpertsNature", "Linear"])
def test_vector_agrees_with_single(name, kind):
    arguments, mixture = {"id": f"olgame/{name}-v0", "horizon": T}, mixture_for(name)
    envs = og.RecordVectorRegret(
        vector(gym.make_vec, kind, AutoresetMode.SAME_STEP, **arguments), mixture, True
    )
    # On Gymnasium 1.2.2, make_vec leaves a generator in a SyncVectorEnv, which then cannot be copied.
    envs = vector_wrappers.DictInfoToList(copy.deepcopy(envs) if kind == "native" else envs)
    env = og.RecordRegret(gym.make(**arguments), mixture, True)
    envs.reset(seed=0)
    env.reset(seed=1)
    envs.action_space.seed(0)
    while not env.episode_count:
        actions = envs.action_space.sample()
        infos, info = envs.step(actions)[-1], env.step(actions[1])[-1]
    for key, value in info["match"].items():
        np.testing.assert_allclose(infos[1]["match"][key], value, rtol=0, atol=1e-9)


@pytest.mark.parametrize("inside", [True, False])
def test_vector_beside_statistics_and_changed_rewards(inside):
    envs = vector_wrappers.TransformReward(steady_vector(num_envs=3), lambda rewards: 10 * rewards)
    wrappers = [
        lambda envs: og.RecordVectorRegret(envs, buffer_length=2),
        vector_wrappers.RecordEpisodeStatistics,
    ]
    for wrap in wrappers if inside else wrappers[::-1]:
        envs = wrap(envs)
    envs.reset()
    for _ in range(3):
        info = envs.step([[0, 1], [0.5, 0.5], [1, 0]])[-1]
    assert info["episode"]["r"].tolist() == [0, -15, -30]
    assert list((envs.env if inside else envs).regret_queue) == [1.5, 3]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_async_with_a_loss_that_does_not_pickle():
    envs = gym.make_vec("olgame/Experts-v0", 1, "async", horizon=1, loss=lambda p, y: abs(p - y))
    envs = og.RecordVectorRegret(envs)
    envs.reset(seed=0)
    envs.step(np.full((1, 1), 0.5))
    envs.close()
    assert list(envs.loss_queue) == [0.5]


def test_stable_baselines_monitors(tmp_path):
    pytest.importorskip("stable_baselines3")
    from stable_baselines3.common.monitor import Monitor, load_results
    from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor

    keys = ("regret", "loss", "mixture_regret")
    env = Monitor(og.RecordRegret(steady(), MIXTURE), str(tmp_path / "one"), info_keywords=keys)
    envs = VecMonitor(DummyVecEnv([lambda: og.RecordRegret(steady(), MIXTURE)]), str(tmp_path / "many"), keys)
    env.reset()
    finish(env)
    envs.reset()
    for _ in range(3):
        envs.step(np.full((1, 2), 0.5))
    env.close()
    envs.close()
    assert load_results(str(tmp_path))[list(keys)].to_numpy().tolist() == [[1.5, 1.5, 0.75]] * 2


@pytest.mark.parametrize(
    ("wrap", "message"),
    [
        (lambda: og.RecordRegret(steady(), [1.0]), "each of the 2 actions"),
        (lambda: og.RecordRegret(steady(), [1, 1]), "sum to 1"),
        (lambda: og.RecordRegret(steady(), curve=50), "True or False"),
        (lambda: og.RecordRegret(steady(), buffer_length=-1), "buffer_length"),
        (lambda: og.RecordRegret(gym.make("olgame/Linear-v0"), MIXTURE), "no actions to mix"),
        (lambda: og.RecordRegret(gym.make("CartPole-v1")), "an olgame environment"),
        (lambda: og.RecordRegret(steady_vector()), "use RecordVectorRegret"),
        (lambda: og.RecordVectorRegret(steady()), "vector environment"),
        (lambda: og.RecordVectorRegret(gym.make_vec("CartPole-v1", 1, "sync")), "olgame environments"),
    ],
)
def test_bad_input(wrap, message):
    with pytest.raises(og.BadInput, match=message):
        wrap()
