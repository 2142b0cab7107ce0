"""A player written in a real notebook."""

import subprocess
import sys

import nbformat

PLAYER = """
@og.compiled
class Mine(og.HedgeAdversary):
    def respond(self, weights):
        {}

og.play(og.HedgeGame(2, 10), og.agents.EWA(), Mine()).loss
"""
CELLS = [
    "import numpy as np\nimport olgame as og\nog.progress.BAR_AFTER = -1",
    PLAYER.format("return np.ones(2)"),
    PLAYER.format("self.seen = 1; return np.ones(2)"),
    PLAYER.format("return np.full(2, 7.0)"),
    'print("before")\nog.tournament(og.HedgeGame(2, 10), ["EWA"], ["Uniform"], repeats=50, jobs=2).ok',
]
EXECUTE = """
import nbclient, nbformat
book = nbformat.read("book.ipynb", 4)
nbclient.NotebookClient(book, allow_errors=True, timeout=300).execute()
nbformat.write(book, "book.ipynb")
"""


def test_progress_leaves_nothing_behind_and_errors_are_short(tmp_path):
    cells = [nbformat.v4.new_code_cell(cell) for cell in CELLS]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "book.ipynb")
    subprocess.run([sys.executable, "-c", EXECUTE], cwd=tmp_path, check=True)
    outputs = [cell.outputs for cell in nbformat.read(tmp_path / "book.ipynb", 4).cells[1:]]
    for cell in outputs:
        bars = [output.data for output in cell if output.output_type == "display_data"]
        assert bars == [{"text/plain": ""}]
    [played], [refused], [illegal], [printed, ok] = (
        [output for output in cell if output.output_type != "display_data"] for cell in outputs
    )
    assert played.data["text/plain"] == "10.0"
    assert (printed.text, ok.data["text/plain"]) == ("before\n", "True")
    assert (refused.ename, illegal.ename) == ("CompileError", "IllegalMove")
    assert "self.seen = 1" in refused.evalue
    assert all(len("\n".join(error.traceback).splitlines()) < 12 for error in (refused, illegal))
