"""The report, as text and as Chromium shows it."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

import olgame as og
from olgame.adversaries import Oscillating, Separable, Uniform
from olgame.agents import EWA, RWM, ABProd, Perceptron
from olgame.reports import figures, page

GAME = og.HedgeGame(n=2, horizon=50)
NAMES = [
    "<script>document.title = 'ran'</script>",
    '"><img src="missing.png">',
    "</td></table><h1>{{ 7 * 7 }}",
    r"_$\frac{$ & 学习",
]

# Runs in a page of the test's own, which holds the report in a frame of the given width.
PROBE = """<iframe src="report.html" style="width:{width}px"></iframe><output></output><script>
onload = () => {{
  const page = frames[0].document, all = (query) => [...page.querySelectorAll(query)];
  document.querySelector("output").textContent = JSON.stringify({{
    title: page.title, scripts: page.scripts.length, headings: all("h1").length,
    images: all("img").map((image) => [image.src.slice(0, 5), image.naturalWidth > 0]),
    links: all("[href]").map((link) => page.querySelector(link.getAttribute("href")) !== null),
    requests: frames[0].performance.getEntriesByType("resource").length,
    cells: all("td, th").map((cell) => cell.textContent), status: all("#status")[0].innerText,
    source: all("pre").map((block) => block.textContent).join(),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  }});
}};
</script>"""


class Crash(og.HedgeLearner):
    def act(self):
        raise ValueError("</li></pre><h1>no move")

    def update(self, losses):
        pass


class Boast(EWA):
    def bound(self, summary):
        return 0.01


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    learners = [*(EWA(name=name) for name in NAMES), Crash(), Boast()]
    games, adversaries = [og.HedgeGame(2, 20), GAME], [Oscillating(name=NAMES[1] + "!"), Uniform()]
    og.tournament(games, learners, adversaries, repeats=3, seed=41, jobs=1, out=folder / "runs")
    og.load(folder / "runs").report(folder / "report.html", source=True)
    return folder


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
@pytest.mark.parametrize("width", [1200, 360])
def test_chromium_shows_names_as_text_and_every_figure(width, troubled, tmp_path):
    (troubled / "probe.html").write_text(PROBE.format(width=width))
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update", f"--user-data-dir={tmp_path}"]
    flags += ["--allow-file-access-from-files"]  # for the probe to read its frame
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags, "--dump-dom", (troubled / "probe.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    seen = json.loads(html.unescape(re.search("<output>(.*)</output>", dom)[1]))

    assert (seen["title"], seen["scripts"], seen["headings"]) == ("olgame tournament", 0, 1)
    assert seen["images"] == [["data:", True]] * 7
    assert seen["links"] == [True] * 4
    assert seen["requests"] == seen["overflow"] == 0
    assert {*NAMES, NAMES[1] + "!", "unranked"} <= set(seen["cells"])
    assert "BOUND BROKEN: Boast against" in seen["status"]
    assert "ValueError: </li></pre><h1>no move" in seen["status"]
    assert 'raise ValueError("</li></pre><h1>no move")' in seen["source"]


def test_alarms_come_first_and_provenance_last(troubled):
    text = (troubled / "report.html").read_text(encoding="utf-8")
    order = ["12 matches failed", "BOUND BROKEN", "FAILED", "<table", "<img", "Seed 41, repeats 0 to 2"]
    places = [text.index(words) for words in [*order, "<dt>numba", "class Crash"]]
    assert places == sorted(places)
    assert "<script" not in text
    assert "://" not in text


def test_the_command_keeps_its_page_out_of_the_store(olgame, tmp_path, monkeypatch):
    og.tournament(GAME, [EWA(), RWM()], Oscillating(), jobs=1, out="runs")
    monkeypatch.chdir("runs")
    done = olgame("report", ".", "--json")
    facts = json.loads(done.out)
    assert (done.code, facts["ok"], facts["report"]) == (0, True, str(tmp_path / "report.html"))
    assert [row["learner"] for row in facts["ranking"]] == ["RWM", "EWA"]
    regret = og.play(GAME, EWA(), Oscillating()).regret
    assert f"{regret:.3f}" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert {path.suffix for path in (tmp_path / "runs").iterdir()} == {".parquet"}


def test_the_command_fails_with_the_tournament_and_on_bad_input(olgame, troubled, tmp_path):
    og.tournament(GAME, Crash(), Oscillating(), jobs=1, out="runs")
    done = olgame("report", "runs")
    assert (done.code, "failed matches: 1" in done.out) == (1, True)
    assert (tmp_path / "report.html").exists()

    stored = next((troubled / "runs").glob("*.parquet"))
    before = stored.read_bytes()
    for arguments, message in (["nowhere"], "no stored matches"), (["runs", "--out", stored], "end in .html"):
        done = olgame("report", *arguments)
        assert (done.code, message in done.err) == (2, True)
    assert stored.read_bytes() == before


def test_a_large_tournament_is_cut_and_says_so(monkeypatch):
    for name, limit in {"MAX_GAMES": 2, "MAX_DRAWN": 1, "MAX_ROWS": 3, "MAX_COLUMNS": 5}.items():
        monkeypatch.setattr(page, name, limit)
    monkeypatch.setattr(figures, "MAX_PLAYERS", 2)
    games, adversaries = og.sweep(og.HedgeGame, n=2, horizon=[4, 8, 16]), [Uniform() for _ in range(4)]
    text = page.render(og.tournament(games, og.sweep(EWA, eta=[1, 2, 3, 4]), adversaries, jobs=1))
    assert re.findall(r"<h2>HedgeGame\(n=2, horizon=(\w+)", text) == ["16", "8", "T"]
    assert text.count("<img") == 4
    for words in "1 more games", "3 of 4 rows, 5 of 7 columns", "2 best ranked of 4", "first 2 of 4 adv":
        assert words in text


class Secretive(EWA):
    token: str = ""

    def act(self):
        if self.token == "read":
            open("/home/ada/secret-project/prior.npy")  # noqa: SIM115
        return super().act()


@og.compiled
class Unfit(EWA):
    def act(self):
        return {"trade secret": self.weights, 1: 2}


def private_loss(prediction, outcome):
    return abs(prediction - outcome) ** 1.75


def test_what_is_private_is_shown_only_on_request(olgame, tmp_path):
    named = Secretive(token="hunter2", name="mine")
    learners = [
        named,
        ABProd(named, name="holder"),
        Secretive(token="read"),
        Unfit(),
        EWA(0.125, name="slow"),
    ]
    results = og.tournament(og.ExpertsGame(2, 5, private_loss), learners, Oscillating(), jobs=1, out="runs")
    private = [
        "class Secretive",
        "hunter2",
        "secret-project",
        "trade secret",
        "** 1.75",
        os.path.dirname(__file__),
    ]
    public = ["mine", "holder", "prior.npy", "Unfit cannot be compiled", "eta=0.125"]
    results.report("quiet.html")
    results.report("full.html", source=True)
    olgame("report", "runs", "--out", "quiet-command.html")
    olgame("report", "runs", "--out", "full-command.html", "--source")
    for name in "quiet", "full", "quiet-command", "full-command":
        text = (tmp_path / f"{name}.html").read_text(encoding="utf-8")
        assert [words for words in private + public if words in text] == private * ("full" in name) + public


def test_the_linear_game_has_no_trade_off():
    text = page.render(og.tournament(og.LinearGame(2, 20), Perceptron(), Separable(), jobs=1))
    assert text.count("<img") == 2
