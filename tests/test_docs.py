"""Every snippet, command, example and doctest runs."""

import doctest
import importlib
import pkgutil
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import olgame

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = [m.name for m in pkgutil.walk_packages(olgame.__path__, "olgame.") if m.name != "olgame.__main__"]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def run(arguments, folder):
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, f"{arguments}\n{done.stdout}\n{done.stderr}"
    return done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path):
    """A block that starts with `# name.py` is saved under that name; the rest run in order, as one script.

    A `text` block is output, and must be found in what was printed.
    """
    if any("stable_baselines3" in block for block in blocks(page, "python")):
        pytest.importorskip("stable_baselines3")
    script, printed = [], ""
    for block in blocks(page, "python"):
        if named := re.match(r"# (\w+\.py)\n", block):
            (tmp_path / named[1]).write_text(block)
        else:
            script.append(block)
    if script:
        (tmp_path / "page.py").write_text("\n".join(script))
        printed += run(["page.py"], tmp_path)
    for block in blocks(page, "sh"):
        for line in block.replace("\\\n", " ").splitlines():
            if line.startswith("olgame "):
                printed += run(["-m", *shlex.split(line, comments=True)], tmp_path)
    for block in blocks(page, "text"):
        assert block in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"](docs/{page.name}) |" not in PAGES[0].read_text()] == []


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.name)
def test_example(example, tmp_path):
    if "from river " in example.read_text():
        pytest.importorskip("river")
    printed = run([example], tmp_path)
    assert printed
    assert "FAILED" not in printed


@pytest.mark.parametrize(
    "name", [m for m in MODULES if "    >>> " in Path(importlib.util.find_spec(m).origin).read_text()]
)
def test_doctest(name):
    outcome = doctest.testmod(importlib.import_module(name), verbose=False)
    assert outcome.attempted
    assert not outcome.failed


def test_the_reference_lists_every_player():
    reference = (ROOT / "docs" / "reference.md").read_text()
    names = [*olgame.agents.__all__, *olgame.adversaries.__all__]
    assert [name for name in names if f"`{name}(" not in reference] == []
