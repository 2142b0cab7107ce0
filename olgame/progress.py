"""Shows long work on standard error: a bar in a terminal or notebook, and now and then a line in a log."""

import contextlib
import contextvars
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any, ClassVar, Self

from olgame import native

BAR_AFTER = 1.0  # seconds
LINE_EVERY = 20.0
_drawing = threading.Lock()
_stop: contextvars.ContextVar[threading.Event | None] = contextvars.ContextVar("stop", default=None)


def _interactive() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    """Only the outermost one is shown. Work that ends quickly shows nothing, and does not import Rich."""

    hidden: ClassVar[bool] = False  # set in worker processes
    compiling_is_logged: ClassVar[bool] = False  # set by the command line
    _logged: ClassVar[set[str]] = set()
    _shown: ClassVar["Progress | None"] = None

    def __init__(self, description: str, total: float) -> None:
        self.description, self.total, self.done = description, total, 0.0
        self._due = time.monotonic() + (BAR_AFTER if _interactive() else LINE_EVERY)
        self._bar: Any = None
        self._exit = contextlib.ExitStack()

    def __enter__(self) -> Self:
        if Progress._shown is None and not Progress.hidden:
            Progress._shown = self
            self._exit.callback(setattr, Progress, "_shown", None)
            self._exit.enter_context(native.when_compiling(self._compiling))
        return self

    def __exit__(self, *error: object) -> None:
        self._exit.close()

    @staticmethod
    def stop_when(event: threading.Event) -> None:
        """Pass Ctrl-C on to this thread: once the event is set, its next `advance` raises."""
        _stop.set(event)

    def advance(self, amount: float) -> None:
        self.done += amount
        if (stop := _stop.get()) is not None and stop.is_set():
            raise KeyboardInterrupt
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
                self._bar = self._exit.enter_context(_new_bar())
                self._bar.add_task(description, total=self.total)
            self._bar.update(
                self._bar.task_ids[0], description=description, completed=work.done, total=work.total
            )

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


def _new_bar() -> Any:
    from rich import progress
    from rich.console import Console

    # In a notebook without ipywidgets, Rich warns and shows nothing; a terminal's escapes work there.
    console = Console(stderr=True, force_jupyter=False, force_terminal=True)
    text = progress.TextColumn("{task.description}", markup=False)
    columns = progress.SpinnerColumn(), text, progress.BarColumn(), progress.TaskProgressColumn()
    return progress.Progress(
        *columns, progress.TimeRemainingColumn(), console=console, transient=True, redirect_stdout=False
    )
