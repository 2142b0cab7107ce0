"""Measures as rewards, and as figures that the wrappers record."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from support import example

import olgame as og
from olgame.adversaries import Replay
from olgame.agents import EWA, Exp3
from olgame.measures import IntervalRegret, MixtureRegret, PathLength, Regret, SwapRegret, SwitchingRegret

T = 6
DATA = np.random.default_rng(1).random((T, 4))
HEDGE = og.HedgeGame(3, T), EWA(), Replay(DATA[:, :3])
SAMPLED = og.HedgeGame(3, T, sample=True), *HEDGE[1:]
BANDIT = og.BanditGame(3, T), Exp3(), HEDGE[2]
EXPERTS = og.ExpertsGame(3, T), EWA(), Replay(advice=DATA[:, :3], outcomes=DATA[:, 3])
NEWSVENDOR = (
    example("newsvendor", "Newsvendor")(horizon=T),
    example("newsvendor", "Restock")(),
    og.adversaries.Random(),
)
STEADY = [0.5, 0.25, 0.25]


class Draws(og.Measure):
    count: float = og.state()

    def update(self, actions):
        self.count += 1 + actions

    def value(self):
        return self.count


class Head(og.Measure):
    """It is not 0 before the first round."""

    def value(self, loss):
        return 10 + loss


class Drifting(og.Game):
    """Nobody is shown its state `actions`, although it draws nothing."""

    horizon: int
    actions: float = og.state()

    turns = (
        og.Turn("learner", "act", plays="guess"),
        og.Turn("nature", "respond", sees="guess", plays="push"),
        og.Turn("learner", "update", sees="push"),
    )

    def spaces(self):
        return dict.fromkeys(["guess", "push", "actions"], og.spaces.Interval(0, 1))

    def settle(self, guess, push):
        self.actions = (self.actions + push) / 2
        return guess * push

    def best_loss(self):
        return 0.0


DRIFTING = Drifting(T), lambda: 0.5, og.adversaries.Random()


def peak(match):
    return match.regrets.max()


def value_of(measure, players, **options):
    return og.play(*players, measures={"m": measure}, **options).measures["m"]


def episode(env, player, seed=2):
    pilot, rewards, ended = og.Autopilot(player, env), [], False
    env.reset(seed=seed)
    while not ended:
        _, reward, ended, _, info = env.step(pilot.act())
        rewards.append(reward)
    return rewards, info


def zoo_episode(env, players):
    """Each agent's rewards, and the learner's last info."""
    agents = env.possible_agents
    pilots = {agent: og.Autopilot(player, env, agent) for agent, player in zip(agents, players, strict=True)}
    env.reset(seed=2)
    paid, ended = [], False
    while not ended:
        if hasattr(env, "agent_iter"):
            env.step(pilots[env.agent_selection].act())
            rewards, ended, infos = env.rewards, all(env.terminations.values()), env.infos
        else:
            _, rewards, _, _, infos = env.step({agent: pilot.act() for agent, pilot in pilots.items()})
            ended = not env.agents
        paid.append([rewards[agent] for agent in agents])
    return *np.array(paid).T, infos["learner_0"]


@pytest.mark.parametrize(
    ("players", "side", "measure", "is_early"),
    [
        *((HEDGE, side, m, True) for side in (1, 2) for m in (SwapRegret(), "SwitchingRegret(1)", Head())),
        *((HEDGE, side, peak, False) for side in (1, 2)),
        *((SAMPLED, side, Draws(), False) for side in (1, 2)),
        (HEDGE, 1, MixtureRegret(), True),
        (HEDGE, 2, "BoundExcess", False),
        (SAMPLED, 2, IntervalRegret(), True),
        (BANDIT, 2, SwapRegret(), True),
        (BANDIT, 2, Draws(), False),
        (EXPERTS, 1, SwitchingRegret(1), True),
        (EXPERTS, 2, SwitchingRegret(1), True),
        (EXPERTS, 2, SwapRegret(), False),  # nature is not shown the weights
        (NEWSVENDOR, 1, MixtureRegret(), False),
        (NEWSVENDOR, 2, MixtureRegret(), True),
        (DRIFTING, 1, Draws(), False),
        (DRIFTING, 1, Head(), True),
    ],
)
def test_rewards_add_up_to_the_measure_and_show_no_secret(players, side, measure, is_early):
    opponent = {"adversary": players[2]} if side == 1 else {"learner": players[1]}
    env = og.make(players[0], reward=measure, **opponent)
    for seed in 2, 3:
        rewards, _ = episode(env, players[side], seed)
        assert sum(rewards) * (-1) ** side == pytest.approx(value_of(measure, players, seed=seed))
        assert any(rewards[:-1]) == is_early


def test_a_running_measure_pays_each_rounds_change():
    def rewards(reward):
        return episode(gym.make("olgame/HedgeNature-v0", n=3, horizon=T, reward=reward), HEDGE[2])[0]

    assert rewards(PathLength()) == pytest.approx([0, *abs(np.diff(DATA[:, :3], axis=0)).max(axis=1)])
    assert rewards(Regret()) == rewards("regret")


@pytest.mark.parametrize("make", [og.aec_env, og.parallel_env])
@pytest.mark.parametrize("measure", [SwapRegret(), peak])
def test_pettingzoo_pays_and_records(make, measure):
    env = og.RecordRegret(make(HEDGE[0], reward=measure), measures={"m": measure})
    learners, natures, info = zoo_episode(env, HEDGE[1:])
    assert (learners == -natures).all()
    assert natures.sum() == pytest.approx(value_of(measure, HEDGE))
    assert [info["m"]] == [info["match"]["m"]] == list(env.m_queue) == [pytest.approx(natures.sum())]


def test_a_bandit_learner_is_paid_only_its_loss():
    with pytest.raises(og.BadInput, match="must be 'loss': PathLength"):
        og.make(BANDIT[0], reward=PathLength())
    learners, natures, info = zoo_episode(og.aec_env(BANDIT[0], reward=PathLength()), BANDIT[1:])
    assert (-learners.sum(), natures.sum()) == pytest.approx((info["loss"], value_of(PathLength(), BANDIT)))


@pytest.mark.parametrize("pool", [["Uniform"], ["Uniform", "Greedy"]])
@pytest.mark.parametrize("reward", [SwitchingRegret(1), MixtureRegret(), peak])
def test_native_vectors_pay_as_single_environments_do(reward, pool):
    both = [
        og.make_vec(HEDGE[0], 17, adversary=pool, reward=reward, vectorization_mode=mode)
        for mode in (None, "sync")
    ]
    for envs in both:
        envs.reset(seed=0)
    for actions in np.random.default_rng(0).random((2 * T + 2, 17, 3)):
        native, sync = (envs.step(actions)[1] for envs in both)
        assert np.array_equal(native, sync)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_measured_environment_can_be_copied_in_mid_episode(clone):
    env = og.RecordRegret(og.make(HEDGE[0], adversary="Uniform", reward=SwapRegret()), measures=peak)
    env.reset(seed=0)
    env.step(STEADY)
    twin = clone(env)
    for _ in range(T - 1):
        assert env.step(STEADY)[1] == twin.step(STEADY)[1]
    assert list(env.peak_queue) == list(twin.peak_queue) != []


@pytest.mark.parametrize(
    ("reward", "message"),
    [("SwapRegrets", "did you mean"), (SwapRegret, "pass an instance"), (np.ones(2), "reward must")],
)
def test_a_bad_reward_is_refused(reward, message):
    with pytest.raises(og.BadInput, match=message):
        og.make(HEDGE[0], reward=reward)


def test_a_measure_that_needs_a_move_which_no_agent_makes_is_refused_at_once():
    for make in og.make, og.aec_env, lambda game, reward: og.RecordRegret(og.make(game), measures=reward):
        with pytest.raises(og.BadInput, match="SwapRegret needs the weights"):
            make(EXPERTS[0], reward=SwapRegret())


def test_a_reward_is_never_nan():
    with pytest.raises(og.BadInput, match="finite number"):
        episode(og.make(HEDGE[0], reward="BoundExcess"), EWA())


def test_recordings_of_all_the_environments_must_fit():
    with pytest.raises(og.BadInput, match="use fewer environments"):
        og.make_vec(og.HedgeGame(100, 10**4), 1000, reward=peak)


def test_an_episode_that_is_cut_short_has_its_measures():
    measures = {"swap": SwapRegret(), "peak": peak}
    env = og.make(og.HedgeGame(3, 2000), adversary="Uniform", max_episode_steps=T)
    env = og.RecordRegret(env, curve=True, measures=measures)
    assert not env.swap_queue
    env.reset(seed=0)
    figures = [env.step(STEADY) for _ in range(T)][-1][-1]["match"]
    match = og.play(HEDGE[0], lambda: STEADY, "Uniform", measures=measures)
    assert {name: figures[name] for name in measures} == pytest.approx(match.measures)
    np.testing.assert_allclose(figures["curve"], [*match.curve[1::2], *[np.nan] * 997])


def test_a_measure_must_see_an_episode_from_its_start():
    env = og.make(HEDGE[0])
    env.reset(seed=0)
    with pytest.raises(og.NotPlaying, match="call reset"):
        og.RecordRegret(env, measures=SwapRegret()).step(STEADY)


@pytest.mark.parametrize("name", ["regret", "losses", "totals", "match", "_hidden", ""])
def test_a_measure_cannot_take_another_figures_name(name):
    with pytest.raises(og.BadInput, match="cannot be called"):
        og.RecordRegret(og.make(HEDGE[0]), measures={name: Regret()})


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *((kind, mode) for kind in (None, "sync") for mode in AutoresetMode),
        ("async", AutoresetMode.SAME_STEP),
    ],
)
def test_vector_environments_record_measures(kind, mode):
    how = {"vector_kwargs": {"autoreset_mode": mode}} if kind else {"autoreset_mode": mode}
    measures = {"swap": SwapRegret(), "first": lambda match: match.losses[0, 0]}
    envs = og.make_vec(HEDGE[0], 2, adversary="Uniform", vectorization_mode=kind, **how)
    envs = og.RecordVectorRegret(envs, measures=measures)
    envs.reset(seed=0)
    while envs.episode_count < 4:
        info = envs.step(np.array([STEADY] * 2))[-1]
        if "match" in info and mode is AutoresetMode.DISABLED:
            envs.reset()
    envs.close()
    for name, measure in measures.items():
        players = HEDGE[0], lambda: STEADY, "Uniform"
        expected = [
            value_of(measure, players, seed=seed, repeat=repeat) for repeat in (0, 2**62) for seed in (0, 1)
        ]
        assert list(getattr(envs, f"{name}_queue")) == pytest.approx(expected)
        assert info["match"][name] == pytest.approx(expected[2:])
