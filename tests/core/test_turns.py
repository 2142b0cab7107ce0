"""In one's own loop, feedback is never paired with the wrong move."""

import math

import numpy as np
import pytest

import olgame as og
from olgame.adversaries import Replay
from olgame.agents import EWA, Exp3, Gradient, Perceptron

EXPERTS = og.ExpertsGame(2, 6)
ADVICE, OUTCOMES = np.random.default_rng(0).random((6, 2)), np.random.default_rng(1).random(6)
LOOPS = {
    "hedge": (EWA(), og.HedgeGame(2, 6), "act", (), ([1, 0],)),
    "bandit": (Exp3(), og.BanditGame(2, 6), "act", (), (0, 0.5)),
    "linear": (Perceptron(), og.LinearGame(2, 6), "act", (), ([1, 0], -1)),
    "experts": (Gradient(), EXPERTS, "predict", ([0, 1],), ([0, 1], 1)),
    "losses of experts": (EWA(), EXPERTS, "act", (), ([1, 0],)),
}


@pytest.mark.parametrize("lag", [1, 3])
@pytest.mark.parametrize("role", LOOPS)
def test_feedback_that_comes_a_round_late_is_refused(role, lag):
    learner, game, ask, shown, feedback = LOOPS[role]
    live = learner.start(game)
    getattr(live, ask)(*shown)
    for _ in range(lag):
        getattr(live, ask)(*shown)
        live.update(*feedback)
    with pytest.raises(og.IllegalMove, match=rf"earlier round in round {lag + 1}; call \w+\("):
        live.update(*feedback)
    assert live.t == lag


@pytest.mark.parametrize("role", LOOPS)
def test_a_learner_moves_after_the_horizon_but_learns_no_more(role):
    learner, game, ask, shown, feedback = LOOPS[role]
    live, silent = learner.start(game), learner.start(game)
    for _ in range(game.horizon):
        getattr(live, ask)(*shown)
        getattr(live, ask)(*shown)
        live.update(*feedback)
        silent.update(*feedback)
    assert np.array_equal(getattr(live, ask)(*shown), getattr(silent, ask)(*shown))
    with pytest.raises(og.NotPlaying, match=r"update\(\) was called after the last round"):
        live.update(*feedback)


@pytest.mark.parametrize("learner", [EWA(), Gradient()], ids=str)
def test_an_update_needs_the_advice_of_the_last_prediction(learner):
    live = learner.start(EXPERTS)
    for advice, outcome in zip(ADVICE, OUTCOMES, strict=True):
        live.predict([1, 0])
        live.predict(advice)
        with pytest.raises(og.IllegalMove, match=r"other advice .* call predict"):
            live.update([1, 0], outcome)
        with pytest.raises(og.IllegalMove, match="advice 2"):
            live.predict([2, 0])
        live.update(advice.astype(np.float32), outcome)
    assert live.summary().loss == og.play(EXPERTS, learner, Replay(advice=ADVICE, outcomes=OUTCOMES)).loss


def test_an_absent_expert_may_be_filled_in_for_the_update():
    live = EWA().start(og.ExpertsGame(3, 2))
    prediction = live.predict([0, 1, math.nan])
    with pytest.raises(og.IllegalMove, match="other advice"):
        live.update([0, 1, 0.9], 1)
    live.update([0, 1, prediction], 1)
    assert live.summary().totals.tolist() == [1, 0, 0.25]


def test_losses_without_an_outcome_count_but_leave_the_regret_unknown():
    live = EWA().start(EXPERTS)
    with pytest.raises(og.IllegalMove, match="the caller played loss 7"):
        live.update([7, 0])
    live.update([1, 0.5])
    summary = live.summary()
    assert (summary.horizon, summary.totals.tolist(), math.isnan(summary.regret)) == (1, [1, 0.5], True)


def test_an_outcome_needs_this_rounds_advice():
    live = Replay(advice=ADVICE, outcomes=OUTCOMES).start(EXPERTS)
    for outcome in OUTCOMES:
        with pytest.raises(og.IllegalMove, match=r"before advice was played .* call advise"):
            live.respond(ADVICE[live.t], 0.5)
        advice = live.advise()
        with pytest.raises(og.IllegalMove, match="other advice"):
            live.respond(advice[::-1], 0.5)
        assert live.respond(advice, 0.5) == outcome
    assert live.summary().loss == pytest.approx(((OUTCOMES - 0.5) ** 2).sum())
