import signal
import sys
from typing import NamedTuple

import pytest

from olgame.cli import main
from olgame.progress import Progress

# A suite that is started in the background inherits an ignored Ctrl-C, and so would its subprocesses.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def olgame(capfd, monkeypatch, tmp_path):
    """Runs the command line in this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(Progress, "compiling_is_logged", False)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["olgame", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code, *capfd.readouterr())

    return run
