"""The single Gymnasium environments."""

import copy
import math
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from support import kind

import olgame as og
from olgame.adversaries import Greedy, Oscillating, Replay, Separable, Uniform, WorstCase
from olgame.agents import EWA, Perceptron

IDS = [
    f"olgame/{game}{seat}-v0" for game in ("Hedge", "Experts", "Linear", "Bandit") for seat in ("", "Nature")
]
GAPPY = Replay(advice=[[0.2, np.nan, 0.8], [np.nan, 1, 0], [0.1, 0.5, 0.3]], outcomes=[1, 0, 0.5])
MATCHES = [
    (og.HedgeGame(3, 20), EWA(), Uniform()),
    (og.HedgeGame(2, 20, sample=True), EWA(), Greedy()),
    (og.ExpertsGame(3, 20, "absolute"), EWA(), Oscillating()),
    (og.ExpertsGame(3, 3), EWA(), GAPPY),
    (og.LinearGame(3, 20), Perceptron(), Separable()),
]


def make(game, **arguments):
    seat = "Nature" * ("learner" in arguments)
    return gym.make(f"olgame/{kind(game).capitalize()}{seat}-v0", game=game, **arguments)


def finish(env, choose):
    """Play to the end, and return the rewards and the last info."""
    rewards, ended = [], False
    while not ended:
        observation, reward, ended, truncated, info = env.step(choose())
        assert observation in env.observation_space
        assert truncated is False
        rewards.append(reward)
    return rewards, info


class Constant(og.HedgeAdversary):
    loss: float = 1.0

    def respond(self, weights):
        return [self.loss, 0.0]


class Drawn(og.HedgeAdversary):
    def prepare(self, learner):
        assert learner is None
        return Constant(self.rng.random())

    def respond(self, weights):
        raise AssertionError


@pytest.mark.parametrize("name", IDS)
def test_gymnasium_accepts_it(name):
    check_env(gym.make(name, horizon=8).unwrapped)


@pytest.mark.parametrize(("game", "learner", "adversary"), MATCHES, ids=str)
def test_either_seat_gives_the_match_that_play_gives(game, learner, adversary):
    for sign, mine, other in (-1, learner, {"adversary": adversary}), (1, adversary, {"learner": learner}):
        env, by_loss = make(game, **other), make(game, reward="loss", **other)
        pilots = og.Autopilot(mine, env), og.Autopilot(mine, by_loss)
        for repeat, seed in (0, 3), (2**62, None):
            match = og.play(game, learner, adversary, seed=3, repeat=repeat)
            env.reset(seed=seed), by_loss.reset(seed=seed)
            rewards, info = finish(env, pilots[0].act)
            assert sign * sum(rewards) == pytest.approx(match.regret, abs=1e-9)
            assert (info["regret"], info["loss"]) == pytest.approx((match.regret, match.loss), abs=1e-9)
            assert sign * sum(finish(by_loss, pilots[1].act)[0]) == pytest.approx(match.loss, abs=1e-9)
            assert pilots[0].act() is None


def test_the_observation_is_the_gaps_and_the_time():
    env = make(og.HedgeGame(2, 4), learner=EWA(eta=math.log(2)))
    assert env.reset()[0].tolist() == [0, 0, 1, 0.5, 0.5]
    observation, reward, _, _, info = env.step([1, 0])
    assert observation == pytest.approx([0.5, 0, 0.75, 1 / 3, 2 / 3])
    assert (reward, info["weights"].dtype) == (0.5, np.float64)


@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize(("size", "horizon"), [(1, 1), (3, 7), (9, 30)])
def test_extreme_actions_keep_the_observation_in_its_space(name, size, horizon):
    env = gym.make(name, horizon=horizon, **{"dim" if "Linear" in name else "n": size})
    rng, shape = np.random.default_rng(0), env.action_space.shape
    values = [0, 1, 5e-324, 1e-155, 1e-149] + ([-1, 1e50, -1e50] if "Linear" in name else [1 + 1e-7, -1e-7])
    for choose in env.action_space.sample, lambda: rng.choice(values, shape), lambda: np.eye(*shape)[0]:
        assert env.reset(seed=0)[0] in env.observation_space
        assert math.isfinite(sum(finish(env, choose)[0]))


@pytest.mark.parametrize("action", [(0.2, 0.2, 0.2), (0, 0, 0), np.full(3, 1 / 3, np.float32)])
def test_weights_are_normalised(action):
    env = make(og.HedgeGame(3, 1), adversary=Replay([[1, 0, 0]]))
    env.reset()
    assert env.step(action)[1] == pytest.approx(-1 / 3, abs=1e-15)


@pytest.mark.parametrize(
    ("game", "replay"),
    [
        (og.HedgeGame(2, 2), lambda z: Replay([[1, 0], [z, 1 - z]])),
        (og.ExpertsGame(2, 2), lambda z: Replay(advice=[[0, 1], [1, 0]], outcomes=[0, z])),
        (
            og.LinearGame(2, 2),
            lambda z: Replay(points=[[1, 0], [z, 1]], labels=[1, 2 * z - 1], separator=[1, z - 0.5]),
        ),
    ],
    ids=["losses", "outcome", "point and separator"],
)
def test_nothing_hidden_is_seen_before_the_move(game, replay):
    envs = [make(game, adversary=replay(z)) for z in (0, 1)]
    action = np.ones(envs[0].action_space.shape)
    np.testing.assert_equal(*(env.reset(seed=0) for env in envs))
    np.testing.assert_equal(*(env.step(action) for env in envs))
    assert not np.array_equal(*(env.step(action)[0] for env in envs))


def test_natures_observation_does_not_depend_on_the_draw():
    env, seen, paid = make(og.HedgeGame(2, 30, sample=True), learner=EWA()), [], []
    for seed in 0, 1:
        first, steps = env.reset(seed=seed), [env.step([t % 2, 1 - t % 2]) for t in range(30)]
        seen.append([first, *((step[0], step[4]["weights"]) for step in steps)])
        paid.append([step[1] for step in steps])
    np.testing.assert_equal(*seen)
    assert paid[0] != paid[1]


def test_an_absent_expert_is_shown_as_the_mean_and_charged_the_learners_loss():
    env = make(og.ExpertsGame(3, 3), adversary=GAPPY)
    observation, info = env.reset()
    assert observation[4:] == pytest.approx([0.2, 0.5, 0.8])
    np.testing.assert_equal(info["advice"], [0.2, np.nan, 0.8])
    assert env.step([0.9])[4]["losses"] == pytest.approx([0.64, 0.01, 0.04])


def test_only_a_real_adversary_may_leave_an_expert_out():
    env = make(og.ExpertsGame(3, 3), learner=EWA())
    env.reset()
    finish(env, og.Autopilot(GAPPY, env).act)
    env.reset()
    with pytest.raises(og.IllegalMove, match="nan at index 1"):
        env.step([0, np.nan, 0, 0])


@pytest.mark.parametrize("dim", [1, 2, 5])
@pytest.mark.parametrize("margin", [1e-9, 0.3, 0.999999])
def test_an_rl_nature_keeps_its_margin(dim, margin):
    env = make(og.LinearGame(dim, 200), learner=Perceptron(), margin=margin)
    axis, rng = env.reset(seed=dim)[0][dim : 2 * dim], np.random.default_rng(0)

    def cheat():  # along the separator and against it, with any label and any length
        point = rng.choice([-1, 0, 1]) * axis + rng.choice([0, 1e-9, 1]) * rng.normal(size=dim)
        return np.append(point * rng.choice([1e-200, 1, 1e50]), rng.normal())

    _, info = finish(env, cheat)
    summary = env.unwrapped.matches.table().summary()
    assert summary.margin > margin
    assert summary.radius <= 1
    assert info["regret"] == info["mistakes"] <= 1 / margin**2


def test_without_a_margin_nature_wins_every_round():
    env = make(og.LinearGame(1, 10), learner=Perceptron(), margin=None)
    _, info = env.reset()
    for _ in range(10):
        info = env.step([1, -1 if info["weights"][0] >= 0 else 1])[4]
    assert info["mistakes"] == 10


def test_a_discrete_action_is_the_bits_of_the_losses():
    env = make(og.HedgeGame(3, 3), learner="EWA", discrete=True)
    assert env.action_space == gym.spaces.Discrete(8)
    check_env(env.unwrapped, skip_render_check=True)
    env.reset()
    for action in 8, -1, 0.5:
        with pytest.raises(og.IllegalMove, match=f"nature played {action} in round 1"):
            env.step(action)
    assert finish(env, iter([1, np.int64(3), np.array(7)]).__next__)[1]["totals"].tolist() == [3, 2, 1]


def test_a_pool_is_drawn_from_each_episode_and_the_seed_repeats_it():
    pool = [Constant(0.0), "Oscillating", Drawn()]
    env = make(og.HedgeGame(2, 1), adversary=pool)

    def first_losses(seed):
        env.reset(seed=seed)
        return env.step([1, 1])[4]["losses"][0]

    drawn = [first_losses(seed) for seed in [5] + [None] * 89]
    assert drawn == [first_losses(seed) for seed in [5] + [None] * 89]
    prepared = {loss for loss in drawn if 0 < loss < 1}  # a new stand-in each time
    assert all(15 < count < 45 for count in (drawn.count(0), drawn.count(1), len(prepared)))


@pytest.mark.parametrize(
    ("game", "learner"),
    [(og.HedgeGame(2, 100), EWA()), (og.ExpertsGame(2, 100), EWA()), (og.LinearGame(3, 100), Perceptron())],
    ids=str,
)
def test_worst_case_hurts_a_learner_that_it_cannot_see(game, learner):
    env = make(game, adversary="WorstCase")
    pilot, seeing = og.Autopilot(learner, env), og.play(game, learner, WorstCase()).regret
    for seed in 0, None:
        env.reset(seed=seed)
        assert finish(env, pilot.act)[1]["regret"] >= 0.8 * seeing > 0


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [(name, {}) for name in IDS] + [(IDS[0], {"adversary": [Drawn(), "Uniform", "WorstCase"]})],
)
def test_a_copy_goes_on_alike_and_apart(clone, name, arguments):
    def go_on(env):
        steps = []
        for _ in range(30):
            steps.append(env.step(env.action_space.sample()))
            if steps[-1][2]:
                steps.append(env.reset())
        return steps

    env = gym.make(name, horizon=7, **arguments)
    env.reset(seed=1)
    for _ in range(3):
        env.step(env.action_space.sample())
    twin = clone(env)
    np.testing.assert_equal(go_on(env), go_on(twin))


def test_what_a_step_returns_is_the_callers_own():
    envs = [make(og.HedgeGame(2, 3), adversary="Uniform") for _ in range(2)]
    for env in envs:
        env.reset(seed=0)
    kept = []
    for _ in range(3):
        observation, _, _, _, info = step = envs[0].step([1, 0])
        kept.append((copy.deepcopy(step), envs[1].step([1, 0])))
        observation[:], info["losses"][:] = 9, 9
    np.testing.assert_equal(*zip(*kept, strict=True))


@pytest.mark.parametrize("name", IDS)
def test_an_illegal_action_changes_nothing(name):
    envs = [gym.make(name, horizon=3) for _ in range(2)]
    for env in envs:
        env.reset(seed=0)
    good, ended = np.full(envs[0].action_space.shape, 0.5), False
    while not ended:
        for bad in good * np.nan, good * np.inf, good * 1e300, np.zeros(9), None, "left", [[1], [1, 2]]:
            with pytest.raises(og.IllegalMove, match=r"played .* in round \d; an action must fit Box"):
                envs[0].step(bad)
        steps = [env.step(good) for env in envs]
        np.testing.assert_equal(*steps)
        ended = steps[0][2]
    with pytest.raises(og.NotPlaying, match="ended after round 3; call reset"):
        envs[0].step(good)


def test_an_opponents_error_names_it_and_a_reset_recovers():
    class Brittle(og.HedgeAdversary):
        def respond(self, weights):
            return [1 / int(weights[0] > 0), 2 * (weights[0] == 1)]

    env = make(og.HedgeGame(2, 5), adversary=Brittle())
    for action, error, text in (
        ([0, 1], ZeroDivisionError, "raised by Brittle in round 2"),
        ([1, 0], og.IllegalMove, "Brittle played loss 2.0 for action 1 in round 2"),
    ):
        env.reset()
        assert env.step([1, 1])[1] == -0.5
        with pytest.raises(error, match=text):
            env.step(action)
        with pytest.raises(og.NotPlaying, match="call reset"):
            env.step([1, 1])


def test_a_failed_reset_leaves_no_match_under_way():
    fails = []

    class Moody(Drawn):
        def prepare(self, learner):
            return Constant(self.rng.random() / (not fails))

    env = make(og.HedgeGame(2, 5), adversary=Moody())
    env.reset()
    fails.append(True)
    with pytest.raises(ZeroDivisionError):
        env.reset()
    with pytest.raises(og.NotPlaying):
        env.step([1, 1])


@pytest.mark.parametrize(
    ("name", "arguments", "text"),
    [
        ("Hedge", {"n": 0}, "n must"),
        ("Hedge", {"dim": 3}, "no argument dim"),
        ("Hedge", {"learner": "EWA"}, "no argument learner"),
        ("Hedge", {"discrete": True}, "no argument discrete"),
        ("Hedge", {"adversary": "Nobody"}, "Nobody"),
        ("Hedge", {"adversary": EWA()}, "adversary"),
        ("Hedge", {"adversary": []}, "adversary must"),
        ("Hedge", {"adversary": None}, "adversary"),
        ("Hedge", {"adversary": Separable()}, "cannot play"),
        ("Hedge", {"reward": "gain"}, "reward must"),
        ("Hedge", {"game": og.LinearGame(2, 2)}, "must be a HedgeGame"),
        ("Hedge", {"game": og.HedgeGame(2, 2), "n": 3}, "no argument n"),
        ("HedgeNature", {"discrete": True, "n": 40}, "at most 20"),
        ("HedgeNature", {"discrete": "no"}, "True or False"),
        ("LinearNature", {"margin": 1}, "margin must"),
    ],
)
def test_bad_arguments_are_named(name, arguments, text):
    with pytest.raises(og.BadInput, match=text):
        gym.make(f"olgame/{name}-v0", **arguments)


def test_an_autopilot_refuses_what_it_cannot_do():
    env = make(og.HedgeGame(2, 5), adversary="Oscillating")
    with pytest.raises(og.BadInput, match="cannot take the learner seat"):
        og.Autopilot("Greedy", env)
    with pytest.raises(og.BadInput, match="single olgame environment"):
        og.Autopilot("EWA", gym.make("CartPole-v1"))
    pilot = og.Autopilot("EWA", env)
    with pytest.raises(og.NotPlaying):
        pilot.act()
    env.reset()
    assert pilot.act().tolist() == pilot.act().tolist()
    env.step([1, 0]), env.step([1, 0])
    with pytest.raises(og.BadInput, match="missed round 2"):
        pilot.act()


@pytest.mark.parametrize(
    ("name", "value", "hint"),
    [
        ("learner", "EWA", "nature's seat"),
        ("discrete", True, "nature's actions"),
        ("autoreset_mode", "SameStep", "vector_kwargs"),
    ],
)
def test_a_misplaced_argument_is_told_where_it_belongs(name, value, hint):
    with pytest.raises(og.BadInput, match=f"no argument {name}; .*{hint}"):
        gym.make("olgame/Hedge-v0", **{name: value})
