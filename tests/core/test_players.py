"""The player contract: fields, held learners, `prepare`, a loop of one's own, and copies."""

import copy
import dataclasses
import math
import pickle
import subprocess
import sys

import numpy as np
import pytest

import olgame as og
from olgame.adversaries import Greedy, Uniform
from olgame.agents import EWA
from olgame.core.table import Table

GAME = og.HedgeGame(3, 20)


def both(cls):
    return cls, og.compiled(type(cls.__name__, (cls,), {}))


class Flat(og.HedgeAdversary):
    level: float = 0.5
    skip: int = 0
    mask: og.Vector | None = None

    def validate(self):
        self.require(self.level <= 1, "level must be at most 1")

    def respond(self, weights):
        return np.full(self.game.n, self.level)


def test_fields_give_the_constructor_and_the_label():
    class Low(Flat):
        level = 0.25

    assert (Flat().label, Flat(1, skip=2).label) == ("Flat", "Flat(level=1.0, skip=2)")
    assert (Flat(name="x").label, repr(Flat(name="x"))) == ("x", "Flat(name='x')")
    assert (Low().level, Low().label, Low(0.5).label) == (0.25, "Low", "Low(level=0.5)")
    with pytest.raises(AttributeError, match="read-only"):
        Flat().level = 1
    with pytest.raises(AttributeError, match="not in a match"):
        Flat().respond([1])


@pytest.mark.parametrize(
    "bad", [{"level": "1"}, {"level": math.nan}, {"level": 2}, {"skip": 0.5}, {"mask": "ab"}]
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(og.BadInput, match=next(iter(bad))):
        Flat(**bad)


def test_a_missing_or_misshapen_method_is_named():
    for members in {}, {"respond": lambda self: 0}:
        with pytest.raises(og.BadInput, match=r"Odd needs a method respond\(self, weights\)"):
            og.play(GAME, EWA(), type("Odd", (og.HedgeAdversary,), members)())


class Handmade(og.HedgeAdversary):
    level = 1.0

    def __init__(self, parts):
        self.level, self.notes = 1 / parts, {"only": "for Python"}

    def respond(self, weights):
        return np.full(self.game.n, self.level)


@pytest.mark.parametrize("cls", both(Handmade))
def test_a_constructor_of_ones_own_is_used_and_inherited(cls):
    assert [og.play(GAME, EWA(), cls(parts)).loss for parts in (4, 5)] == pytest.approx([5, 4])


@pytest.mark.parametrize("mark", [lambda cls: cls, og.compiled])
def test_dataclass_on_top_does_no_harm(mark):
    @mark
    @dataclasses.dataclass
    class Fading(og.HedgeAdversary):
        factor: float = 0.5
        level: float = og.state(1.0)

        def respond(self, weights):
            self.level *= self.factor
            return np.full(self.game.n, self.level)

    assert og.play(GAME, EWA(), Fading(0.25)).loss == pytest.approx(1 / 3)


class Doubling(og.HedgeLearner):
    inner: og.HedgeLearner
    end: int = og.state()

    def act(self):
        if self.t == self.end:
            self.inner.restart(self.t + 1)
            self.end = 2 * self.t + 1
        return self.inner.act()

    def update(self, losses):
        self.inner.update(losses)

    def guarantee(self):
        return self.inner.guarantee()


class Late(og.HedgeLearner):
    """Restarts once, and plays the mean of the weights from before and after each update."""

    inner: og.HedgeLearner
    weights: og.Vector = og.state()

    def reset(self):
        self.weights = self.inner.act()

    def act(self):
        return self.weights

    def update(self, losses):
        before = self.inner.act()
        self.inner.update(losses)
        if self.t == 10:
            self.inner.restart(2)
        self.weights = (self.inner.act() + before) / 2


class PlainEWA(EWA):
    pass


DOUBLING, LATE = both(Doubling), both(Late)


def ewa(losses, horizon):
    weights = np.exp(-math.sqrt(8 * math.log(3) / horizon) * losses.sum(0))
    return weights / weights.sum()


def epoch(t):
    return 2 ** int(math.log2(t + 1)) - 1


@pytest.mark.parametrize("holder", DOUBLING)
@pytest.mark.parametrize("inner", [EWA, PlainEWA])
def test_a_held_learner_restarts_with_a_new_horizon(holder, inner):
    match = og.play(GAME, holder(inner()), Uniform(), record=True)
    for t in range(20):
        assert match.weights[t] == pytest.approx(ewa(match.losses[epoch(t) : t], epoch(t) + 1))
    assert match.bound == pytest.approx(math.sqrt(16 * math.log(3) / 2))
    assert match.compiled == (holder is not Doubling and inner is EWA)


@pytest.mark.parametrize("outer", DOUBLING)
@pytest.mark.parametrize("middle", DOUBLING)
def test_learners_nest_twice(outer, middle):
    match = og.play(GAME, outer(middle(EWA())), Uniform(), record=True)
    for t in range(20):
        inner = epoch(t - epoch(t))
        assert match.weights[t] == pytest.approx(ewa(match.losses[epoch(t) + inner : t], inner + 1))


@pytest.mark.parametrize("holder", LATE)
@pytest.mark.parametrize("inner", [EWA, PlainEWA])
def test_a_holder_keeps_old_weights_and_no_restart_outlives_its_match(holder, inner):
    table = Table(GAME, holder(inner()), Uniform())
    table.board.keep_moves()
    for _ in range(2):
        table.start(0, 0)
        table.play(20)
        weights, losses = table.board.moves().values()
        assert weights[5] == pytest.approx((ewa(losses[:4], 20) + ewa(losses[:5], 20)) / 2)


def test_a_held_learners_faults_are_its_own():
    class Short(EWA):
        def act(self):
            return [1.0]

    with pytest.raises(og.IllegalMove, match=r"^Short in Doubling.* 1 number in round 1"):
        og.play(GAME, DOUBLING[1](Short()), Greedy())
    with pytest.raises(og.BadInput, match="inner must be a HedgeLearner"):
        Doubling(Greedy())


class Perceptron(og.LinearLearner):
    w: og.Vector = og.state()

    def reset(self):
        self.w = np.zeros(self.game.dim)

    def act(self):
        return self.w

    def update(self, x, y):
        if y * (self.w * x).sum() <= 0:
            self.w += y * x


class Follower(og.ExpertsLearner):
    last: float = og.state(0.5)

    def predict(self, advice):
        return (advice[0] + self.last) / 2

    def update(self, advice, outcome):
        self.last = outcome


class LinearShell(og.LinearLearner):
    inner: og.LinearLearner

    def act(self):
        return self.inner.act()

    def update(self, x, y):
        self.inner.update(x, y)


class ExpertsShell(og.ExpertsLearner):
    inner: og.ExpertsLearner

    def predict(self, advice):
        return self.inner.predict(advice)

    def update(self, advice, outcome):
        self.inner.update(advice, outcome)


@pytest.mark.parametrize("mode", [0, 1], ids=["plain", "compiled"])
def test_learners_run_in_ones_own_loop_alone_or_held(mode):
    perceptron, follower = both(Perceptron)[mode](), both(Follower)[mode]()
    for learner in perceptron, both(LinearShell)[mode](perceptron):
        live = learner.start(og.LinearGame(2, 3))
        for x, y in ((1, 0), 1), ((0, 1), -1), ((1, 0), 1):
            live.update(x, y)
        assert (live.act().tolist(), live.summary().updates, live.summary().mistakes) == ([1, -1], 2, 1)
        with pytest.raises(og.IllegalMove, match="label 0"):
            live.update((1, 0), 0)
    for learner in follower, both(ExpertsShell)[mode](follower):
        live = learner.start(og.ExpertsGame(2, 3))
        assert live.predict([0, 1]) == 0.25
        live.update([0, 1], 1)
        assert (live.predict([1, 0]), live.t, live.summary().loss) == (1, 1, 0.75**2)


def test_a_live_learner_refuses_bad_losses_and_carries_on():
    live = EWA(eta=math.log(2)).start(og.HedgeGame(2, 4))
    for bad in [1], [1, 0, 0], [math.nan, 0], None, "ab", [[1, 0]], 1:
        with pytest.raises(og.IllegalMove, match=r"^the caller .* round 1"):
            live.update(bad)
    live.update([1, 0])
    live.act()[:] = 0
    assert live.act() == pytest.approx([1 / 3, 2 / 3])
    assert (live.t, live.totals.tolist()) == (1, [1, 0])


def test_a_hedge_learner_runs_alone_in_the_experts_game():
    live = EWA(eta=math.log(2)).start(og.ExpertsGame(2, 4))
    live.update([0, 1], 1)
    assert live.predict([0, 1]) == pytest.approx(2 / 3)
    assert live.predict([0.2, math.nan]) == pytest.approx(0.2)
    live.update([0, 1])
    assert live.act() == pytest.approx([0.5, 0.5])


def test_adversaries_run_in_ones_own_loop():
    class Contrary(og.ExpertsAdversary):
        def advise(self):
            return [0, 1]

        def respond(self, advice, prediction):
            return prediction < 0.5

    class Mirror(og.LinearAdversary):
        def respond(self, w):
            return w, -1

    live = Uniform().start(GAME, seed=4)
    losses = og.play(GAME, EWA(), Uniform(), seed=4, record=True).losses
    assert np.array_equal([live.respond([1, 0, 0]) for _ in range(20)], losses)
    live = Contrary().start(og.ExpertsGame(2, 5))
    assert (live.respond(live.advise(), 0.2), live.totals.tolist()) == (1, [1, 0])
    x, y = Mirror().start(og.LinearGame(2, 5)).respond([3, 4])
    assert (x.tolist(), y) == ([3, 4], -1)


class Spy(og.HedgeAdversary):
    plan: og.Vector = og.state()
    ready: bool = og.state()

    def prepare(self, learner):
        live = learner.start(self.game)
        live.update([1, 0, 0])
        self.plan, self.ready = live.act(), live.act().max() > 0

    def respond(self, weights):
        return self.plan * self.ready


class Agent(Flat):
    hires: object = None

    def prepare(self, learner):
        return self.hires


@pytest.mark.parametrize("spy", both(Spy))
def test_prepare_sets_state_even_in_a_stand_in(spy):
    for nature in spy(), Agent(hires=spy()), Agent(hires=Agent(hires=spy())):
        table = Table(GAME, EWA(eta=math.log(2)), nature)
        for repeat in range(2):
            table.start(0, repeat)
            table.play(20)
            assert table.summary().totals == pytest.approx([4, 8, 8])
            assert table.board.nature.name == nature.label


def test_a_stand_in_that_was_drawn_is_drawn_again():
    class Lottery(Flat):
        def prepare(self, learner):
            return Flat(self.rng.random())

    table, losses = Table(GAME, EWA(), Lottery()), []
    for repeat in range(3):
        table.start(0, repeat)
        table.play(20)
        losses.append(table.board.loss)
    assert losses == [og.play(GAME, EWA(), Lottery(), repeat=repeat).loss for repeat in range(3)]
    assert len(set(losses)) == 3


def test_an_error_in_prepare_is_named():
    class Clumsy(Flat):
        def prepare(self, learner):
            return learner.secret

    with pytest.raises(AttributeError, match="raised by Clumsy in prepare"):
        og.play(GAME, EWA(), Clumsy())


def test_prepare_cannot_change_a_compiled_constant():
    @og.compiled
    class Sly(Flat):
        LEVEL = 0.0

        def prepare(self, learner):
            self.LEVEL = 1.0

    with pytest.raises(og.BadInput, match=r"prepare\(\) set LEVEL; declare it"):
        og.play(GAME, EWA(), Sly())


def halfway(learner, game=GAME, nature=None):
    table = Table(game, learner, nature or Uniform())
    table.start(7, 0)
    table.play(9)
    return table


def final_loss(table):
    table.play(20)
    return table.board.loss


@pytest.mark.parametrize("learner", [EWA(), Doubling(PlainEWA()), DOUBLING[1](Late(EWA()))], ids=repr)
def test_a_table_is_copied_in_mid_match(learner):
    cloudpickle = pytest.importorskip("cloudpickle")
    game = og.HedgeGame(3, 20, sample=True)
    table = halfway(learner, game)
    twins = [copy.deepcopy(table), pickle.loads(cloudpickle.dumps(table))]
    assert {final_loss(t) for t in (table, *twins)} == {og.play(game, learner, Uniform(), seed=7).loss}


def test_players_and_live_players_pickle():
    flat = pickle.loads(pickle.dumps(Flat(mask=[1, 2])))
    assert (flat.label, flat.mask.flags.writeable) == ("Flat(mask=[1.0, 2.0])", False)
    live = Uniform().start(GAME)
    twin = pickle.loads(pickle.dumps(live))
    assert np.array_equal(live.respond([1, 0, 0]), twin.respond([1, 0, 0]))


def test_a_table_of_local_classes_goes_on_in_a_fresh_process(tmp_path):
    cloudpickle = pytest.importorskip("cloudpickle")

    @og.compiled
    class Drift(og.ExpertsAdversary):
        pace: float
        advice: "og.Vector" = og.state()

        def reset(self):
            self.advice = np.zeros(self.game.n)

        def advise(self):
            self.advice = (self.advice + self.rng.random(self.game.n)) / self.pace
            return self.advice

        def respond(self, advice, prediction):
            return advice[0]

    class Plain(EWA):
        pass

    table = halfway(Plain(), og.ExpertsGame(3, 20, og.compiled(lambda p, y: abs(p - y))), Drift(2))
    program = """if True:
        import pickle, sys, olgame as og
        table = pickle.load(sys.stdin.buffer)
        table.play(20)
        assert og.play(table.game, *table.players.values(), seed=7).loss == table.board.loss
        print(table.board.loss)
    """
    output = subprocess.check_output(
        [sys.executable, "-c", program], input=cloudpickle.dumps(table), cwd=tmp_path
    )
    assert float(output) == final_loss(table)
