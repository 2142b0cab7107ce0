"""The rules of each game, against a referee written with NumPy alone."""

import math

import numpy as np
import pytest

import olgame as og
from olgame.adversaries import Greedy
from olgame.agents import EWA

NAN, INF = math.nan, math.inf
HEDGE, EXPERTS, LINEAR = og.HedgeGame(2, 5), og.ExpertsGame(2, 5), og.LinearGame(2, 5)


def both(cls):
    return cls, og.compiled(type(cls.__name__, (cls,), {}))


class Weights(og.HedgeLearner):
    rows: og.Matrix

    def act(self):
        return self.rows[self.t]

    def update(self, losses):
        pass


class Losses(og.HedgeAdversary):
    rows: og.Matrix

    def respond(self, weights):
        return self.rows[self.t]


class Predictions(og.ExpertsLearner):
    values: og.Vector
    paid: float = og.state()

    def predict(self, advice):
        return self.values[self.t]

    def update(self, advice, outcome):
        self.paid += self.game.pay(advice[0], outcome)

    def bound(self, summary):
        return self.paid


class Advice(og.ExpertsAdversary):
    rows: og.Matrix
    outcomes: og.Vector

    def advise(self):
        return self.rows[self.t]

    def respond(self, advice, prediction):
        return self.outcomes[self.t]


class Gaps(Advice):
    absences = True


class Planes(og.LinearLearner):
    rows: og.Matrix

    def act(self):
        return self.rows[self.t]

    def update(self, x, y):
        pass


class Points(og.LinearAdversary):
    rows: og.Matrix
    labels: og.Vector
    normal: og.Vector | None = None

    def respond(self, w):
        return self.rows[self.t], self.labels[self.t]

    def separator(self):
        return self.normal


TWINS = {cls: both(cls) for cls in (Weights, Losses, Predictions, Advice, Gaps, Planes, Points)}


@pytest.fixture(params=[0, 1], ids=["plain", "compiled"])
def make(request):
    return lambda cls, *arguments: TWINS[cls][request.param](*arguments)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("n", [1, 2, 7, 37])
def test_hedge_pays_the_weighted_mean(make, rng, n):
    weights, losses = rng.dirichlet(np.ones(n), 30), rng.random((30, n))
    match = og.play(og.HedgeGame(n, 30), make(Weights, weights), make(Losses, losses), record=True)
    paid = (weights * losses).sum(1).cumsum()
    assert np.array_equal(match.weights, weights)
    assert np.array_equal(match.losses, losses)
    assert match.curve == pytest.approx(paid - losses.cumsum(0).min(1))
    assert match.regret == pytest.approx(paid[-1] - losses.sum(0).min())
    assert match.regret_to(weights[0]) == pytest.approx(paid[-1] - losses.sum(0) @ weights[0])


def test_a_long_curve_has_a_thousand_points():
    match = og.play(og.HedgeGame(2, 2501), EWA(), Greedy(), record=True)
    regrets = (match.weights * match.losses).sum(1).cumsum() - match.losses.cumsum(0).min(1)
    assert (len(match.curve), match.curve_rounds[-1]) == (1000, 2501)
    assert match.curve == pytest.approx(regrets[match.curve_rounds - 1])


def test_a_sampling_learner_pays_for_its_draw(make, rng):
    weights, losses = np.tile([0.7, 0, 0.3], (4000, 1)), rng.random((4000, 3))
    game = og.HedgeGame(3, 4000, sample=True)
    match = og.play(game, make(Weights, weights), make(Losses, losses), record=True)
    assert match.loss == pytest.approx(losses[np.arange(4000), match.actions].sum())
    assert np.bincount(match.actions) / 4000 == pytest.approx([0.7, 0, 0.3], abs=0.03)
    assert 1 not in match.actions


def huber(prediction, outcome):
    gap = abs(prediction - outcome)
    return gap * gap if gap < 0.25 else 0.5 * gap - 0.0625


LOSSES = [
    ("square", lambda p, y: (p - y) ** 2),
    ("absolute", lambda p, y: abs(p - y)),
    ("pinball", lambda p, y: abs(p - y) / 2),
    (og.Pinball(0.9), lambda p, y: np.maximum(0.9 * (y - p), 0.1 * (p - y))),
    (huber, np.vectorize(huber)),
    (og.compiled(huber), np.vectorize(huber)),
]


@pytest.mark.parametrize(("loss", "formula"), LOSSES)
def test_experts_pay_the_loss(make, rng, loss, formula):
    advice, outcomes, predictions = rng.random((20, 5)), rng.random(20), rng.random(20)
    learner, nature = make(Predictions, predictions), make(Advice, advice, outcomes)
    match = og.play(og.ExpertsGame(5, 20, loss), learner, nature, record=True)
    losses = formula(advice, outcomes[:, None])
    assert match.losses == pytest.approx(losses)
    assert match.curve == pytest.approx(formula(predictions, outcomes).cumsum() - losses.cumsum(0).min(1))
    assert match.bound == pytest.approx(losses[:, 0].sum())  # what the learner added up with game.pay
    assert np.array_equal(match.advice, advice)
    assert np.array_equal([match.predictions, match.outcomes], [predictions, outcomes])


@pytest.mark.parametrize("missing", [0, 0.4])
def test_a_hedge_learner_predicts_the_weighted_mean_of_those_present(make, rng, missing):
    advice, outcomes = rng.random((40, 4)), rng.random(40)
    advice[:, 1:][rng.random((40, 3)) < missing] = NAN
    match = og.play(og.ExpertsGame(4, 40), EWA(eta=2), make(Gaps, advice, outcomes), record=True)
    totals = np.zeros(4)
    for t, (row, outcome) in enumerate(zip(advice, outcomes, strict=True)):
        weights = np.exp(-2 * totals) * ~np.isnan(row)
        prediction = np.nansum(weights * row) / weights.sum()
        assert match.weights[t] == pytest.approx(weights / weights.sum())
        assert match.predictions[t] == pytest.approx(prediction)
        totals += (np.where(np.isnan(row), prediction, row) - outcome) ** 2
    assert match.totals == pytest.approx(totals)
    assert np.array_equal(match.advice, advice, equal_nan=True)


def test_weights_that_underflowed_still_share_an_absent_leaders_place():
    advice = [[0, 1, 1]] * 2000 + [[0, 0, 1], [NAN, 0, 1]]
    match = og.play(og.ExpertsGame(3, 2002), EWA(eta=math.log(2)), Gaps(advice, [0] * 2002), record=True)
    assert match.weights[-1] == pytest.approx([0, 2 / 3, 1 / 3])


@pytest.mark.parametrize("declared", [False, True])
def test_the_linear_game_counts_mistakes_and_measures_the_margin(make, rng, declared):
    w, x, y = rng.normal(size=(50, 9)), rng.normal(size=(50, 9)), rng.choice([-1, 1], 50)
    w[:10] = 0  # a tie predicts +1, and counts as an update
    u = rng.normal(size=9)
    nature = make(Points, x, y, u if declared else None)
    match = og.play(og.LinearGame(9, 50), make(Planes, w), nature, record=True)
    scores = (w * x).sum(1)
    wrong = np.where(scores >= 0, 1, -1) != y
    assert (match.mistakes, match.updates) == (wrong.sum(), (y * scores <= 0).sum())
    assert np.array_equal(match.curve, wrong.cumsum() - declared * (y * (x @ u) < 0).cumsum())
    assert match.radius == pytest.approx(np.linalg.norm(x, axis=1).max())
    assert match.margin == (pytest.approx((y * (x @ u)).min() / np.linalg.norm(u)) if declared else None)
    assert np.array_equal([match.weights, match.points], [w, x])
    assert np.array_equal(match.labels, y)


def third(bad, good):
    return [good, good, bad, good, good]


EVEN, ONES = [[0.5, 0.5]] * 5, [1] * 5


@pytest.mark.parametrize("bad", [NAN, INF, -INF, 1.5, -0.25])
def test_a_value_out_of_range_is_named(make, bad):
    rows, values = third([0.5, bad], [0.5, 0.5]), third(bad, 1)
    cases = [
        (HEDGE, make(Weights, rows), Losses(EVEN), "Weights.* weight"),
        (HEDGE, Weights(EVEN), make(Losses, rows), "Losses.* loss"),
        (EXPERTS, make(Predictions, values), Advice(EVEN, ONES), "Predictions.* prediction"),
        (EXPERTS, EWA(), make(Advice, rows, ONES), "Advice.* advice"),
        (EXPERTS, EWA(), make(Advice, EVEN, values), "Advice.* outcome"),
        (LINEAR, Planes(EVEN), make(Points, EVEN, values), "Points.* label"),
    ]
    if not math.isfinite(bad):
        cases += [
            (LINEAR, make(Planes, rows), Points(EVEN, ONES), "Planes.* played"),
            (LINEAR, Planes(EVEN), make(Points, rows, ONES), "Points.* played"),
        ]
    for game, learner, nature, start in cases:
        with pytest.raises(og.IllegalMove, match=f"^{start} {bad} .*in round 3"):
            og.play(game, learner, nature)


def test_other_fouls(make):
    for game, learner, nature, message in [
        (HEDGE, make(Weights, third([0.2, 0.2], [1, 0])), Losses(EVEN), "sum to 0.4 in round 3"),
        (HEDGE, EWA(), make(Losses, np.zeros((5, 3))), "3 numbers in round 1; .* row of 2"),
        (HEDGE, EWA(), make(Losses, np.zeros((5, 1))), "1 number in round 1"),
        (EXPERTS, EWA(), make(Gaps, third([NAN, NAN], [0, 1]), ONES), "advice nan .* round 3"),
        (EXPERTS, EWA(), make(Gaps, third([NAN, 2], [0, 1]), ONES), "advice 2.0 for expert 1 in round 3"),
        (LINEAR, Planes(EVEN), make(Points, EVEN, third(0, 1)), "label 0 in round 3"),
        (LINEAR, Planes(EVEN), make(Points, EVEN, ONES, [0, 0]), "separator of length 0"),
    ]:
        with pytest.raises(og.IllegalMove, match=message):
            og.play(game, learner, nature)


@pytest.mark.parametrize(
    ("role", "respond", "message"),
    [
        (og.HedgeAdversary, lambda self, w: None, "a row"),
        (og.HedgeAdversary, lambda self, w: 0.5, "a row"),
        (og.HedgeAdversary, lambda self, w: np.zeros((1, 2)), "a row"),
        (og.HedgeAdversary, lambda self, w: w if self.t < 2 else None, "a row of numbers in round 3"),
        (og.LinearAdversary, lambda self, w: w, "a pair"),
        (og.LinearAdversary, lambda self, w: (w, w), "one number"),
        (og.LinearAdversary, lambda self, w: (w, 1.0) if self.t < 2 else None, "a pair in round 3"),
    ],
)
def test_a_move_of_the_wrong_kind(role, respond, message):
    game, learner = (HEDGE, EWA()) if role is og.HedgeAdversary else (LINEAR, Planes(EVEN))
    for cls in both(type("Odd", (role,), {"respond": respond})):
        with pytest.raises(og.IllegalMove, match=f"^Odd played something other than {message}"):
            og.play(game, learner, cls())


def test_a_loss_that_leaves_its_range_off_the_grid_is_caught_in_play():
    game = og.ExpertsGame(2, 5, lambda p, y: 2.0 if y == 0.3 else 0.0)
    with pytest.raises(og.IllegalMove, match=r"loss=<lambda>\) gave loss 2.0 for expert 0 in round 3"):
        og.play(game, EWA(), Advice(EVEN, third(0.3, 1)))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: og.HedgeGame(0, 5), "n must lie between 1"),
        (lambda: og.HedgeGame(2.5, 5), "whole number"),
        (lambda: og.HedgeGame(True, 5), "whole number"),
        (lambda: og.HedgeGame(2, INF), "horizon must be a whole"),
        (lambda: og.HedgeGame(2, "5"), "horizon must be a whole"),
        (lambda: og.LinearGame(10**9, 5), "dim must lie"),
        (lambda: og.HedgeGame(2, 5, "no"), "True or False"),
        (lambda: og.ExpertsGame(2, 5, "hinge"), "unknown loss"),
        (lambda: og.ExpertsGame(2, 5, lambda p, y: 2 * abs(p - y)), "scale it"),
        (lambda: og.ExpertsGame(2, 5, lambda p, y: abs(p - y) ** 0.5), "not convex"),
        (lambda: og.ExpertsGame(2, 5, lambda p: p), r"function of \(prediction, outcome\)"),
        (lambda: og.ExpertsGame(2, 5, lambda p, y: -math.log(1 - abs(p - y))), "fails for prediction 0.0"),
        (lambda: og.Pinball(1), "quantile"),
    ],
)
def test_a_bad_game_is_refused(build, message):
    with pytest.raises(og.BadInput, match=message):
        build()


def test_a_game_is_a_value():
    assert og.HedgeGame(np.int64(2), 1e3) == og.HedgeGame(2, 1000)
    assert len({og.ExpertsGame(2, 5), EXPERTS, HEDGE}) == 2
    with pytest.raises(AttributeError):
        HEDGE.n = 3
