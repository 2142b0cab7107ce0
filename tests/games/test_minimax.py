"""The game's value against a naive linear program, and the two players that attain it."""

import functools
import itertools
import math

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.stats import binom

import olgame as og
from olgame import adversaries, agents
from olgame.adversaries import Bernoulli, Replay, Uniform
from olgame.catalogue import everyone
from olgame.games.hedge.small_games import MAX_HORIZON
from olgame.names import as_player

SIZES = [(1, 5), (2, 1), (2, 2), (2, 51), (3, 1), (3, 2), (3, 25), (4, 1), (4, 14), *MAX_HORIZON.items()]
KNOWN = {
    2: {1: 0.5, 2: 0.5, 3: 0.75, 4: 0.75, 5: 0.9375, 10: 1.23046875, 100: 3.979461869}
    | {1000: 12.612509089, 10_000: 39.893230697},
    3: dict(enumerate([2 / 3, 5 / 6, 1, 1.125, 1.25, 1.354166667, 1.458333333, 1.549479167, 1.640625], 1))
    | {10: 1.72265625, 20: 2.408026377, 100: 5.332478905},
    4: dict(enumerate([0.75, 1, 1.15, 4 / 3, 1.45, 1.6, 1.710666667, 1.827777778, 1.929125, 2.029907407], 1)),
}


def value(n, horizon):
    return og.minimax_value(og.HedgeGame(n, horizon)).value


def regret(losses):
    horizon, n = np.shape(losses)
    return og.play(og.HedgeGame(n, horizon), agents.Minimax(), Replay(losses)).regret


@functools.cache
def naive(totals, left):
    if left == 0:
        return -min(totals)
    moves = np.array(list(itertools.product([0, 1], repeat=len(totals))))
    ahead = np.array([naive(tuple(sorted(moves[i] + totals)), left - 1) for i in range(len(moves))])
    last = np.eye(len(totals) + 1)[-1]
    bounds = [(0, 1)] * len(totals) + [(None, None)]
    return linprog(last, np.c_[moves, -np.ones(len(moves))], -ahead, [1 - last], [1], bounds).fun


@pytest.mark.parametrize("n", KNOWN)
def test_the_known_values(n):
    for horizon, expected in KNOWN[n].items():
        assert og.minimax_value(og.HedgeGame(n, horizon)) == (pytest.approx(expected, abs=1e-9), True)


@pytest.mark.parametrize(("n", "horizon"), [(1, 3), (2, 7), (3, 6), (4, 5)])
def test_the_value_is_the_linear_programs(n, horizon):
    assert value(n, horizon) == pytest.approx(naive((0,) * n, horizon), abs=1e-9)


def test_covers_formula_at_long_horizons():
    for horizon in 1000, 1001, 1002, 1003, 20_001:
        exact = horizon * math.comb(horizon - 1, (horizon - 1) // 2) / 2**horizon
        assert value(2, horizon) == pytest.approx(exact, rel=1e-14)
    assert value(2, 10**12) == pytest.approx(math.sqrt(10**12 / (2 * math.pi)), rel=1e-11)


@pytest.mark.parametrize(("n", "horizon"), [(3, 2000), (10, 999), (10**7, 30), (1000, 10**5)])
def test_large_games_get_what_fair_coins_force(n, horizon):
    coins = (
        horizon / 2
        - np.exp(n * np.log1p(-binom.cdf(np.arange(horizon), horizon, 0.5).clip(0, 1 - 1e-16))).sum()
    )
    assert og.minimax_value(og.HedgeGame(n, horizon)) == (pytest.approx(coins, rel=1e-8), False)


def test_a_smaller_game_counts_where_it_beats_coins():
    assert og.minimax_value(og.HedgeGame(5, 3)) == (value(4, 3), False)
    assert og.minimax_value(og.HedgeGame(3, MAX_HORIZON[3] + 1)) == (value(3, MAX_HORIZON[3]), False)


def test_the_other_games():
    assert og.minimax_value(og.ExpertsGame(2, 10, "absolute")) == (value(2, 10), True)
    # Predicting 1/2 where the experts differ concedes 1/2 in one round, so Hedge's 2/3 does not carry over.
    assert og.minimax_value(og.ExpertsGame(3, 1, "absolute")) == (0.5, False)
    assert og.minimax_value(og.ExpertsGame(2, 10)) is None
    for dim, horizon, margin, mistakes in (500, 500, 0.1, 99), (3, 500, None, 3), (500, 7, 0.3, 7):
        assert og.minimax_value(og.LinearGame(dim, horizon), margin) == (mistakes, False)
    for arguments in ("hedge",), (og.HedgeGame(2, 2), 0.1), (og.LinearGame(2, 2), 0):
        with pytest.raises(og.BadInput):
            og.minimax_value(*arguments)


def test_the_learners_regret_is_the_value_on_every_sequence_of_single_losses():
    for hits in itertools.product([0, 1], repeat=8):
        assert regret(np.eye(2)[list(hits)]) == pytest.approx(value(2, 8), abs=1e-13)


@pytest.mark.parametrize("swing", [0, 1000, 30_000, 100_000])
def test_the_learner_stays_exact_after_a_lead_whose_chance_underflows(swing):
    hits = np.r_[[0] * swing, [1] * swing, np.random.default_rng(0).integers(2, size=100_000)][:100_000]
    assert regret(np.eye(2)[hits.astype(int)]) == pytest.approx(value(2, 100_000), abs=1e-8)


@pytest.mark.parametrize(("n", "horizon"), [(3, 3), (4, 2)])
def test_the_learners_worst_case_by_brute_force(n, horizon):
    moves = list(itertools.product([0, 1], repeat=n))[:-1]
    assert max(map(regret, itertools.product(moves, repeat=horizon))) == pytest.approx(
        value(n, horizon), abs=1e-12
    )


@pytest.mark.parametrize(("n", "horizon"), SIZES)
def test_the_learner_keeps_its_guarantee(n, horizon):
    game = og.HedgeGame(n, horizon)
    for seed, nature in itertools.product(range(5), [Uniform(), Bernoulli()]):
        match = og.play(game, agents.Minimax(), nature, seed=seed)
        assert match.compiled
        assert match.regret - 1e-11 <= match.bound == value(n, horizon)


@pytest.mark.parametrize(("n", "horizon"), [(2, 9), (3, 9), (4, 7)])
def test_fractional_losses_gain_nothing_even_with_a_perfect_finish(n, horizon):
    """Climb from the best 0/1 sequence, where any slack that fractions gave would show."""
    rng, game = np.random.default_rng(1), og.HedgeGame(n, horizon)
    best = og.play(game, agents.Minimax(), adversaries.Minimax(), record=True).losses
    for _ in range(300):
        losses = np.where(
            rng.random(best.shape) < 0.15, rng.choice([0, 1, 0.5, rng.random()], best.shape), best
        )
        found = regret(losses)
        assert found <= value(n, horizon) + 1e-11
        best = losses if found > value(n, horizon) - 0.02 else best


class Erratic(og.HedgeLearner):
    def act(self):
        return self.rng.dirichlet(np.ones(self.game.n))

    def update(self, losses):
        pass


@pytest.mark.parametrize(("n", "horizon"), SIZES)
def test_the_adversary_forces_the_value_on_everyone(n, horizon):
    game = og.HedgeGame(n, horizon)
    for learner in [*everyone(game, "learner"), Erratic()]:
        assert og.play(game, learner, adversaries.Minimax()).regret >= value(n, horizon) - 1e-10, learner
    match = og.play(game, agents.Minimax(), adversaries.Minimax())
    assert match.compiled
    assert match.regret == pytest.approx(value(n, horizon), abs=1e-10)


@pytest.mark.parametrize("size", [(3, 201), (4, 61), (5, 1), (10**7, 10**12)])
def test_larger_games_are_refused(size):
    game = og.HedgeGame(*size)
    for player in agents.Minimax(), adversaries.Minimax():
        with pytest.raises(og.BadInput, match="n = 3 up to horizon 200 and n = 4 up to horizon 60"):
            player.start(game)
    assert "Minimax" not in [player.label for player in everyone(game, "learner")]


def test_the_name_is_read_by_side(tmp_path):
    assert type(as_player("minimax", "learner")) is agents.Minimax
    assert type(as_player("Minimax()", "nature")) is adversaries.Minimax
    assert type(as_player("olgame.adversaries:Minimax")) is adversaries.Minimax
    with pytest.raises(og.BadInput, match="both a learner and an adversary"):
        as_player("Minimax")
    path = tmp_path / "shadow.py"
    path.write_text("import olgame as og\nclass Shadow(og.HedgeAdversary):\n    model: og.HedgeLearner\n")
    assert type(as_player(f"{path}:Shadow(Minimax)", "nature").model) is agents.Minimax
