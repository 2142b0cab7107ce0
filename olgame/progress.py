"""Shows long work: a bar in a terminal or a notebook, which goes away, or now and then a line in a log."""

import contextlib
import importlib
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import ClassVar, Self

from olgame import interrupts, native

BAR_AFTER = 1.0  # seconds
LINE_EVERY = 20.0
_drawing = threading.Lock()
Bar = Callable[[str, float], None]  # shows a description, and the share of the work that is done


def _in_notebook() -> bool:
    return "ipykernel" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def _interactive() -> bool:
    return _in_notebook() or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    """Only the outermost one is shown. Work that ends quickly shows nothing, and does not import Rich."""

    hidden: ClassVar[bool] = False  # set in worker processes
    compiling_is_logged: ClassVar[bool] = False  # set by the command line
    _logged: ClassVar[set[str]] = set()
    _shown: ClassVar["Progress | None"] = None

    def __init__(self, description: str, total: float) -> None:
        self.description, self.total, self.done = description, total, 0.0
        self._due = time.monotonic() + (BAR_AFTER if _interactive() else LINE_EVERY)
        self._bar: Bar | None = None
        self._exit = contextlib.ExitStack()

    def __enter__(self) -> Self:
        self._exit.enter_context(interrupts.watch)
        if Progress._shown is None and not Progress.hidden:
            Progress._shown = self
            self._exit.callback(setattr, Progress, "_shown", None)
            self._exit.enter_context(native.when_compiling(self._compiling))
        return self

    def __exit__(self, *error: object) -> None:
        self._exit.close()

    def advance(self, amount: float) -> None:
        self.done += amount
        interrupts.answer()
        shown = Progress._shown
        if shown is not None and time.monotonic() > shown._due:
            # Until the outer work has begun to move, as while an adversary prepares, show the inner.
            shown._draw(self if shown.done == 0 and self.description else shown)

    def _draw(self, work: "Progress", description: str | None = None) -> None:
        description = description or work.description
        if not _interactive():
            self._due = time.monotonic() + LINE_EVERY
            print(f"{description}: {work.done / work.total:.0%}", file=sys.stderr, flush=True)
            return
        self._due = time.monotonic() + 0.1
        with _drawing:
            if self._bar is None:
                self._bar = self._exit.enter_context(_notebook_bar() if _in_notebook() else _terminal_bar())
            self._bar(description, work.done / work.total)

    @contextlib.contextmanager
    def _compiling(self, name: str) -> Iterator[None]:
        if _interactive():
            self._draw(self, f"Compiling {name} (first run only)")
        elif Progress.compiling_is_logged and name not in Progress._logged:
            Progress._logged.add(name)
            print(f"Compiling {name} (first run only)", file=sys.stderr, flush=True)
        yield
        if self._bar is not None:
            self._draw(self)


@contextlib.contextmanager
def _terminal_bar() -> Iterator[Bar]:
    from rich import progress
    from rich.console import Console

    text = progress.TextColumn("{task.description}", markup=False)
    columns = progress.SpinnerColumn(), text, progress.BarColumn(), progress.TaskProgressColumn()
    console = Console(stderr=True, force_terminal=True)
    with progress.Progress(
        *columns, progress.TimeRemainingColumn(), console=console, transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("", total=1, visible=False)
        yield lambda words, share: bar.update(task, description=words, completed=share, visible=True)


@contextlib.contextmanager
def _notebook_bar() -> Iterator[Bar]:
    """One output, updated in place and then emptied. Rich's would need ipywidgets."""
    output = importlib.import_module("IPython.display").DisplayHandle()

    def show(words: str, share: float) -> None:
        output.update({"text/plain": f"{'━' * round(20 * share):─<20} {share:4.0%} {words}"}, raw=True)

    output.display({"text/plain": ""}, raw=True)  # an empty one would not be sent
    try:
        yield show
    finally:
        output.update({"text/plain": ""}, raw=True)
