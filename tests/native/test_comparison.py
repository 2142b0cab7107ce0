"""A class is compared with its plain self when it is first compiled. Only a real difference stops it."""

import math
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import olgame as og
from olgame.adversaries import Greedy
from olgame.agents import EWA
from olgame.core.comparison import verdict as comparison
from olgame.native import cache, receipts

GAME = og.HedgeGame(3, 5)


@pytest.fixture(autouse=True)
def _no_earlier_pass(monkeypatch, tmp_path):
    monkeypatch.setattr(receipts, "_passed", set())
    monkeypatch.setattr(receipts, "_path", lambda entry: tmp_path / entry.key)


def truncated(x, t):
    """0 as plain Python from round 3 on, and `x` when compiled, which gives `start` one type."""
    start = 0 if t >= 2 else 0.0
    row = np.full(1, start)
    row[0] = x
    return row[0]


@og.compiled
class Differs(og.HedgeAdversary):
    def respond(self, w):
        return w * truncated(0.5, self.t)


def test_a_difference_is_refused_with_the_method_the_round_and_both_values():
    for _ in range(2):
        with pytest.raises(
            og.CompileError, match=r"round 3 .* respond\(\) .* \[0\., 0\., 0\.\] .* as \[0\.\d"
        ) as caught:
            og.play(GAME, EWA(), Differs())
        assert f'"{__file__}", line {Differs.respond.__code__.co_firstlineno}' in str(caught.value)


def test_it_is_refused_in_a_huge_game_and_in_every_thread():
    def refused(_):
        with pytest.raises(og.CompileError, match=r"HedgeGame\(n=7, horizon=20\)"):
            Differs().start(og.HedgeGame(10**6, 10**12))

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(refused, range(3)))


@pytest.mark.parametrize("options", [{"jobs": 2}, {"timeout": 600}], ids=["threads", "a worker"])
def test_a_tournament_keeps_the_refusal_in_place_of_a_regret(options):
    results = og.tournament(GAME, [EWA(), EWA(eta=1)], [Differs(), Greedy()], **options)
    errors = results.frame["error"].drop_nulls().to_list()
    assert len(errors) == 2
    assert all("does not play as its plain self" in error for error in errors)


@og.compiled
class Holder(og.HedgeLearner):
    inner: og.HedgeLearner
    prior: og.Vector

    def act(self):
        return (self.inner.act() + self.prior) / 2

    def update(self, losses):
        self.inner.update(losses * truncated(0.5, self.t))


def test_what_a_holder_passes_on_is_compared_in_the_size_of_its_parameters():
    with pytest.raises(og.CompileError, match=r"n=9.* update\(\) leaves what it passes"):
        og.play(og.HedgeGame(9, 5), Holder(EWA(), np.full(9, 1 / 9)), Greedy())


def test_state_is_compared_after_prepare_has_set_it():
    @og.compiled
    class Prepared(og.HedgeAdversary):
        plan: og.Vector = og.state()

        def prepare(self, learner):
            self.plan = np.full(self.game.n, 0.5)

        def respond(self, w):
            self.plan[0] = truncated(0.5, self.t)
            return w

    with pytest.raises(og.CompileError, match=r"self\.plan"):
        og.play(GAME, EWA(), Prepared())


def test_an_error_that_only_the_plain_class_raises_is_refused():
    @og.compiled
    class Listed(og.HedgeAdversary):
        means: tuple = (0.1, 0.2, 0.3)

        def respond(self, w):
            return w * self.means.size / 3

    with pytest.raises(og.CompileError, match=r"respond\(\) raises AttributeError"):
        og.play(GAME, EWA(), Listed())


START = np.ones(40)


@og.compiled
class Touchy(og.HedgeAdversary):
    """All that may differ between the two modes without being a fault."""

    counts: og.Indices = og.state()
    order: og.Indices = og.state()
    scratch: og.Vector = og.state()
    scale: og.Vector = og.state()
    chaos: float = og.state(0.3)
    signs: float = og.state()

    def reset(self):
        self.counts, self.scratch = np.zeros(self.game.n, np.int64), np.empty(500)
        self.scale = START
        self.scale *= 0.5

    def respond(self, w):
        print("round", self.t)
        self.counts[self.t % 3] += 1
        self.order = np.argsort(self.counts)
        shares = w * self.scale
        self.signs = np.sign((shares / shares.sum()).sum() - 1) + 3 * np.sign(np.full(50, 0.02).sum() - 1)
        for _ in range(5):
            self.chaos = 4 * math.sin(math.pi * (self.chaos + shares.sum())) ** 2 % 1
        return self.rng.random(self.game.n)


def test_rounding_and_ties_pass_and_the_match_shows_no_trace(capsys, monkeypatch):
    excused = []
    real = comparison._Comparison._is_sensitive
    monkeypatch.setattr(
        comparison._Comparison, "_is_sensitive", lambda *a: excused.append(real(*a)) or excused[-1]
    )
    first, second = (og.play(og.HedgeGame(40, 30), EWA(), Touchy(), seed=1, record=True) for _ in range(2))
    assert excused
    assert capsys.readouterr().out == "".join(f"round {t}\n" for t in range(30)) * 2
    assert np.array_equal(first.losses, second.losses)
    assert np.array_equal(START, np.ones(40))


def test_a_class_that_is_too_slow_in_python_is_not_waited_for():
    @og.compiled
    class Heavy(og.HedgeAdversary):
        def respond(self, w):
            total = 0
            for k in range(10**12):  # the compiler finds this sum without a loop
                total = k
            return w * (total > 0)

    assert og.play(GAME, EWA(), Heavy()).compiled
    assert sys.gettrace() is None or "isolation" not in repr(sys.gettrace())


SCRIPT = """
import numpy as np, olgame as og
from olgame.core.comparison import verdict as comparison
trials, run = [], comparison._Comparison.run
comparison._Comparison.run = lambda *a, **k: trials.append(1) or run(*a, **k)

@og.compiled
class Fine(og.HedgeAdversary):
    def respond(self, w):
        return w

@og.compiled
class Odd(og.HedgeAdversary):
    def respond(self, w):
        losses = np.full(2, 0 if self.t else 0.0)
        losses[0] = 0.5
        return losses

game = og.HedgeGame(2, 3)
Fine().start(game)
print(len(trials))
try:
    Odd().start(game)
except og.CompileError as error:
    print("plain self" in str(error))
"""


def test_another_process_remembers_a_pass_and_repeats_a_refusal(tmp_path):
    if cache.folder().is_dir():  # saves compiling the rules again
        skipped = shutil.ignore_patterns("*.passed.code")
        shutil.copytree(cache.folder(), tmp_path / "cache", copy_function=os.symlink, ignore=skipped)
    environment = os.environ | {"OLGAME_CACHE_DIR": str(tmp_path / "cache")}
    printed = [
        subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment).split() for _ in range(2)
    ]
    assert printed == [[b"1", b"True"], [b"0", b"True"]]
