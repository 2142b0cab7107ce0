"""A batched policy is called once for many matches, and plays as it does for one at a time."""

import copy
import itertools

import numpy as np
import pytest

import olgame as og
from olgame.adversaries import Bernoulli, Greedy, Replay, Uniform
from olgame.agents import EWA

GAME = og.HedgeGame(2, 20)


class Network:
    """It takes one observation or a stack, and counts its calls. Float64 rounds alike in both."""

    def __init__(self, inputs, outputs, seed=0):
        self.layer, self.calls = np.random.RandomState(seed).normal(size=(inputs, outputs)) * 3, []

    def __call__(self, seen):
        self.calls.append(len(seen) if seen.ndim == 2 else 0)
        return 1 / (1 + np.exp(-(seen[..., None].astype(float) * self.layer).sum(axis=-2)))

    def remembering(self, seen, state):
        state = seen if state is None else state / 2 + seen
        return self(state), state


def policies(net, recurrent=False, **options):
    function = net.remembering if recurrent else net
    return [og.Policy(function, recurrent=recurrent, batched=flag, **options) for flag in (True, False)]


def roll(envs, steps, resets=()):
    envs.action_space.seed(0)
    trace = [envs.reset(seed=5)[0]]
    for step in range(steps):
        trace += envs.step(envs.action_space.sample())[:3]
        if step in resets:
            trace.append(envs.reset(options={"reset_mask": np.arange(envs.num_envs) % 3 == step % 3})[0])
    return np.concatenate([np.ravel(part) for part in trace])


@pytest.mark.parametrize("recurrent", [False, True])
@pytest.mark.parametrize(("role", "inputs"), [("adversary", 5), ("learner", 3)])
def test_a_vector_environment_calls_it_once_a_step(role, inputs, recurrent):
    net = Network(inputs, 2)
    batched, plain = policies(net, recurrent)
    got = roll(og.make_vec(GAME, 6, autoreset_mode="SameStep", **{role: batched}), 45)
    assert set(net.calls) == {6}
    assert len(net.calls) == 45 + (role == "learner")
    assert np.array_equal(got, roll(og.make_vec(GAME, 6, autoreset_mode="SameStep", **{role: plain}), 45))


@pytest.mark.parametrize("recurrent", [False, True])
def test_pools_and_partial_resets_keep_each_match_its_own(recurrent):
    nets = [Network(5, 2, seed) for seed in (0, 1)]
    traces = []
    for pool in zip(*(policies(net, recurrent) for net in nets), strict=True):
        traces.append(roll(og.make_vec(GAME, 24, adversary=[*pool, Greedy()]), 50, resets=(3, 7, 30)))
        if len(traces) == 1:
            assert np.mean(nets[0].calls) > 2
    assert np.array_equal(*traces)


def test_more_matches_than_a_stack_holds_keep_their_states_after_a_partial_reset(monkeypatch):
    monkeypatch.setattr("olgame.core.board._IN_A_BATCH", (4, 10**6))
    pair = policies(net := Network(5, 2), recurrent=True)
    assert np.array_equal(*(roll(og.make_vec(GAME, 11, adversary=one), 25, resets=(3, 7)) for one in pair))
    assert max(net.calls) == 4


def test_a_copy_in_mid_episode_goes_on_alike():
    envs = og.make_vec(GAME, 4, adversary=policies(Network(5, 2), recurrent=True)[0])
    roll(envs, 3)
    twin, actions = copy.deepcopy(envs), envs.action_space.sample()
    for _ in range(3):
        assert np.array_equal(envs.step(actions)[0], twin.step(actions)[0])


@pytest.mark.parametrize("recurrent", [False, True])
def test_one_that_draws_gets_each_matchs_own_draws(recurrent):
    def noisy(seen, state=None):
        return np.random.random((*seen.shape[:-1], 2)), None  # noqa: NPY002

    batched, plain = (og.Policy(noisy, recurrent=recurrent, batched=flag) for flag in (True, False))
    assert np.array_equal(*(roll(og.make_vec(GAME, 4, adversary=one), 30) for one in (batched, plain)))


def test_whole_numbers_are_discrete_actions():
    def punish(seen):
        return 1 << seen[..., 3:].argmax(axis=-1)

    batched, plain = (og.Policy(punish, batched=flag) for flag in (True, False))
    assert np.array_equal(*(roll(og.make_vec(GAME, 4, adversary=one), 30) for one in (batched, plain)))


def test_whole_numbers_in_mid_match_are_refused_as_in_a_match_alone():
    def fickle(seen):
        return np.ones((len(seen), 2)) if seen[0, -1] > 0.8 else seen[:, :2].argmin(axis=1)

    policy = og.Policy(fickle, batched=True)
    with pytest.raises(og.IllegalMove, match=r"shape \(\) in round 5"):
        og.play(GAME, policy, Uniform())
    with pytest.raises(og.IllegalMove, match=r"shape \(\) in round 5"):
        roll(og.make_vec(GAME, 3, learner=policy), 10)


@pytest.mark.parametrize("mix", [lambda seen: seen.mean(0), lambda seen: seen[0]])
def test_a_tournament_is_right_for_a_function_that_mixes_its_rows(mix):
    policy = og.Policy(lambda seen: np.exp(-(seen + mix(seen))[:, :2]), batched=True)
    regrets = og.tournament(GAME, [policy], [Uniform()], repeats=6, jobs=1).frame["regret"].to_list()
    assert regrets == [og.play(GAME, policy, Uniform(), repeat=k).regret for k in range(6)]


@pytest.mark.parametrize("recurrent", [False, True])
def test_a_tournament_stacks_its_repeats(recurrent):
    net = Network(3, 2)
    batched, plain = policies(net, recurrent, name="net")
    regrets = og.tournament(GAME, [batched], [Uniform()], repeats=100, jobs=1).frame["regret"].to_list()
    assert len(net.calls) <= 4 * GAME.horizon
    assert regrets == [og.play(GAME, plain, Uniform(), repeat=k).regret for k in range(100)]


def test_a_tournament_attacks_it_once():
    counts = []
    for repeats in 1, 30:
        policy = policies(net := Network(3, 2), deterministic=True)[0]
        og.tournament(og.HedgeGame(2, 8), [policy], ["WorstCase(budget=0.1)"], repeats=repeats, jobs=1)
        counts.append(sum(net.calls))
    assert counts[1] < 2 * counts[0] + 30 * 8


def test_errors_name_the_match_and_the_cause():
    def second_is_wrong(seen):
        return np.where(np.arange(len(seen))[:, None] == 1, 2.0, np.zeros((len(seen), 2)))

    with pytest.raises(og.IllegalMove, match=r"mine played 2\.0 at index 0 in round 1"):
        roll(og.make_vec(GAME, 3, adversary=og.Policy(second_is_wrong, batched=True, name="mine")), 1)
    with pytest.raises(og.IllegalMove, match=r"an action for each observation; for a stack of 1 .* \(2,\)"):
        og.play(GAME, og.Policy(lambda seen: [0.5, 0.5], batched=True), Greedy())
    mixed = og.Policy(
        lambda seen: np.exp(-seen[:, :2] - seen[:, :2].mean(0)), batched=True, deterministic=True
    )
    with pytest.raises(og.BadInput, match="mixes up the rows"):
        og.attack(GAME, mixed)


def brute_force(game, policy):
    rows = list(itertools.product([0, 1], repeat=game.n))
    sequences = itertools.product(rows, repeat=game.horizon)
    return max(og.play(game, policy, Replay(np.array(one))).regret for one in sequences)


@pytest.mark.parametrize("options", [{}, {"recurrent": True}, {"observe": "moves"}], ids=str)
def test_an_attack_equals_brute_force(options):
    game, net = og.HedgeGame(2, 4), Network(3, 2)
    batched, plain = policies(net, deterministic=True, **options)
    found = og.attack(game, batched, budget=0.2)
    assert max(net.calls) > 50
    assert found.binary_regret == pytest.approx(brute_force(game, plain), abs=1e-9)
    assert found.regret == og.play(game, plain, found.adversary).regret >= found.binary_regret - 1e-9


def test_a_long_attack_is_exact_in_few_calls():
    game, calls = og.HedgeGame(2, 1000), []
    eta = np.sqrt(8 * np.log(2) / 1000)

    def ewa(seen):
        calls.append(len(seen))
        return np.exp(np.float32(-eta * np.sqrt(1000)) * seen[:, :2])

    found = og.attack(game, og.Policy(ewa, batched=True, deterministic=True))
    assert (found.exact, found.moves) == (True, "binary")
    assert found.regret == pytest.approx(og.attack(game, EWA()).binary_regret, abs=1e-3)
    assert len(calls) < 8 * game.horizon


def test_a_long_attack_still_tries_fractions():
    leader = og.Policy(lambda seen: seen[:, :2] == 0, batched=True, deterministic=True)
    found = og.attack(og.HedgeGame(2, 400), leader)
    assert found.binary_regret == pytest.approx(100, abs=0.5)  # at a tie it pays a half
    assert found.regret > 190


def test_a_search_with_stacks_finds_as_much_in_fewer_calls():
    results = []
    for place in 0, 1:
        net = Network(3, 2, seed=2)
        policy = policies(net, recurrent=True, deterministic=True, observe="moves")[place]
        results.append((og.attack(og.HedgeGame(2, 30), policy).regret, len(net.calls)))
    (stacked, few), (single, many) = results
    assert stacked >= single - 1e-6
    assert few < many / 2


def test_the_games_draws_do_not_stop_it():
    game, net = og.BanditGame(2, 20), Network(5, 2)
    batched, plain = policies(net)
    found = og.attack(game, batched, budget=0.1)
    assert max(net.calls) >= 100
    regrets = [og.play(game, plain, found.adversary, repeat=k).regret for k in range(found.repeats)]
    assert found.regret == pytest.approx(np.mean(regrets))
    assert found.regret > np.mean([og.play(game, plain, Bernoulli(), repeat=k).regret for k in range(20)])
