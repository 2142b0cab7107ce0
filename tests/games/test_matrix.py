"""Matrix games, against published values and a plain NumPy loop."""

import itertools
import json
import math
import pickle

import gymnasium
import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from support import plain
from typer.testing import CliRunner

import olgame as og
from olgame.adversaries import BestResponse, FixedStrategy, Greedy, Random, Replay, WorstCase
from olgame.agents import (
    EWA,
    FTRL,
    RWM,
    BlumMansour,
    Doubling,
    Exp3,
    OptimisticHedge,
    PredictiveRMPlus,
    RegretMatching,
    RegretMatchingPlus,
)
from olgame.agents.blum_mansour import stationary
from olgame.cli import app
from olgame.games.matrix import ColumnRegret, Gap, LastGap
from olgame.measures import IntervalRegret, MixtureRegret, QuantileRegret, Regret, SwapRegret

PRIOR = [0.5, 0.3, 0.2]
A, B = np.random.default_rng(1).random((2, 3, 5))
approx = pytest.approx


def softmin(totals, eta):
    weights = np.exp(-eta * (totals - totals.min()))
    return weights / weights.sum()


class Anytime(og.HedgeLearner):
    """It needs its clock and its history to be those of the Hedge game."""

    keeps_history = True

    def reset(self):
        self.totals = np.zeros(self.game.n)

    def act(self):
        assert_allclose(self.history.losses.sum(axis=0), self.totals)
        assert self.history.weights.shape == (self.t, self.game.n)
        return softmin(self.totals, 1 / math.sqrt(self.t + 1))

    def update(self, losses):
        assert len(self.history.losses) == self.t
        self.totals += losses


@og.compiled
class Discounted(og.HedgeLearner):
    totals: og.Vector = og.state()

    def reset(self):
        self.totals = np.zeros(self.game.n)

    def act(self):
        return og.numerics.softmin(self.totals, 1.0)

    def update(self, losses):
        self.totals += losses / (self.t + 1)


def from_history(history, t):
    return softmin(history.losses.sum(axis=0), 1 / math.sqrt(t + 1))


def test_ewa_spirals_out_and_optimistic_hedge_converges():
    match = og.play(og.MatrixGame(3, 1000), EWA(0.5, prior=PRIOR), EWA(0.5))
    assert (match.last_gap, match.gap) == approx((0.899969, 0.0264734), rel=2e-6)
    for horizon, gap in (100, 0.0550612), (1000, 2.96419e-6):
        match = og.play(og.MatrixGame(3, horizon), OptimisticHedge(0.5, prior=PRIOR), OptimisticHedge(0.5))
        assert match.last_gap == approx(gap, rel=2e-6)


@pytest.mark.parametrize(
    ("learner", "alternate", "averaging", "gap"),
    [
        (RegretMatching(), False, 0, "3.0e-03"),
        (RegretMatchingPlus(), False, 0, "1.2e-03"),
        (RegretMatchingPlus(), True, 1, "1.2e-05"),
        (PredictiveRMPlus(), True, 2, "2.0e-09"),
    ],
)
def test_the_regret_matching_ladder(learner, alternate, averaging, gap):
    game = og.MatrixGame(np.random.default_rng(0).random((10, 10)), 10_000, None, alternate, averaging)
    assert f"{og.play(game, learner, learner).gap:.1e}" == gap


def test_shapleys_game_needs_swap_regret():
    payoffs, horizon = np.roll(np.eye(3), 1, axis=1), 10_000
    game, eta = og.MatrixGame(1 - payoffs, horizon, 1 - payoffs.T), math.sqrt(8 * math.log(3) / horizon)

    def larger_swap_regret(match):
        sides = (match.weights, match.losses), (match.column_weights, match.column_losses)
        return max(((p * x).sum(axis=0) - (x.T @ p).min(axis=0)).sum() for p, x in sides) / horizon

    row, column = EWA(eta, prior=PRIOR), EWA(eta)
    match = og.play(game, row, column, record=True)
    assert max(match.regret, match.column_regret) / horizon == approx(0.0040, abs=5e-5)
    assert larger_swap_regret(match) == approx(0.128, abs=5e-4)
    match = og.play(game, BlumMansour(row), BlumMansour(column), record=True)
    assert larger_swap_regret(match) == approx(0.0122, abs=5e-5)


@pytest.mark.parametrize("alternate", [False, True])
@pytest.mark.parametrize(
    "column", [Anytime(), from_history, Discounted(), Doubling(), Random(), BestResponse()]
)
def test_the_gap_is_the_sum_of_the_regrets(column, alternate):
    match = og.play(og.MatrixGame(7 * A - 2, 30, alternate=alternate), EWA(), column, record=True)
    x, y = match.weights.mean(axis=0), match.column_weights.mean(axis=0)
    assert match.gap == approx((x @ match.game.losses).max() - (match.game.losses @ y).min())
    assert match.gap == approx((match.regret + match.column_regret) / 30)
    assert (match.gaps()[-1], match.last_gaps()[-1]) == approx((match.gap, match.last_gap))
    assert match.loss + match.column_loss == approx(30)


@pytest.mark.parametrize("alternate", [False, True])
@pytest.mark.parametrize("column", [Anytime(), from_history, Discounted(), Doubling()])
def test_the_column_plays_as_in_the_hedge_game(column, alternate):
    match = og.play(og.MatrixGame(A, 20, B, alternate), Anytime(), column, record=True)
    assert_allclose(match.losses, match.column_weights @ A.T)
    assert_allclose(match.column_losses, match.weights @ B)
    shown = np.roll(match.column_losses, -alternate, axis=0)
    assert_allclose(
        og.play(og.HedgeGame(5, 20), column, Replay(shown), record=True).weights, match.column_weights
    )
    assert_allclose(
        og.play(og.HedgeGame(3, 20), Anytime(), Replay(match.losses), record=True).weights, match.weights
    )


def naive(a, b, horizon, alternate, averaging):
    """EWA at the rates 0.7 and 0.4: both regrets, and both gaps."""
    rows, columns, xs, ys = np.zeros(len(a)), np.zeros(len(a.T)), [], []
    for t in range(horizon):
        xs.append(softmin(rows / np.ptp(a), 0.7))
        columns += xs[t] @ b * (alternate and t > 0)
        ys.append(softmin(columns / np.ptp(b), 0.4))
        columns += xs[t] @ b * (not alternate)
        rows += a @ ys[t]

    def gap(x, y):
        return x @ (a + b) @ y - (a @ y).min() - (x @ b).min()

    x, y, shares = np.array(xs), np.array(ys), np.arange(1.0, horizon + 1) ** averaging
    return (
        (x @ a * y).sum() - (y @ a.T).sum(axis=0).min(),
        (x @ b * y).sum() - (x @ b).sum(axis=0).min(),
        gap(shares @ x / shares.sum(), shares @ y / shares.sum()),
        gap(x[-1], y[-1]),
    )


@pytest.mark.parametrize("scale", [1e-12, 7, 1e12])
def test_every_figure_agrees_with_a_numpy_loop(scale):
    a, general = scale * (A - 0.3), 3 * scale * (B - 2)
    for b, alternate, averaging in itertools.product([None, general], [False, True], [0, 1.5]):
        match = og.play(og.MatrixGame(a, 25, b, alternate, averaging), EWA(0.7), EWA(0.4), record=True)
        expected = naive(a, -a if b is None else b, 25, alternate, averaging)
        assert_allclose([match.regret, match.column_regret, match.gap, match.last_gap], expected)
        assert_allclose([match.gaps()[-1], match.last_gaps()[-1]], expected[2:])


def test_self_play_agrees_with_a_linear_programme():
    a = 40 * np.random.default_rng(3).random((4, 7)) - 25
    # The row's strategy, and then the most that it pays.
    limits, bounds = np.c_[a.T, -np.ones(7)], [(0, 1)] * 4 + [(None, None)]
    *x, value = linprog(np.eye(5)[4], limits, np.zeros(7), [1 - np.eye(5)[4]], [1], bounds).x
    game = og.MatrixGame(a, 3000, alternate=True, averaging=2)
    match = og.play(game, PredictiveRMPlus(), PredictiveRMPlus())
    assert match.row_average == approx(x, abs=1e-6)
    assert game.gap(x, match.column_average) == approx(value - (a @ match.column_average).min(), abs=1e-12)


def test_rounding_breaks_no_bound_at_an_equilibrium_of_value_0():
    match = og.play(og.MatrixGame(1 - 3 * np.eye(3), 100_000), RegretMatching(), RegretMatching())
    assert (match.regret, match.bound, match.broken) == (approx(0), approx(0), False)


def test_other_units_scale_every_figure_and_bound():
    a, b = (A - A.min()) / np.ptp(A), (B - B.min()) / np.ptp(B)
    measures = {"swap": SwapRegret(), "mixture": MixtureRegret(), "column": ColumnRegret()}
    unit, own = (
        og.play(
            og.MatrixGame(rows, 50, columns, averaging=1),
            BlumMansour(),
            EWA(),
            measures=measures,
            record=True,
        )
        for rows, columns in ((a, b), (40 * a - 100, 3 * b + 5))
    )
    assert_allclose(own.weights, unit.weights)
    assert_allclose(own.row_average, np.average(own.weights, axis=0, weights=np.arange(1, 51)))
    assert own.loss == approx(40 * unit.loss - 5000)
    assert (own.regret, own.bound) == approx((40 * unit.regret, 40 * unit.bound))
    assert (own.column_regret, own.adversary_bound) == approx(
        (3 * unit.column_regret, 3 * unit.adversary_bound)
    )
    assert own.measures["column"] == approx(own.column_regret)
    assert own.measures["swap"] == approx(40 * unit.measures["swap"])
    assert own.bounds == approx({name: 40 * bound for name, bound in unit.bounds.items()})
    assert pickle.loads(pickle.dumps(own)).gap == own.gap


@pytest.mark.parametrize("losses", [[[4.0]], [[1, 2, 3]], [[0], [1]], [[-1e-30, 1e-30], [1e-30, 0]]])
def test_degenerate_matrices(losses):
    match = og.play(og.MatrixGame(losses, 20), EWA(), EWA())
    assert match.gap == approx((match.regret + match.column_regret) / 20, abs=1e-12 * np.abs(losses).max())
    assert not match.broken


def test_an_attack_finds_the_worst_columns_and_scales_the_guarantee():
    # With a column for each vector of 0 and 1, it is the Hedge game.
    hedge, columns = og.attack(og.HedgeGame(2, 6), EWA(), budget=0.1), np.array([[0, 1, 0, 1], [0, 0, 1, 1]])
    for scale in 10, 1e-12:
        found = og.attack(og.MatrixGame(scale * (columns - 0.5), 6), EWA(), budget=0.1)
        assert_allclose([found.binary_value, found.bound], [scale * hedge.binary_value, scale * hedge.bound])
        assert found.regret >= found.binary_value
        assert not found.broken
        assert not (found.exact and found.moves == "all")  # the bound is near, but only in absolute terms
        assert "column_weights" in found.explanation


def test_the_worst_case_for_an_agent_ignores_the_columns_own_losses():
    env = og.make(og.MatrixGame(A, 5, column_losses=A), adversary=WorstCase(), reward="loss")
    env.reset(seed=0)
    assert env.step(np.array(PRIOR))[1] == approx(-(PRIOR @ A).max())


def test_a_started_column_has_only_the_methods_of_its_seat():
    live = og.MatrixGame(A, 5, alternate=True).start(EWA(), side="nature")
    assert live.respond(PRIOR) == approx([0.2] * 5)
    with pytest.raises(AttributeError, match=r"start the player in HedgeGame\(n=5"):
        live.act()


def test_the_natural_adversaries():
    match = og.play(og.MatrixGame(A, 20, B), EWA(), BestResponse(), record=True)
    assert_allclose(match.column_weights.argmax(axis=1), (match.weights @ B).argmin(axis=1))
    assert og.play(og.MatrixGame(A, 20), EWA(), FixedStrategy()).column_average == approx([0.2] * 5)
    match = og.play(og.MatrixGame(3, 20), EWA(prior=PRIOR), lambda weights: weights)
    assert match.column_average == approx(match.row_average)


def test_a_tournament_of_learners():
    game, learners = og.MatrixGame(A, 20), [EWA(), RegretMatching()]
    measures = {"gap": Gap(), "last": LastGap(), "column": ColumnRegret()}
    frame = og.tournament(game, learners, learners, measures=measures, jobs=1).frame
    matches = [og.play(game, row, column) for row in learners for column in learners]
    assert_allclose(frame.select(list(measures)), [[m.gap, m.last_gap, m.column_regret] for m in matches])


@pytest.mark.parametrize("alternate", [False, True])
def test_each_agent_is_paid_its_own_regret(alternate):
    game = og.MatrixGame(A, 12, 4 * B, alternate)
    match, env = og.play(game, EWA(), Discounted()), og.aec_env(game)
    players = {"learner_0": EWA(), "nature_0": Discounted()}
    pilots = {agent: og.Autopilot(player, env, agent) for agent, player in players.items()}
    env.reset(seed=0)
    paid = dict.fromkeys(players, 0.0)
    for agent in env.agent_iter():
        paid[agent] += env.last()[1]
        env.step(pilots[agent].act())
    assert list(paid.values()) == approx([-match.regret, -match.column_regret])
    for reward, total in ("loss", -match.column_loss), (Regret(), match.regret):
        env = og.make(game, learner=EWA(), reward=reward)
        pilot, _ = og.Autopilot(Discounted(), env), env.reset(seed=0)
        assert sum(env.step(pilot.act())[1] for _ in range(12)) == approx(total)


@pytest.mark.parametrize("alternate", [False, True])
def test_a_policy_takes_either_seat_in_every_interface(alternate):
    def function(observation):
        return softmin(observation[:-1], 1 + 3 * observation[-1])

    game, policy = og.MatrixGame(7 * A - 2, 16, B, alternate), og.Policy(function)
    match = og.play(game, policy, policy, record=True)
    regrets = [match.regret, match.column_regret]

    # It observes what it would in the Hedge game.
    shown = (
        (match.losses - game.losses.min()) / np.ptp(game.losses),
        np.roll(match.column_losses, -alternate, 0),
    )
    for weights, losses in zip((match.weights, match.column_weights), shown, strict=True):
        at_home = og.play(og.HedgeGame(losses.shape[1], 16), policy, Replay(losses), record=True)
        assert_allclose(weights, at_home.weights, rtol=1e-5)

    frame = og.tournament(game, [policy], [policy], measures={"column": ColumnRegret()}, jobs=1).frame
    assert frame.select("regret", "column").row(0) == approx(regrets)

    for env, regret in zip(
        (og.make(game, adversary=policy), og.make(game, learner=policy)), regrets, strict=True
    ):
        observation, _ = env.reset(seed=0)
        for _ in range(16):
            observation, reward, *_ = env.step(function(observation))
            regret += reward
        assert regret == approx(0)

    env, paid = og.aec_env(game), {"learner_0": 0.0, "nature_0": 0.0}
    env.reset(seed=0)
    for agent in env.agent_iter():
        observation, reward, ended, *_ = env.last()
        paid[agent] -= reward
        env.step(None if ended else function(observation))
    assert list(paid.values()) == approx(regrets)

    if not alternate:
        env, paid = og.parallel_env(game), np.zeros(2)
        observations, _ = env.reset(seed=0)
        while env.agents:
            observations, rewards, *_ = env.step(
                {agent: function(seen) for agent, seen in observations.items()}
            )
            paid -= list(rewards.values())
        assert paid == approx(regrets)


def test_the_environments_have_ids():
    assert gymnasium.make("olgame/MatrixNature-v0", losses=A).observation_space.shape == (6,)
    assert gymnasium.make("olgame/Matrix-v0", losses=np.int64(4)).action_space.shape == (4,)


def test_the_command_line_gives_the_average_strategies():
    words = "play --json --horizon 20 --learner EWA --adversary RegretMatching --game matrix([[2,-1],[-1,1]])"
    shown = json.loads(CliRunner().invoke(app, words.split()).stdout)
    match = og.play(og.MatrixGame([[2, -1], [-1, 1]], 20), EWA(), RegretMatching())
    for name in "row_average", "column_average", "gap", "adversary_bound":
        assert shown[name] == approx(getattr(match, name))


def test_a_matrix_from_a_file(tmp_path):
    np.save(tmp_path / "a.npy", A)
    np.savetxt(tmp_path / "a.csv", A, delimiter=",")
    np.savetxt(tmp_path / "a.txt", A)
    assert [og.MatrixGame(path, 5) for path in tmp_path.iterdir()] == [og.MatrixGame(A, 5)] * 3


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: og.MatrixGame([1, 2], 5), "must be a table"),
        (lambda: og.MatrixGame(None, 5), "must be an array"),
        (lambda: og.MatrixGame([[1, np.nan]], 5), "nan in row 0, column 1"),
        (lambda: og.MatrixGame(A, 5, B.T), "column_losses has shape"),
        (lambda: og.MatrixGame(A, 5).gap(PRIOR, PRIOR), "3 and 5 weights"),
        (lambda: og.MatrixGame("missing.csv", 5), "cannot read"),
        (lambda: og.MatrixGame(A, 5, averaging=-1), "from 0 to 10"),
        (lambda: og.play(og.MatrixGame(A, 5), EWA(), Greedy()), "Greedy cannot play"),
        (lambda: og.play(og.MatrixGame(A, 5), EWA(), Exp3()), "not an adversary"),
        (lambda: og.play(og.HedgeGame(2, 5), EWA(), EWA()), "not an adversary"),
        (lambda: og.play(og.MatrixGame(A, 5), EWA(), EWA(prior=PRIOR)), "each of the 5 actions"),
        (lambda: og.play(og.MatrixGame(A, 5), EWA(), FixedStrategy(PRIOR)), "each of the 5 actions"),
        (lambda: og.play(og.HedgeGame(2, 5), EWA(), Greedy(), measures=Gap()), "a matrix game"),
        (lambda: EWA(prior=[1, 0]), "at least 1e-250"),
        (lambda: OptimisticHedge(prior=[1, 1]), "sum to 1"),
        (lambda: FTRL(prior=PRIOR), "takes no prior"),
    ],
)
def test_bad_input(mistake, words):
    with pytest.raises(og.BadInput, match=words):
        mistake()


def test_the_plots():
    match = og.play(og.MatrixGame(A, 30), EWA(), EWA(), record=True)
    assert_allclose(og.plots.gap(match, Figure().subplots()).lines[1].get_ydata(), match.gaps())
    assert_allclose(og.plots.triangle(match, Figure().subplots()).lines[0].get_xydata()[0], [0.5, 12**-0.5])
    for plot in og.plots.gap, og.plots.triangle:
        with pytest.raises(og.BadInput, match="this plot draws"):
            plot(og.play(og.HedgeGame(2, 5), EWA(), Greedy(), record=True))


@pytest.mark.parametrize(
    "learner", [EWA(1, prior=[0.02, 0.98]), OptimisticHedge(1, prior=[0.98, 0.02])], ids=str
)
def test_an_uneven_prior_has_its_own_bounds(learner):
    game = og.HedgeGame(2, 7)
    for measure in Regret(), QuantileRegret(0.5), MixtureRegret():
        found = og.attack(game, learner, measure=measure, budget=0.1)
        assert found.value <= found.bound
        assert not found.broken
    # It passes the even prior's bound, and an exact attack that ignored the order would miss that.
    assert og.attack(game, learner, budget=0.1).regret > math.log(2) + 7 / 2 * 0.7


def test_the_exact_attack_on_a_prior_agrees_with_brute_force():
    learner, game = EWA(0.7, prior=PRIOR), og.HedgeGame(3, 3)
    losses = np.indices([2] * 9).reshape(3, 3, -1).transpose(2, 0, 1)
    weights = PRIOR * np.exp(-0.7 * (losses.cumsum(axis=1) - losses))
    paid = (weights * losses).sum(axis=2) / weights.sum(axis=2)
    found = og.attack(game, learner, budget=0.1)
    assert found.binary_value == approx((paid.sum(axis=1) - losses.sum(axis=1).min(axis=1)).max())
    assert "order" not in found.promises


class Tilted(EWA):
    prior: og.Vector | None = (0.1, 0.9)


@pytest.mark.parametrize(
    "learner",
    [Tilted(2), *(make(RWM(2, prior=[0.9, 0.1])) for make in (lambda one: one, Doubling, BlumMansour))],
    ids=str,
)
def test_a_prior_keeps_its_asymmetry_in_a_subclass_and_when_held(learner):
    game, measures = og.HedgeGame(2, 3), [Regret(), MixtureRegret([0.2, 0.8]), QuantileRegret(0.5)]
    sequences = np.indices([2] * 6).reshape(3, 2, -1).transpose(2, 0, 1)
    matches = [og.play(game, learner, Replay(rows), measures=measures) for rows in sequences]
    assert not any(match.broken for match in matches)
    found = og.attack(game, learner, budget=0.02)
    assert found.binary_value == approx(max(match.regret for match in matches))
    assert found.regret <= found.bound


@pytest.mark.parametrize(
    ("learner", "measure"),
    [
        (BlumMansour(), SwapRegret()),
        (BlumMansour(RegretMatching()), SwapRegret()),
        (PredictiveRMPlus(), IntervalRegret()),
    ],
    ids=str,
)
def test_an_attack_breaks_no_bound_on_another_measure(learner, measure):
    found = og.attack(og.HedgeGame(3, 30), learner, measure=measure, budget=0.1)
    assert 0 < found.value <= found.match.bounds[measure.label] <= found.bound


def test_blum_mansour_around_a_plain_learner():
    losses, game = np.random.default_rng(0).random((15, 4)), og.HedgeGame(4, 15)
    for learner in BlumMansour(Anytime()), plain(BlumMansour)(Anytime()):
        match, totals = og.play(game, learner, Replay(losses), record=True), np.zeros((4, 4))
        for t, (weights, row) in enumerate(zip(match.weights, losses, strict=True)):
            assert_allclose(weights @ [softmin(one, 1 / math.sqrt(t + 1)) for one in totals], weights)
            totals += np.outer(weights, row)
        assert match.bound is None
    assert BlumMansour(EWA(0.5)).start(game).guarantee() == approx(4 * math.log(4) / 0.5 + 0.5 * 15 / 8)


def test_every_chain_has_a_stationary_distribution():
    rng = np.random.default_rng(0)
    for _ in range(500):
        chain = rng.choice([0, 0, 0, 1e-320, 1e-200, 0.3, 1], (5, 5)) + np.eye(5)[rng.integers(5, size=5)]
        chain /= chain.sum(axis=1, keepdims=True)
        weights = stationary(chain)
        assert weights.sum() == approx(1)
        assert_allclose(weights @ chain, weights, atol=1e-15)
