"""An adversary that is held plays as it would alone."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from support import kind

import olgame as og
from olgame.adversaries import Greedy, Oscillating, Replay, Separable, Switching, Uniform, WorstCase
from olgame.agents import EWA, RWM, Exp3, Gradient, Perceptron

HEDGE, BANDIT = og.HedgeGame(3, 24), og.BanditGame(3, 24)
EXPERTS, LINEAR = og.ExpertsGame(3, 24), og.LinearGame(3, 24)
ROWS = np.random.default_rng(0).random((24, 3))
GAPPY = Replay(advice=np.where(ROWS < 0.2, np.nan, ROWS), outcomes=ROWS[:, 0])


def both(cls):
    return cls, og.compiled(type(cls.__name__, (cls,), {"__module__": __name__}))


class Shell(og.HedgeAdversary):
    inner: og.HedgeAdversary = Greedy()

    def respond(self, weights):
        return self.inner.respond(weights)


class ExpertsShell(og.ExpertsAdversary):
    inner: og.ExpertsAdversary

    def advise(self):
        return self.inner.advise()

    def respond(self, advice, prediction):
        return self.inner.respond(advice, prediction)


class LinearShell(og.LinearAdversary):
    inner: og.LinearAdversary

    def separator(self):
        return self.inner.separator()

    def respond(self, w):
        return self.inner.respond(w)


class HitLeader(og.HedgeAdversary):
    size: float = 1.0

    def respond(self, weights):
        losses = np.zeros(self.game.n)
        losses[self.totals.argmin()] = self.size / (1 + self.t % 3) * self.rng.random()
        return losses


class Misleader(og.ExpertsAdversary):
    def advise(self):
        return (self.totals == self.totals.min()) * (1 + self.t % 2) / 2

    def respond(self, advice, prediction):
        return prediction < 0.5


class Epochs(og.HedgeAdversary):
    inner: og.Adversary
    early: bool

    def reset(self):
        self.inner.restart(8)

    def respond(self, weights):
        if self.early and self.t % 8 == 0:
            self.inner.restart(8)
        losses = self.inner.respond(weights)
        if not self.early and self.t % 8 == 7:
            self.inner.restart(8)
        return losses


class Diary(og.HedgeAdversary):
    """Plays what it knows."""

    calls: int = og.state()

    def respond(self, weights):
        self.calls += 1
        return np.array([self.t / self.game.horizon, self.totals[2] / 24, 0.5**self.calls])


SHELLS = {"hedge": both(Shell), "experts": both(ExpertsShell), "linear": both(LinearShell)}
SHELLS["bandit"] = SHELLS["hedge"]
EPOCHS = both(Epochs)
MODES = pytest.mark.parametrize("mode", [0, 1], ids=["plain", "compiled"])


@MODES
@pytest.mark.parametrize(
    ("game", "learner", "adversary"),
    [
        *((HEDGE, EWA(), inner) for inner in (Greedy(), Replay(ROWS), WorstCase(budget=0.2))),
        *((HEDGE, EWA(), cls()) for cls in both(HitLeader)),
        (HEDGE, EWA(), og.Policy(lambda seen: seen[:3] == 0, name="policy")),
        *((BANDIT, Exp3(), inner) for inner in (Greedy(), Switching(), WorstCase(budget=0.2))),
        *((EXPERTS, Gradient(), inner) for inner in (GAPPY, Oscillating(), *(c() for c in both(Misleader)))),
        *((LINEAR, Perceptron(), inner) for inner in (Separable(), WorstCase(budget=0.2))),
        (LINEAR, Perceptron(), Replay(points=ROWS, labels=ROWS[:, 0] < 0.5)),
    ],
    ids=lambda part: type(part).__name__,
)
def test_a_shell_changes_nothing(game, learner, adversary, mode):
    shell, other = SHELLS[kind(game)][mode], SHELLS[kind(game)][1 - mode]
    alone = og.play(game, learner, adversary, seed=3, record=True)
    for holder in shell(adversary), other(shell(adversary)):
        held = og.play(game, learner, holder, seed=3, record=True)
        for name in "regret", "bound", "oblivious", "margin", *alone.moves:
            np.testing.assert_array_equal(getattr(held, name), getattr(alone, name), name)
    assert og.play(game, learner, shell(adversary)).compiled == (alone.compiled and mode)


def test_it_sees_the_matchs_round_and_totals_however_seldom_it_is_asked():
    seen = {}

    class Watcher(og.HedgeAdversary):
        def respond(self, weights):
            seen[self.t] = self.totals
            return [1, 0, 0]

    class Seldom(Shell):
        def respond(self, weights):
            for _ in range(2 * (self.t % 5 == 4)):
                self.inner.respond(weights)
            return ROWS[self.t]

    og.play(HEDGE, EWA(), Seldom(Shell(Watcher())))
    assert list(seen) == [4, 9, 14, 19]
    assert np.array_equal(list(seen.values()), ROWS.cumsum(axis=0)[[3, 8, 13, 18]])


@MODES
@pytest.mark.parametrize("early", [True, False])
@pytest.mark.parametrize("inner", [Diary(), Shell(Diary()), WorstCase(budget=0.2)], ids=str)
def test_a_restart_begins_a_short_match(inner, early, mode):
    short = og.play(HEDGE.with_horizon(8), RWM(), inner, record=True)
    long = og.play(HEDGE, RWM(), EPOCHS[mode](inner, early), record=True)
    assert np.array_equal(long.losses, np.tile(short.losses, (3, 1)))


class Chooser(og.HedgeAdversary):
    a: og.Adversary = Oscillating()
    b: og.Adversary = Greedy()

    def prepare(self, learner):
        return self.a if self.rng.random() < 0.5 else Shell(Uniform())

    def respond(self, weights):
        raise AssertionError


class OwnCoin(Chooser):
    def __init__(self):
        self.coin = np.random.default_rng()

    def prepare(self, learner):
        return Oscillating() if self.coin.random() < 0.5 else Greedy()


@pytest.mark.parametrize("adversary", [Shell(Chooser()), Shell(Shell(OwnCoin()))], ids=str)
def test_stand_ins_are_drawn_in_each_match_as_play_draws_them(adversary):
    regrets = og.tournament(HEDGE, EWA(), adversary, repeats=8, jobs=1).frame["regret"].to_list()
    assert regrets == [og.play(HEDGE, EWA(), adversary, repeat=repeat).regret for repeat in range(8)]
    assert 0 < regrets.count(og.play(HEDGE, EWA(), Oscillating()).regret) < 8


def test_prepare_can_try_out_and_return_what_it_holds():
    class Portfolio(Chooser):
        def prepare(self, learner):
            return max(self.a, self.b, key=lambda held: og.play(self.game, learner, held).regret)

    best = max(og.play(HEDGE, EWA(), adversary).regret for adversary in (Oscillating(), Greedy()))
    assert og.play(HEDGE, EWA(), Portfolio()).regret == best


def test_a_holder_is_oblivious_only_if_all_who_see_the_weights_are():
    class Peeks(Shell):
        def respond(self, weights):
            return self.inner.respond(weights) * weights

    class Either(Chooser):
        prepare = og.Adversary.prepare

        def respond(self, weights):
            return (self.b if self.t else self.a).respond(weights)

    class Blindfold(Shell):
        def respond(self, weights):
            return self.inner.respond(np.full(3, 1 / 3))

    class Fickle(Chooser):
        def prepare(self, learner):
            return self.b if self.game.horizon == 8 else self.a

    class Relents(Shell):
        def respond(self, weights):
            if self.t in (0, 8):
                self.inner.restart(8 + self.t)
            return self.inner.respond(weights)

    holders = Peeks(Uniform()), Either(), Blindfold(Greedy()), Relents(Fickle()), Relents(Uniform())
    assert [og.play(BANDIT, Exp3(), h).oblivious for h in holders] == [False, False, True, False, True]


@MODES
def test_a_fault_is_the_held_adversarys_own(mode):
    class Crash(og.HedgeAdversary):
        def respond(self, weights):
            return [1 / (2 - self.t) / 2] * 3

    class Late(Chooser):
        def prepare(self, learner):
            return Crash()

    shell = SHELLS["hedge"][mode]
    with pytest.raises(og.IllegalMove, match=r"^HitLeader\(size=9.0\) in Shell.* played loss .* round 2;"):
        og.play(HEDGE, EWA(), shell(HitLeader(9)))
    for inner in Crash(), Late():
        with pytest.raises(ZeroDivisionError) as caught:
            og.play(HEDGE, EWA(), shell(inner))
        assert caught.value.__notes__ == [f"raised by {inner.label} in {shell(inner).label} in round 3"]


def test_a_held_outcome_needs_its_advice():
    class Hasty(ExpertsShell):
        def advise(self):
            return [0, 0, 1]

    with pytest.raises(og.IllegalMove, match=r"asked out of turn"):
        og.play(EXPERTS, EWA(), Hasty(Oscillating()))


def test_a_learner_can_start_an_adversary_but_not_hold_it():
    class Planner(og.HedgeLearner):
        model: og.HedgeAdversary = Greedy()

        def act(self):
            return self.model.respond(np.array([0.2, 0.5, 0.3]))

        def update(self, losses):
            pass

    class Starter(Planner):
        def act(self):
            return self.model.start(self.game).respond([0.2, 0.5, 0.3])

    for cls in both(Planner):
        with pytest.raises(og.BadInput, match="Planner cannot hold the adversary Greedy as its model"):
            og.play(HEDGE, cls(), Uniform())
    assert Starter().start(HEDGE).act().tolist() == [0, 1, 0]
    with pytest.raises(og.BadInput, match="must be an ExpertsAdversary"):
        ExpertsShell(Greedy())


@MODES
def test_every_interface_seats_it(mode):
    adversary = EPOCHS[mode](Shell(WorstCase(budget=0.2)), True)
    live, envs = adversary.start(HEDGE), gym.make_vec("olgame/Hedge-v0", 2, game=HEDGE, adversary=adversary)
    envs.reset(seed=0)
    for t, weights in enumerate(ROWS / ROWS.sum(axis=1, keepdims=True)):
        if t == 5:
            live = copy.deepcopy(live) if mode else pickle.loads(pickle.dumps(live))
        assert np.array_equal(envs.step([weights] * 2)[-1]["losses"][1], live.respond(weights))
    og.check(SHELLS["hedge"][mode](Uniform()), og.BanditGame(2, 6))


@MODES
@pytest.mark.parametrize("lag", [1, 3])
def test_a_held_learner_predicts_again_for_late_feedback(lag, mode):
    class Delayed(og.ExpertsLearner):
        inner: og.ExpertsLearner
        lag: int

        def predict(self, advice):
            return self.inner.predict(advice)

        def update(self, advice, outcome):
            if self.t >= self.lag:
                self.inner.update(ROWS[self.t - self.lag], ROWS[self.t - self.lag, 0])

    data, live = Replay(advice=ROWS, outcomes=ROWS[:, 0]), Gradient().start(EXPERTS)
    match = og.play(EXPERTS, both(Delayed)[mode](Gradient(), lag), data, record=True)
    for row in ROWS[: -lag - 1]:
        live.update(row, row[0])
    assert match.predictions[-1] == live.predict(ROWS[-1])
