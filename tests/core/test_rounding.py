"""A move that only rounding took out of its range plays as the clipped move does."""

import gymnasium as gym
import numpy as np
import pytest

import olgame as og
from olgame.adversaries import Greedy, Oscillating, Replay
from olgame.agents import EWA, DProd, Exp3, Perceptron

SLIPS = [2.3e-16, 1.2e-7, 4e-6]
HEDGE, EXPERTS = og.HedgeGame(2, 3), og.ExpertsGame(2, 3)


class Weights(og.HedgeLearner):
    slip: float

    def act(self):
        return np.array([1 + self.slip, -self.slip])

    def update(self, losses):
        pass


class Prediction(og.ExpertsLearner):
    slip: float

    def predict(self, advice):
        return 1 + self.slip if self.t % 2 else -self.slip

    def update(self, advice, outcome):
        pass


class Mirror(og.HedgeAdversary):
    def respond(self, weights):
        return weights / 2


class Echo(og.ExpertsAdversary):
    def advise(self):
        return [0.25, 1.0]

    def respond(self, advice, prediction):
        return prediction / 2


@og.compiled
class CompiledWeights(Weights): ...


def ends(slip):
    return [[1 + slip, -slip], [-slip, 0.5], [0.25, 1 + slip]]


def absent(slip):
    return [[1 + slip, np.nan], [np.nan, -slip], [0.25, 1 + slip]]


def stretched(slip):
    return lambda prediction, outcome: (
        abs(prediction - outcome) * (1 + slip) if prediction else outcome - slip
    )


MATCHES = {
    "weights": lambda slip: (HEDGE, Weights(slip), Mirror()),
    "compiled weights": lambda slip: (HEDGE, CompiledWeights(slip), Mirror()),
    "held weights": lambda slip: (HEDGE, og.agents.Doubling(Weights(slip)), Mirror()),
    "weights on experts": lambda slip: (EXPERTS, Weights(slip), Echo()),
    "losses": lambda slip: (HEDGE, EWA(), Replay(ends(slip))),
    "bandit losses": lambda slip: (og.BanditGame(2, 3), Exp3(), Replay(ends(slip))),
    "advice": lambda slip: (EXPERTS, EWA(), Replay(advice=ends(slip), outcomes=[0.5] * 3)),
    "absences": lambda slip: (EXPERTS, EWA(), Replay(advice=absent(slip), outcomes=[0.5] * 3)),
    "outcomes": lambda slip: (EXPERTS, EWA(), Replay(advice=ends(0), outcomes=[1 + slip, -slip, 1])),
    "predictions": lambda slip: (EXPERTS, Prediction(slip), Echo()),
    "a policy": lambda slip: (HEDGE, EWA(), og.Policy(lambda observation: [1 + slip, -slip])),
}


@pytest.mark.parametrize("kind", MATCHES)
def test_rounding_is_clipped_before_anyone_sees_it(kind):
    clean = og.play(*MATCHES[kind](0.0), record=True)
    for slip in SLIPS:
        match = og.play(*MATCHES[kind](slip), record=True)
        assert (match.loss, match.totals.tolist()) == (clean.loss, clean.totals.tolist())
        for name, moves in clean.moves.items():
            np.testing.assert_array_equal(match.moves[name], moves)
    for slip in 1e-3, 1e-4:
        with pytest.raises(og.IllegalMove):
            og.play(*MATCHES[kind](slip))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_weighted_mean_of_ones_is_legal(dtype):
    raw = []

    class Mean(og.ExpertsLearner):
        def predict(self, advice):
            weights = self.rng.random(len(advice)).astype(dtype)
            raw.append((weights / weights.sum()) @ advice.astype(dtype))
            return raw[-1]

        def update(self, advice, outcome):
            pass

    data = Replay(advice=np.ones((100, 30)), outcomes=np.zeros(100))
    match = og.play(og.ExpertsGame(30, 100), Mean(), data, record=True)
    assert max(raw) > 1
    assert match.predictions.tolist() == np.minimum(raw, 1).tolist()


def test_many_weights_may_be_summed_in_float32():
    weights = np.full(20_000, 0.1, np.float32)
    weights /= weights.cumsum()[-1]
    assert abs(weights.sum(dtype=float) - 1) > 1e-4
    live = Oscillating().start(og.HedgeGame(len(weights), 2))
    live.respond(weights)
    assert live.summary().loss == pytest.approx(0.5, abs=1e-12)
    with pytest.raises(og.IllegalMove, match="sum to"):
        live.respond(np.full(len(weights), 1.001 / len(weights)))


def test_a_custom_loss_may_round():
    game = og.ExpertsGame(2, 3, stretched(1e-7))
    match = og.play(game, EWA(), Replay(advice=[[1, 0]] * 3, outcomes=[0] * 3), record=True)
    assert match.losses.tolist() == [[1, 0]] * 3
    assert (game.pay(1, 0), game.pay(0, 0)) == (1, 0)
    env = gym.make("olgame/Experts-v0", game=game, adversary=Oscillating())
    env.reset(seed=0)
    assert env.step([0.5])[-1]["losses"].tolist() == [1, 0]
    with pytest.raises(og.BadInput, match="must lie in"):
        og.ExpertsGame(2, 3, stretched(1e-3))


def test_a_straight_loss_in_float32_is_convex():
    game = og.ExpertsGame(2, 3, lambda p, y: np.float32(0.7) * np.float32(abs(p - y)))
    assert game.pay(1, 0) == pytest.approx(0.7)
    with pytest.raises(og.BadInput, match="not convex"):
        og.ExpertsGame(2, 3, lambda p, y: abs(p - y) ** 0.99)


def test_a_rounded_label_is_its_sign():
    live = Perceptron().start(og.LinearGame(2, 3))
    live.update([1, 2], -1 + 1e-7)
    assert live.act().tolist() == [-1, -2]
    with pytest.raises(og.IllegalMove, match=r"label 1\.001"):
        live.update([1, 2], 1.001)
    assert Replay(points=[[1], [2]], labels=[1, 1 - 1e-7]).labels.tolist() == [1, 1]


def test_the_callers_moves_are_clipped():
    bandit = Exp3().start(og.BanditGame(2, 3))
    bandit.update(0, 1 + 1e-7)
    bandit.update(1, -1e-7)
    assert bandit.summary().loss == 1
    assert Mirror().start(HEDGE).respond([1 + 1e-7, -1e-7]).tolist() == [0.5, 0]
    weigher = EWA().start(EXPERTS)
    weigher.update([1 + 1e-7, -1e-7])
    assert weigher.totals.tolist() == [1, 0]


def test_a_mixture_may_round():
    match = og.play(HEDGE, EWA(), Greedy())
    assert match.regret_to([1 + 1e-7, -1e-7]) == match.loss - match.totals[0]
    clean, rounded = (og.play(HEDGE, DProd(mixture=[1, slip]), Greedy()) for slip in (0, -1e-17))
    assert rounded.regret == clean.regret
    with pytest.raises(og.BadInput, match="non-negative"):
        match.regret_to([1.001, -0.001])


def test_environments_take_rounded_actions_and_opponents():
    envs = gym.make_vec("olgame/HedgeNature-v0", num_envs=2, game=HEDGE, learner=Weights(4e-6))
    assert envs.reset(seed=0)[1]["weights"].tolist() == [[1, 0]] * 2
    assert envs.step([[1 + 4e-6, -4e-6]] * 2)[1].tolist() == [1, 1]
    with pytest.raises(og.IllegalMove):
        envs.step([[1.001, 0]] * 2)
    both = og.parallel_env(HEDGE)
    both.reset(seed=0)
    rewards = both.step({"learner_0": [1 + 4e-6, -4e-6], "nature_0": [1 + 4e-6, -4e-6]})[1]
    assert rewards == {"learner_0": -1, "nature_0": 1}
