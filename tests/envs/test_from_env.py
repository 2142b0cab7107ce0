"""`Policy.from_env` plays as the same function does in the environment itself, or refuses."""

import pickle

import cloudpickle
import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.spaces import Box, Dict
from gymnasium.wrappers import vector
from pettingzoo.utils import BaseWrapper, OrderEnforcingWrapper, turn_based_aec_to_parallel

import olgame as og
from olgame.adversaries import Greedy, Uniform
from olgame.agents import EWA
from olgame.errors import BadInput

GAME = og.HedgeGame(n=2, horizon=12)


def learners(**arguments):
    return og.make(GAME, adversary=Uniform(), **arguments)


def flat(observation):
    return np.concatenate([*observation.values()]) if isinstance(observation, dict) else np.ravel(observation)


def network(observation):
    """Every entry matters, and so does its place."""
    entries = flat(observation).astype(float)
    return (1 + np.sin(np.cos(np.arange(2 * len(entries))).reshape(2, -1) @ entries * 3)) / 2


def networks(stack):
    return np.array([network(row) for row in stack])


def regret_in(env, function):
    (observation, _), ended = env.reset(seed=3), False
    while not ended:
        observation, _, ended, _, info = env.step(function(observation))
    return np.ravel(info["regret"])[0]


def normalised(env):
    is_vector = isinstance(env, gym.vector.VectorEnv)
    env = (vector if is_vector else wrappers).NormalizeObservation(env)
    regret_in(env, networks if is_vector else network)
    env.update_running_mean = False
    return env


class Split(gym.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.observation_space = Dict(gaps=Box(0, 9, (2,)), time=Box(0, 1, (1,)))

    def observation(self, observation):
        return {"gaps": observation[:2] ** 2, "time": observation[2:]}


class Flipped(gym.ActionWrapper):
    def action(self, action):
        return self.env.action_space.high - action


class Shaped(gym.Wrapper):
    def reset(self, **keywords):
        self.actions = []
        return super().reset(**keywords)

    def step(self, action):
        observation, reward, terminated, truncated, info = self.env.step(action)
        self.actions.append(action)
        return observation, reward - np.abs(action).sum() * observation[-1], terminated, truncated, info


WRAPPED = {
    "bare": lambda env: env,
    "stack": lambda env: wrappers.FrameStackObservation(env, 3),
    "zeros": lambda env: wrappers.FrameStackObservation(env, 3, padding_type="zero"),
    "padding": lambda env: wrappers.FrameStackObservation(env, 3, padding_type=np.float32([0.1, 0.2, 0.3])),
    "two stacks": lambda env: wrappers.FrameStackObservation(wrappers.FrameStackObservation(env, 2), 3),
    "normalised stack": lambda env: normalised(wrappers.FrameStackObservation(env, 2)),
    "stack of normalised": lambda env: wrappers.FlattenObservation(
        wrappers.FrameStackObservation(normalised(env), 2)
    ),
    "actions": lambda env: wrappers.ClipAction(wrappers.RescaleAction(env, *np.float32([0.25, 0.75]))),
    "own actions": lambda env: wrappers.RescaleAction(Flipped(env), *np.float32([-1, 1])),
    "dictionary": Split,
    "lambda": lambda env: wrappers.TransformObservation(env, lambda o: o / env.observation_space.high, None),
    "passed over": lambda env: Shaped(
        og.RecordRegret(wrappers.NormalizeReward(wrappers.RecordEpisodeStatistics(env)))
    ),
}


@pytest.mark.parametrize("wrap", WRAPPED.values(), ids=WRAPPED)
def test_it_plays_as_under_the_wrappers(wrap):
    env = wrap(learners())
    policy = cloudpickle.loads(cloudpickle.dumps(og.Policy.from_env(network, env)))
    assert og.play(GAME, policy, Uniform(), seed=3).regret == regret_in(env, network)
    assert policy.recurrent == ("FrameStack" in str(env))
    assert b"GameEnv" not in cloudpickle.dumps(policy)


def test_a_batched_function_stays_batched_and_each_match_has_its_own_frames():
    env, sizes = WRAPPED["stack of normalised"](learners()), []
    batched = og.Policy.from_env(lambda s: sizes.append(len(s)) or networks(s), env, batched=True, name="a")
    single = og.Policy.from_env(network, env, name="b")
    regrets = og.tournament(GAME, [batched, single], [Uniform()], repeats=20, jobs=1).frame["regret"]
    assert regrets[:20].to_list() == regrets[20:].to_list()
    assert max(sizes) > 1


def test_a_recurrent_function_keeps_its_state_beside_the_frames():
    def averaging(frames, state):
        state = frames if state is None else (state + frames) / 2
        return network(state), state

    env, kept = wrappers.FrameStackObservation(learners(), 2), [None]

    def by_hand(frames):
        action, kept[0] = averaging(frames, kept[0])
        return action

    policy = og.Policy.from_env(averaging, env, recurrent=True)
    assert og.play(GAME, policy, Uniform(), seed=3).regret == regret_in(env, by_hand)
    with pytest.raises(BadInput, match="would be dropped"):
        og.play(GAME, og.Policy.from_env(lambda frames: averaging(frames, None), env), Uniform())


def test_the_statistics_are_frozen_and_the_environment_is_left_alone():
    env = wrappers.NormalizeObservation(learners())
    regret_in(env, network)
    before = pickle.dumps(env.obs_rms)
    policy = og.Policy.from_env(network, env)
    regret = og.play(GAME, policy, Greedy()).regret
    assert pickle.dumps(env.obs_rms) == before
    regret_in(env, network)
    assert og.play(GAME, policy, Greedy()).regret == regret


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync", "async"])
def test_vector_wrappers(mode):
    inside = {} if mode == "vector_entry_point" else {"wrappers": [WRAPPED["zeros"]]}
    envs = og.make_vec(GAME, 1, vectorization_mode=mode, adversary=Uniform(), observe="moves", **inside)
    envs = vector.TransformObservation(vector.FlattenObservation(envs), np.sqrt)
    envs = vector.ClipAction(vector.RescaleAction(normalised(envs), *np.float32([0.25, 0.75])))
    envs = og.RecordVectorRegret(vector.RecordEpisodeStatistics(envs))
    policy = og.Policy.from_env(networks, envs, batched=True)
    assert og.play(GAME, policy, Uniform(), seed=3).regret == regret_in(envs, networks)
    envs.close()


def test_it_reads_the_seats_options():
    policy = og.Policy.from_env(network, learners(observe="moves", action="logits"), name="mine")
    assert (policy.observe, policy.action, policy.label, policy.function) == (
        "moves",
        "logits",
        "mine",
        network,
    )
    with pytest.raises(BadInput, match="was trained for"):
        og.play(GAME, EWA(), policy)
    assert og.Policy.from_env(network, og.make(GAME, learner=EWA(), discrete=True)).options == {
        "discrete": True
    }
    assert og.Policy.from_env(network, gym.make("olgame/LinearNature-v0", margin=0.3)).margin == 0.3


def test_pettingzoo():
    assert og.Policy.from_env(network, og.RecordRegret(og.parallel_env(GAME)), "nature_0").simultaneous
    assert not og.Policy.from_env(network, OrderEnforcingWrapper(og.aec_env(GAME)), "nature_0").simultaneous

    class Blind(BaseWrapper):
        def observe(self, agent):
            return 0 * super().observe(agent)

    for env, agent, message in [
        (og.aec_env(GAME), None, "agent must be 'learner_0' or 'nature_0'"),
        (learners(), "learner_0", "has one seat"),
        (Blind(og.aec_env(GAME)), "learner_0", "Blind"),
        (turn_based_aec_to_parallel(og.aec_env(GAME)), "learner_0", "turn_based"),
    ]:
        with pytest.raises(BadInput, match=message):
            og.Policy.from_env(network, env, agent)


def observing(function):
    return type("Mine", (gym.ObservationWrapper,), {"observation": function})


def stepping(function):
    return type("Mine", (gym.Wrapper,), {"step": function})


def remembers(self, observation):
    self.last = observation
    return observation


def replaces(self, action):
    observation, *rest = self.env.step(action)
    observation = observation / 2
    return observation, *rest


def overwrites(self, action):
    observation, *rest = self.env.step(action)
    observation[0] = 0
    return observation, *rest


def clips(self, action):
    np.clip(action, 0.4, 0.6, out=action)
    return self.env.step(action)


def repeats(self, action):
    for _ in range(2):
        result = self.env.step(action)
    return result


class Adapter(gym.Env):
    def __init__(self, env):
        self.inner, self.observation_space, self.action_space = env, env.observation_space, env.action_space


SEEN = []


@pytest.mark.parametrize(
    ("wrap", "message"),
    [
        (lambda env: wrappers.TimeAwareObservation(wrappers.TimeLimit(env, 12)), "TimeAwareObservation"),
        (lambda env: wrappers.DelayObservation(env, 1), "DelayObservation"),
        (lambda env: wrappers.StickyAction(env, 0.1), "StickyAction"),
        (lambda env: wrappers.MaxAndSkipObservation(env, 2), "MaxAndSkipObservation"),
        (lambda env: wrappers.FrameStackObservation(Split(env), 2), "not a Box"),
        (observing(remembers), "Mine, which keeps a state"),
        (observing(lambda self, o: SEEN.append(o) or o), "Mine, which keeps a state"),
        (observing(lambda self, o: o + (np.random.random() < 1e-9)), "Mine, which draws"),  # noqa: NPY002
        (observing(lambda self, o: o + self.np_random.random()), "Mine, which reaches"),
        (observing(lambda self, o: o * self.unwrapped.game.n), "Mine, which reaches"),
        (lambda env: observing(lambda self, o: o * env.unwrapped.game.n)(env), "Mine, which reaches"),
        *((stepping(step), r"Mine, which has a step\(\)") for step in (replaces, overwrites, clips, repeats)),
        (lambda env: Adapter(Flipped(env)), "Adapter, which .* hides a Flipped"),
        (lambda env: vector.TransformObservation(og.make_vec(GAME, 2), lambda s: s - s.mean(0)), "depends"),
        (lambda env: gym.vector.SyncVectorEnv([lambda: env, lambda: Flipped(learners())]), "differ"),
        (lambda env: gym.make("CartPole-v1"), "CartPoleEnv is not one of olgame's"),
        (lambda env: GAME, "env must be"),
    ],
)
def test_anything_else_is_refused_by_name(wrap, message):
    with pytest.raises(BadInput, match=message):
        og.Policy.from_env(network, wrap(learners()))
