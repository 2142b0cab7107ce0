"""The PettingZoo environments."""

import copy
import pickle
import warnings

import numpy as np
import pettingzoo
import pytest
from test_envs import MATCHES

import olgame as og
from olgame.adversaries import Greedy, Oscillating
from olgame.agents import EWA

with warnings.catch_warnings():  # PettingZoo's checks import its own environments in a way that it deprecates
    warnings.filterwarnings("ignore", "The old environment creation API")
    from pettingzoo import test as checks

NAMES = ["olgame/Hedge-v0", "olgame/Experts-v0", "olgame/Linear-v0", "olgame/Bandit-v0"]
LEARNER, NATURE = "learner_0", "nature_0"


def pilots_for(env, learner, adversary):
    return {LEARNER: og.Autopilot(learner, env), NATURE: og.Autopilot(adversary, env)}


def returns_in_turns(env, pilots):
    returns = {LEARNER: 0.0, NATURE: 0.0}
    for agent in env.agent_iter():
        observation, reward, *_ = env.last()
        assert observation in env.observation_space(agent)
        returns[agent] += reward
        env.step(pilots[agent].act())
    return returns


# The games force these: the seats see and do different things, and a linear game starts from nothing.
@pytest.mark.filterwarnings("ignore:Agents have different (observation|action) space sizes")
@pytest.mark.filterwarnings("ignore:Observations are different shapes")
@pytest.mark.filterwarnings("ignore:Observation numpy array is all zeros")
@pytest.mark.parametrize("name", NAMES)
def test_pettingzoo_accepts_it(name):
    checks.api_test(pettingzoo.make("aec", name, horizon=10), 50)
    checks.parallel_api_test(pettingzoo.make("parallel", name, horizon=10), 50)
    checks.seed_test(lambda: pettingzoo.make("aec", name, horizon=10))
    checks.parallel_seed_test(lambda: pettingzoo.make("parallel", name, horizon=10))


@pytest.mark.parametrize(("game", "learner", "adversary"), MATCHES, ids=str)
def test_aec_gives_the_match_that_play_gives(game, learner, adversary):
    env = og.aec_env(game)
    pilots = pilots_for(env, learner, adversary)
    for repeat, seed in (0, 3), (2**62, None):
        regret = og.play(game, learner, adversary, seed=3, repeat=repeat).regret
        env.reset(seed=seed)
        assert returns_in_turns(env, pilots) == pytest.approx({LEARNER: -regret, NATURE: regret}, abs=1e-9)


@pytest.mark.parametrize(
    ("game", "learner", "adversary"), [m for m in MATCHES if not isinstance(m[2], Greedy)], ids=str
)
def test_parallel_gives_it_too_when_nature_does_not_look(game, learner, adversary):
    match = og.play(game, learner, adversary, seed=3, record=True)
    env, total = og.parallel_env(game), 0.0
    pilots = pilots_for(env, learner, adversary)
    env.reset(seed=3)
    while env.agents:
        _, rewards, _, _, infos = env.step({agent: pilots[agent].act() for agent in env.agents})
        assert rewards[LEARNER] == -rewards[NATURE]
        total += rewards[NATURE]
    assert (total, infos[LEARNER]["loss"]) == pytest.approx((match.regret, match.loss), abs=1e-9)


def test_nature_sees_this_rounds_weights_only_in_turns():
    aec, parallel = og.aec_env(og.HedgeGame(2, 5)), og.parallel_env(og.HedgeGame(2, 5))
    aec.reset(), aec.step([1, 0])
    assert aec.last()[0][3:].tolist() == [1, 0]
    assert parallel.reset()[0][NATURE][3:].tolist() == [0.5, 0.5]
    assert parallel.step({LEARNER: [1, 0], NATURE: [0, 0]})[0][NATURE][3:].tolist() == [1, 0]


def test_the_learner_sees_neither_the_separator_nor_an_early_outcome():
    linear, experts, seen = og.aec_env(og.LinearGame(3, 5)), og.aec_env(og.ExpertsGame(2, 5)), []
    for z in 0, 1:
        linear.reset(seed=z), experts.reset(), experts.step([0.2, 0.7, z])
        seen.append((linear.last(), experts.last()))
    np.testing.assert_equal(*seen)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
@pytest.mark.parametrize(("game", "learner", "adversary"), MATCHES, ids=str)
def test_a_copy_in_mid_round_goes_on_alike(clone, game, learner, adversary):
    env = og.aec_env(game)
    pilots = pilots_for(env, learner, adversary)
    env.reset(seed=0)
    for agent in env.agent_iter(5):
        env.step(pilots[agent].act())
    twin = clone((env, pilots))
    assert returns_in_turns(env, pilots) == returns_in_turns(*twin)


def test_aec_errors_change_nothing():
    env = og.aec_env(og.HedgeGame(2, 1))
    with pytest.raises(og.NotPlaying):
        env.step([1, 0])
    env.reset(), env.step([1, 0])
    with pytest.raises(og.IllegalMove, match=r"nature played 2\.0 at index 0 in round 1"):
        env.step([2, 0])
    env.step([1, 0])
    with pytest.raises(og.NotPlaying, match="ended after round 1"):
        env.step([1, 0])
    assert returns_in_turns(env, pilots_for(env, EWA(), Oscillating())) == {LEARNER: -1, NATURE: 1}


def test_parallel_errors_change_nothing():
    env = og.parallel_env(og.HedgeGame(2, 1), discrete=True)
    env.reset()
    for actions, text in (
        ({LEARNER: [0, 1]}, "nature_0 has no action"),
        ({LEARNER: [0, 1], NATURE: 4}, "4 in"),
    ):
        with pytest.raises(og.IllegalMove, match=text):
            env.step(actions)
    assert env.step({LEARNER: [1, 0], NATURE: 1})[1] == {LEARNER: -1, NATURE: 1}
    with pytest.raises(og.NotPlaying):
        env.step({})
    with pytest.raises(og.BadInput, match="game must be a game"):
        og.parallel_env("hedge")


def test_a_policy_on_autopilot_takes_the_seat_that_it_is_given():
    game = og.HedgeGame(2, 6)
    env, policy = og.aec_env(game), og.Policy(lambda observation: np.minimum(observation[-2:] * [1, 0.5], 1))
    with pytest.raises(og.BadInput, match="either seat; pass agent="):
        og.Autopilot(policy, env)
    with pytest.raises(og.BadInput, match="agent must be"):
        og.Autopilot(policy, env, "nature")
    with pytest.raises(og.BadInput, match="not an adversary"):
        og.Autopilot("EWA", env, NATURE)
    for players in (EWA(), policy), (policy, Greedy()):
        pilots = {a: og.Autopilot(p, env, a) for a, p in zip(env.possible_agents, players, strict=True)}
        env.reset(seed=0)
        assert returns_in_turns(env, pilots)[NATURE] == pytest.approx(og.play(game, *players).regret)


def test_an_autopilot_asked_out_of_turn_refuses_and_plays_on_unharmed():
    game = og.HedgeGame(2, 6)
    env = og.aec_env(game)
    pilots = pilots_for(env, EWA(), Greedy())
    env.reset(seed=0)
    for _ in range(game.horizon):
        with pytest.raises(og.BadInput, match="plays nature_0, but it is learner_0's turn"):
            pilots[NATURE].act()
        env.step(pilots[LEARNER].act())
        env.step(pilots[NATURE].act())
    assert env.infos[NATURE]["regret"] == og.play(game, EWA(), Greedy()).regret


@pytest.mark.parametrize(
    ("game", "actions"),
    [(og.HedgeGame(2, 3), [[1, 0], [1, 0]]), (og.ExpertsGame(2, 3), [[0, 1, 0], [1], [0, 0, 0]])],
)
def test_both_agents_infos_have_the_regret_as_soon_as_a_round_ends(game, actions):
    env = og.aec_env(game)
    env.reset(seed=0)
    for action in actions:
        env.step(action)
    assert [info["regret"] for info in env.infos.values()] == [1, 1]
