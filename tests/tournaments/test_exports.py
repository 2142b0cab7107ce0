import csv
import io
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt

import olgame as og
from olgame.adversaries import Greedy, Uniform
from olgame.agents import EWA

NAMES = [
    *(r"a|b\|c\\", "<script>alert(1)</script>", "$x$ 5% & #1_{a}^~", "two\nlines", "[x](y) *z* `w` &amp;"),
    *("=1+1", "+1", "-1", "@SUM(A1)", "*", r"\input{x}", '"q", --', "η é 中 ð"),
]
SHOWN = [name.replace("\n", r"\n") for name in NAMES]
TABLES = ["regret", "ranking", "growth"]


class Boastful(og.HedgeLearner):
    def act(self):
        return np.eye(2)[0]

    def update(self, losses):
        pass

    def guarantee(self):
        return -100.0


class Failing(Boastful):
    def act(self):
        raise RuntimeError("out of <b>ideas</b> $\n\n100%")


@pytest.fixture(scope="module")
def results():
    learners = [*(EWA(name=name) for name in NAMES), Boastful(), Failing()]
    games = og.sweep(og.HedgeGame, n=2, horizon=[10, 40])
    return og.tournament(games, learners, [Uniform(name=NAMES[0]), Greedy()], repeats=3, jobs=1)


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("kind", ["text", "markdown", "latex", "html", "csv"])
def test_every_export_names_failures_and_broken_bounds(results, kind, table):
    text = getattr(results, f"to_{kind}")(table=table)
    assert "BOUND BROKEN: Boastful against Greedy" in text
    assert "FAILED: Failing against Greedy" in text


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("kind", ["markdown", "html"])
def test_names_stay_text_in_a_page(results, kind, table):
    page = getattr(results, f"to_{kind}")(table=table)
    page = MarkdownIt().enable("table").render(page) if kind == "markdown" else page.replace("<br>", "<br/>")
    tree = ElementTree.fromstring(f"<div>{page}</div>")
    assert {"".join(cell.itertext()) for cell in tree.iter("td")} >= set(SHOWN)
    assert not {node.tag for node in tree.iter()} & {"script", "b", "a", "em", "code", "li"}
    assert any("".join(node.itertext()).startswith("FAILED") for node in tree.iter("strong"))


def test_a_notebook_shows_the_regret_table(results):
    assert results._repr_html_() == results.to_html().strip()


def test_csv_keeps_names_as_text_and_numbers_as_numbers(results):
    rows = list(csv.DictReader(io.StringIO(results.to_csv())))
    assert {row["learner"] for row in rows} >= {"'" * (name[0] in "=+-@") + name for name in NAMES}
    assert [float(row["regret"]) if row["regret"] else None for row in rows] == list(results.pairs["regret"])
    assert ",-100.0," in results.to_csv()


def test_latex_escapes_names(results):
    text = results.to_latex()
    for row in (
        r"\$x\$ 5\% \& \#1\_\{a\}\textasciicircum{}\textasciitilde{} &",
        r"\textbackslash{}input\{x\} &",
        r"{[}x{]}(y)",
        r"{*} &",
        r"$\eta$ é {[}U+4E2D{]}",
    ):
        assert f"\n{row}" in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(results, tmp_path):
    body = "".join(results.to_latex(table=table) for table in TABLES)
    page = r"\documentclass{article}\usepackage{booktabs}\begin{document}" + body + r"\end{document}"
    (tmp_path / "paper.tex").write_text(page, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout[-1000:]


def test_an_export_goes_to_a_path(results, tmp_path):
    assert results.to_markdown(tmp_path / "new" / "table.md") is None
    assert (tmp_path / "new" / "table.md").read_text(encoding="utf-8") == results.to_markdown()
    with pytest.raises(og.BadInput, match="cannot write"):
        results.to_csv(tmp_path)
    with pytest.raises(og.BadInput, match="pass table='ranking'"):
        results.to_latex("ranking")
    with pytest.raises(og.BadInput, match="table must be"):
        results.to_csv(table="rank")
