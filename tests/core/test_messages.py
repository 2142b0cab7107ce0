"""What a user is told after a slip, and how output fits where it goes."""

import inspect
import json
import re
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

import olgame as og
from olgame import native
from olgame.adversaries import Bernoulli, Oscillating, Replay
from olgame.agents import EWA, Perceptron
from olgame.core.casting import cast_for
from olgame.core.table import Table
from olgame.progress import Progress
from olgame.text import table

GAME = og.HedgeGame(2, 5)
PLAYERS = """import numpy as np
import olgame as og
print("loading")

class Raises(og.HedgeAdversary):
    def respond(self, weights):
        return np.linalg.inv(weights)

class Chatty(og.HedgeAdversary):
    strength = 1.0

    def respond(self, weights):
        print("thinking")
        return weights

class Wrong(og.LinearAdversary):
    def respond(self, w):
        return np.ones(self.game.dim), -1

    def separator(self):
        return np.ones(self.game.dim)
"""


@pytest.fixture(autouse=True)
def user_file(olgame):
    Path("slips.py").write_text(PLAYERS)


class Even(og.HedgeLearner):
    strength = 1.0

    def act(self):
        return np.full(2, 0.5)

    def update(self, losses):
        pass


def test_sample_picks_the_hedge_game(olgame):
    done = olgame("tournament", "--sample", "--learner", "EWA", "--adversary", "Oscillating", "--json")
    assert "sample=True" in json.loads(done.out)[0]["game"]
    assert olgame("tournament", "--sample", "--game", "experts").code == 2


def test_lists_of_two_types():
    @og.compiled
    class Mixed(og.HedgeAdversary):
        def respond(self, weights):
            if weights[0] > 0.5:
                return [1, 0]
            return [0.5, 0.5]

    with pytest.raises(og.CompileError, match=r"(?s)write 1\.0.*return \[1, 0\]"):
        og.play(GAME, Even(), Mixed())


@pytest.mark.parametrize("command", ["play", "tournament"])
def test_an_error_names_the_users_line(olgame, command):
    done = olgame(command, "--learner", "EWA", "--adversary", "slips.py:Raises")
    assert "at slips.py, line 7" in done.out + done.err


def test_slips_in_compiled_code():
    @og.compiled
    class Unset(Even):
        fails: bool = False
        weights: og.Vector = og.state()

        def act(self):
            if self.fails:
                raise ValueError("no")
            return self.weights

    with pytest.raises(AttributeError, match=r"weights is state that reset\(\) has not set"):
        og.play(GAME, Unset(), Oscillating())
    with pytest.raises(ValueError, match="remove @compiled to see the line"):
        og.play(GAME, Unset(fails=True), Oscillating())


@pytest.mark.parametrize(
    ("move", "text"), [(None, "None: is a return missing?"), (["a", "b"], "['a', 'b']"), ({0: 1}, "{0: 1}")]
)
def test_a_move_of_the_wrong_kind_is_named(move, text):
    for role, game, learner in [
        (og.HedgeAdversary, GAME, Even()),
        (og.LinearAdversary, og.LinearGame(2, 5), Perceptron()),
    ]:
        if role is og.HedgeAdversary or move != ["a", "b"]:  # which is a pair
            with pytest.raises(og.IllegalMove, match=re.escape(text)):
                og.play(game, learner, type("Odd", (role,), {"respond": lambda self, w: move})())


def test_unknown_arguments(olgame):
    with pytest.raises(TypeError, match=r"'lr'; it takes eta"):
        EWA(lr=1)
    with pytest.raises(og.BadInput, match=r"strength: float = 1\.0"):
        Even(strength=0.5)
    done = olgame("play", "--learner", "EWA", "--adversary", "slips.py:Chatty(strength=0.5)")
    assert "strength: float = 1.0" in done.err
    assert list(inspect.signature(Bernoulli).parameters) == ["means", "name"]


@pytest.mark.parametrize("hook", ["bound", "guarantee", "second_goal", "reset", "for_game", "validate"])
@pytest.mark.parametrize("value", [1.0, lambda self, a, b: None, property(lambda self: 1.0)])
def test_a_wrong_hook_is_refused_before_play(hook, value):
    with pytest.raises(og.BadInput, match=rf"Odd\.{hook} must be a method {hook}\(self"):
        cast_for(GAME, type("Odd", (Even,), {hook: value})(), "learner")


def test_a_counter_that_steers_only_later():
    class Late(og.HedgeAdversary):
        calls = 0

        def respond(self, weights):
            type(self).calls += 1
            return np.eye(2)[int(self.calls > 5000)]

    with pytest.raises(og.BrokenContract, match=r"state survives a match: Late\.calls changed"):
        og.check(Late(), GAME)


def test_a_separator_that_errs(olgame):
    reason = "declared separator errs in 5 rounds"
    assert (
        reason in olgame("play", "--learner", "Winnow", "--adversary", "slips.py:Wrong", "--horizon", 5).out
    )
    wrong = og.names.as_player("slips.py:Wrong")
    assert reason in repr(og.play(og.LinearGame(2, 5), og.agents.PassiveAggressive(), wrong))


@pytest.mark.parametrize("form", [lambda rows: rows, list])
def test_masked_advice_is_absent(form):
    advice = np.ma.array([[1, 0], [0, 1]], mask=[[0, 1], [0, 0]])
    replay = Replay(advice=form(advice), outcomes=[1, 0])
    np.testing.assert_array_equal(replay.advice, [[1, np.nan], [0, 1]])


@pytest.mark.parametrize("command", ["play --learner EWA", "tournament --learner EWA", "check"])
def test_prints_stay_out_of_json(olgame, command):
    done = olgame(*command.split(), "--adversary", "slips.py:Chatty", "--horizon", 3, "--json")
    assert json.loads(done.out)
    assert "thinking" in done.err


def test_version(olgame):
    assert olgame("--version") == (0, f"olgame {version('olgame')}\n", "")


def test_too_many_means_point_to_n(olgame):
    assert "--n 3" in olgame("play", "--learner", "EWA", "--adversary", "Bernoulli([0, 0, 1])").err


def test_a_notebook_shows_a_few_lines():
    with pytest.raises(og.IllegalMove) as caught:
        og.play(GAME, type("Odd", (Even,), {"act": lambda self: None})(), Oscillating())
    shown = "\n".join(caught.value._render_traceback_())
    assert len(shown.splitlines()) <= 4
    assert "og.play(" in shown
    assert str(caught.value) in shown


def test_the_log_names_each_thing_once(capfd, monkeypatch):
    monkeypatch.setattr(Progress, "compiling_is_logged", True)
    monkeypatch.setattr(Progress, "_logged", set())
    for name in ["the rules", "EWA"] * 2:
        with Progress("", 1)._compiling(name):
            pass
    assert len(capfd.readouterr().err.splitlines()) == 2
    game = og.ExpertsGame(2, 5)
    assert Table(game, None, Oscillating()).nature.entry.recipe[1] == native.HELPERS


def test_tables_fit_a_terminal(olgame, monkeypatch):
    header, row = ["who", *"abcdefghijkl"], ["me", *(f"{i}.123456" for i in range(12))]
    monkeypatch.setenv("COLUMNS", "80")
    assert len(table(header, [row]).splitlines()) == 3
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    split, listed = table(header, [row]), olgame("list").out
    assert max(map(len, (split + "\n" + listed).splitlines())) <= 80
    assert [cell for line in split.splitlines() if line[:2] == "me" for cell in line.split()[1:]] == row[1:]
    assert "description" in listed
