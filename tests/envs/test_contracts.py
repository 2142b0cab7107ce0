"""What Gymnasium and PettingZoo promise of any environment: specs, generators, attributes and options."""

import copy
import functools
import subprocess
import sys

import cloudpickle
import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode
from test_vector import assert_same
from test_zoo import LEARNER, NAMES, NATURE, checks

import olgame as og
from olgame.adversaries import Replay, Uniform
from olgame.agents import EWA, Doubling
from olgame.envs.specs import decoded, encoded

HEDGE = "olgame/Hedge-v0"


class Steady(og.HedgeAdversary):
    losses: tuple = (1.0, 0.0)

    @functools.cached_property
    def first(self):
        return self.losses[0]

    def respond(self, weights):
        return self.losses


class Halving(Steady):
    def __init__(self, losses):
        self.losses = tuple(loss / 2 for loss in losses)


def follow(observation):
    return observation[:-1] == 0


def peak(match):
    return match.regrets.max()


def steps_of(env, count=8, **reset):
    """Everything that it returns over some episodes, for actions that are always the same."""
    space, steps = copy.deepcopy(env.action_space), [env.reset(**reset)]
    space.seed(0)
    for _ in range(count):
        steps.append(env.step(space.sample()))
        if steps[-1][2] is True:
            steps.append(env.reset())
    return tuple(steps)


def by_id(name=HEDGE, **arguments):
    return lambda: gym.make(name, horizon=3, **arguments)


@pytest.mark.parametrize(
    "make",
    [
        by_id(adversary=Steady((0.25, 0.5), name="mine")),
        by_id(adversary={Replay(np.random.default_rng(0).random((30, 2))): 2, Uniform(): 1, "Greedy": 0.5}),
        by_id(
            "olgame/HedgeNature-v0", learner=(EWA(eta=np.float32(0.3)), Doubling(EWA()), og.Policy(follow))
        ),
        by_id(reward=og.measures.SwapRegret(), max_episode_steps=2),
        lambda: og.make(og.ExpertsGame(2, 3, og.Pinball(0.9))),
        lambda: og.RecordRegret(
            by_id()(), [0.5, 0.5], measures={"peak": peak, "swap": og.measures.SwapRegret()}
        ),
    ],
)
def test_a_spec_from_json_plays_the_same(make):
    env = make()
    text = env.spec.to_json()
    twin = gym.make(EnvSpec.from_json(text))
    assert_same(steps_of(twin, seed=1), steps_of(env, seed=1))
    assert (twin.unwrapped.opponents, twin.spec.to_json()) == (env.unwrapped.opponents, text)


@pytest.mark.parametrize(
    "arguments",
    [
        {"autoreset_mode": AutoresetMode.SAME_STEP},
        {"vectorization_mode": "sync", "vector_kwargs": {"autoreset_mode": AutoresetMode.SAME_STEP}},
    ],
)
def test_so_does_a_vectors(arguments):
    arguments = arguments | {"adversary": [Uniform(), Steady()]}
    for envs in (
        gym.make_vec(HEDGE, 2, horizon=3, **arguments),
        og.make_vec(og.HedgeGame(2, 3), 2, **arguments),
    ):
        twin = gym.make_vec(EnvSpec.from_json(envs.spec.to_json()))
        assert_same(steps_of(twin, seed=1), steps_of(envs, seed=1))


def test_a_spec_of_plain_data_is_gymnasiums_own():
    spec = gym.make(HEDGE, n=3, adversary=["Uniform", "Greedy"]).spec
    assert spec.to_json() == EnvSpec.to_json(spec)
    assert EnvSpec.from_json(spec.to_json()) == spec


def test_every_built_in_game_and_player_is_written_whole():
    games = [cls(**og.catalogue.usual_sizes(cls, 5)) for cls in og.games.GAMES.values()]
    players = [
        one for game in games for side in ("learner", "nature") for one in og.catalogue.everyone(game, side)
    ]
    curved = og.ConvexGame(og.spaces.Box(-1, 1, 2), 5, og.ConvexLoss(inner, second))
    for part in *games, curved, *players, Replay(points=[[1, 0], [0, 1]], labels=["yes", "no"]):
        twin = decoded(encoded(part))
        assert (type(twin), repr(twin)) == (type(part), repr(part))


def inner(x, z):
    return x @ z


def second(x, z):
    return z


def test_a_spec_refuses_what_it_could_not_build_again():
    class Local(Steady):
        pass

    changed, used = Steady(), Steady()
    changed.mood, _ = "sour", used.first
    assert decoded(encoded(used)).losses == used.losses
    for player, cause in (
        (og.Policy(lambda observation: [1, 0]), "<lambda> as JSON: only a function or a class at the top"),
        (Local(), "Local as JSON: only a function"),
        (Halving((1, 0)), "its parameters alone"),
        (changed, "its parameters alone"),
    ):
        spec = gym.make(HEDGE, adversary=player).spec
        with pytest.raises(og.BadInput, match=cause):
            spec.to_json()
    assert gym.make(cloudpickle.loads(cloudpickle.dumps(spec))).unwrapped.opponents == ("Steady",)
    text = gym.make(HEDGE, adversary=used).spec.to_json()
    for name, cause in ("test_contracts:Gone", "cannot be imported"), ("builtins:dict", "no game, player"):
        with pytest.raises(og.BadInput, match=cause):
            gym.make(EnvSpec.from_json(text.replace("test_contracts:Steady", name)))


def test_a_process_that_has_not_imported_olgame_finds_it_by_the_id_or_a_spec():
    script = """
import sys, gymnasium as gym
assert "olgame" not in sys.modules
for env in gym.make("olgame:olgame/Hedge-v0"), gym.make(gym.envs.registration.EnvSpec.from_json(sys.argv[1])):
    env.reset(seed=0)
    print(env.step([1, 0])[1])
"""
    text = gym.make(HEDGE, horizon=1, adversary=Replay([[0.25, 0]])).spec.to_json()
    done = subprocess.run([sys.executable, "-c", script, text], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["-1.0", "-0.25"]


@pytest.fixture(params=["single", "vector"])
def make(request):
    arguments = {"horizon": 2, "adversary": ["Uniform", "Uniform"]}
    if request.param == "single":
        return lambda: gym.make(HEDGE, **arguments)
    return lambda: gym.make_vec(HEDGE, 3, **arguments)


def losses_of(env, **reset):
    return [step[-1]["losses"].tolist() for step in steps_of(env, **reset)]


def test_a_generator_that_is_set_decides_the_episodes_that_follow(make):
    played = []
    for earlier, seed in (0, 5), (1, 5), (0, 6):
        env = make()
        env.reset(seed=earlier)
        env.np_random = generator = np.random.default_rng(seed)
        played.append(losses_of(env))
        assert (env.np_random, env.np_random_seed) == (generator, -1)
    assert played[0] == played[1] != played[2]
    state, following = generator.bit_generator.state, losses_of(env)
    generator.bit_generator.state = state
    assert losses_of(env) == following != played[2]
    assert losses_of(env, seed=3) == losses_of(make(), seed=3)
    with pytest.raises(og.BadInput, match="np_random must be a generator"):
        env.np_random = 3


def test_np_random_seed_gives_the_episodes_again(make):
    env, other = make(), make()
    played = losses_of(env)
    other.unwrapped.np_random_seed = env.np_random_seed
    assert played == losses_of(other) == losses_of(make(), seed=env.np_random_seed)
    env.reset(seed=7)
    assert (env.np_random_seed, env.np_random.random()) == (7, gym.utils.seeding.np_random(7)[0].random())


def test_copies_of_an_unused_environment_draw_apart(make):
    env = make()
    assert losses_of(copy.deepcopy(env)) != losses_of(env)


def test_a_native_vector_answers_call_get_attr_and_set_attr_as_sync_does():
    arguments = {"horizon": 3, "adversary": "Uniform", "render_mode": "ansi"}
    pair = gym.make_vec(HEDGE, 3, **arguments), gym.make_vec(HEDGE, 3, "sync", **arguments)
    answers = []
    for envs in pair:
        steps_of(envs, 2, seed=4)
        envs.set_attr("level", [1, 2, 3]), envs.set_attr("note", "all")
        names = (
            "level",
            "note",
            "np_random_seed",
            "render_mode",
            "action_space",
            "observation_space",
            "opponents",
        )
        answer = [envs.get_attr(name) for name in names]
        answer += [envs.call("render"), envs.call("has_wrapper_attr", "level")]
        answer += [[spec.kwargs for spec in envs.get_attr("spec")], repr(envs.get_attr("game"))]
        envs.set_attr("np_random", [np.random.default_rng(seed) for seed in (1, 2, 1)])
        answers.append([*answer, losses_of(envs)])
        with pytest.raises(AttributeError, match="nothing"):
            envs.get_attr("nothing")
        with pytest.raises(ValueError, match="3 environments"):
            envs.set_attr("level", [1, 2])
    assert answers[0] == answers[1]
    with pytest.raises(og.BadInput, match="vector's own reset"):
        pair[0].call("reset")
    with pytest.raises(AttributeError, match="game"):  # it would change nothing
        pair[0].set_attr("game", og.HedgeGame(2, 9))


def test_an_unknown_reset_option_is_warned_of():
    game = og.HedgeGame(2, 3)
    for env in og.make(game), og.make_vec(game, 2), og.aec_env(game), og.parallel_env(game):
        env.reset(options={})
        with pytest.warns(UserWarning, match=r"ignores the options \['horizon'\]"):
            env.reset(options={"horizon": 5})


@pytest.mark.parametrize("name", NAMES)
def test_the_state_is_both_observations(name):
    aec, parallel = (pettingzoo.make(kind, name, horizon=4) for kind in ("aec", "parallel"))
    checks.state_test(aec, parallel, 3)
    assert aec.state().tolist() == [*aec.observe(LEARNER), *aec.observe(NATURE)]
    assert aec.action_spaces == {agent: aec.action_space(agent) for agent in aec.possible_agents}


@pytest.mark.parametrize("name", NAMES)
def test_an_agent_that_steps_finds_the_last_keys_only_at_the_end(name):
    aec, parallel = (og.RecordRegret(pettingzoo.make(kind, name, horizon=2)) for kind in ("aec", "parallel"))
    hidden = {"loss", "totals", "mistakes"} | ({"regret"} if "Bandit" in name else set())
    aec.reset()
    for agent in aec.agent_iter():
        _, _, is_over, _, info = aec.last()
        assert ("loss" in info) == is_over
        aec.step(None if is_over else aec.action_space(agent).sample())
    aec.reset()
    aec.step(aec.action_space(aec.agent_selection).sample())
    assert hidden.isdisjoint(aec.infos[LEARNER])
    first = parallel.reset()[1][LEARNER]
    while parallel.agents:
        info = parallel.step({a: parallel.action_space(a).sample() for a in parallel.agents})[4][LEARNER]
        assert hidden.isdisjoint(info) == bool(parallel.agents)
    assert first.keys() == info.keys() - {"match"}
    assert not any(np.any(parallel.reset()[1][LEARNER][key]) for key in hidden & first.keys())
