"""`olgame attack`, its files and its pictures."""

import json
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import olgame as og
from olgame import plots
from olgame.adversaries import Oscillating, Replay
from olgame.agents import EWA

BOASTFUL = """
from olgame.agents import EWA

class Boastful(EWA):
    def guarantee(self):
        return 0.1
"""


@pytest.mark.parametrize(
    ("learner", "game"), [("RWM", "hedge"), ("WeightedMajority", "experts"), ("Perceptron", "linear")]
)
def test_the_saved_sequence_replays(olgame, learner, game):
    shared = "--learner", learner, "--game", game, "--horizon", 20, "--json"
    done = olgame("attack", *shared, "--budget", 0.1, "--out", "run/")
    found = json.loads(done.out)
    again = json.loads(olgame("play", *shared, "--adversary", "Replay('run/worst.csv')").out)
    assert (done.code, found["broken"]) == (0, False)
    assert again["regret"] == found["regret"] > 0
    assert Path("run/worst.png").read_bytes().startswith(b"\x89PNG")


def test_a_broken_bound_exits_with_1(olgame):
    Path("boast.py").write_text(BOASTFUL)
    done = olgame("attack", "boast.py:Boastful", "--horizon", 10)
    assert done.code == 1
    assert "BOUND BROKEN: regret 0.5 is above the bound 0.1 in HedgeGame(n=2, horizon=1)" in done.out
    short = json.loads(olgame("attack", "boast.py:Boastful", "--horizon", 10, "--json").out)["counterexample"]
    assert sorted(short["losses"][0]) == [0, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name one learner"),
        (["EWA", "--learner", "RWM"], "name one learner"),
        (["EWA", "--out", "."], "worst.csv exists"),
        (["EWA", "--out", "worst.csv/more.csv"], "is not a folder"),
        (["EWA", "--out", "worst.csv", "--plot", "picture.doc"], "such as .png"),
        (["EWA", "--out", "a.png", "--plot", "./a.png"], "both name"),
        (["EWA", "--out", "worst.csv", "--horizon", "1e9"], "at most"),
        (["EWA", "--out", "new/", "--margin", "0.2"], "has no margin"),
    ],
)
def test_bad_input_touches_no_file(olgame, arguments, message):
    Path("worst.csv").write_text("mine")
    done = olgame("attack", *arguments)
    assert (done.code, done.out) == (2, "")
    assert message in done.err
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"worst.csv": "mine"}


@pytest.mark.parametrize(("rounds", "width"), [(1, 1), (3, 3), (200, 12)])
def test_a_file_keeps_every_bit(tmp_path, rounds, width):
    rng = np.random.default_rng(0)
    table = rng.random((rounds, width)) * 10.0 ** rng.integers(-320, 1, (rounds, width))
    absent = np.where(table < 1e-200, np.nan, table)
    for replay in (
        Replay(table),
        Replay(advice=absent, outcomes=rng.random(rounds)),
        Replay(points=-table, labels=-np.ones(rounds)),
        Replay(points=table, labels=np.ones(rounds), separator=rng.normal(size=width)),
    ):
        replay.save(tmp_path / "a [1].csv")
        read = Replay(tmp_path / "a [1].csv")
        for name, values in replay.parameters().items():
            assert (
                getattr(read, name) is None
                if values is None
                else getattr(read, name).tobytes() == values.tobytes()
            )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "No such file"),
        ("", "empty"),
        ("0,1\n1,0\n", "the header must be"),
        ("loss_0,loss_2\n1,0\n", "the header must be"),
        ("loss_0\n", "no rounds"),
        ("loss_0\nhigh\n", "high"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    if text is not None:
        (tmp_path / "bad.csv").write_text(text)
    with pytest.raises(og.BadInput, match=rf"bad\.csv.*{message}"):
        Replay(str(tmp_path / "bad.csv"))


@pytest.mark.parametrize("n", [2, 300])
def test_the_picture_shows_the_match(n):
    match = og.play(og.HedgeGame(n, 10), EWA(name=r"$\broken{$"), Oscillating(), record=True)
    figure = Figure()
    axes = plots.match(match, figure.subplots(3))
    figure.draw_without_rendering()  # as mathtext, the name would raise
    assert axes[0].images[0].get_array().mean() == pytest.approx(match.losses.mean())
    drawn = {line.get_label().split()[0]: line.get_ydata() for line in axes[2].lines}
    assert list(drawn["regret"]) == list(match.curve)
    assert drawn["bound"][0] == match.bound


def test_a_match_without_moves_says_how_to_keep_them():
    with pytest.raises(og.BadInput, match="record=True"):
        plots.weights(og.play(og.HedgeGame(2, 10), EWA(), Oscillating()))
