"""Where batches are played: in this thread, in others, in processes of our own, or on the user's executor."""

import contextlib
import contextvars
import functools
import io
import marshal
import math
import os
import pickle
import signal
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from multiprocessing import current_process
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from olgame import interrupts, native
from olgame.errors import BadInput
from olgame.progress import Progress
from olgame.tournaments.batches import Batch, Request, play_batch
from olgame.tournaments.pairings import Pairing

_POLL = 0.02  # seconds
_PATIENCE = 0.7  # seconds for the threads to stop in


class Lost(Exception):
    """A process was lost in the match `repeat`, or before any, with the batch that it was playing."""

    def __init__(self, repeat: int | None, reason: str) -> None:
        super().__init__(reason)
        self.repeat = repeat


def pack(pairing: Pairing, modules: list[ModuleType]) -> bytes:
    """The user's `modules` go as they are now: a worker might import them otherwise, or not at all."""
    import cloudpickle

    registered = cloudpickle.list_registry_pickle_by_value()
    with contextlib.suppress(Exception), contextlib.ExitStack() as undo:
        for module in modules:
            if module.__name__ not in registered:
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
        return _dumps(pairing)
    return _dumps(pairing)  # one holds a lock, say, so the worker must import it


def _dumps(value: Any) -> bytes:
    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, item: Any) -> Any:
            if isinstance(item, CodeType):  # cloudpickle drops its file's name, which errors must give
                return marshal.loads, (marshal.dumps(item),)
            return super().reducer_override(item)

    file = io.BytesIO()
    Pickler(file).dump(value)
    return file.getvalue()


def play_parcel(parcel: bytes, request: Request, pulse: str | None = None) -> Batch:
    """Play a pickled pairing in another process, and keep the file `pulse` saying which match is on."""
    if pulse is None:
        return play_batch(pickle.loads(parcel), request, _ignore)
    beat = np.memmap(pulse, np.float64, "r+").view(np.ndarray)

    def watch(repeat: int | None) -> None:
        beat[1] = math.inf if repeat is None else time.monotonic()
        beat[0] = math.nan if repeat is None else repeat
        if repeat is None and sys.stdout:
            sys.stdout.flush()  # what the players printed, since workers are ended abruptly

    @contextlib.contextmanager
    def off_the_clock(name: str) -> Iterator[None]:
        since, paused, beat[1] = beat[1], time.monotonic(), math.inf
        try:
            yield
        finally:
            beat[1] = since + time.monotonic() - paused

    with native.when_compiling(off_the_clock):
        return play_batch(pickle.loads(parcel), request, _ignore, watch)


def _ignore(rounds: int) -> None:
    pass


def _become_worker(lifeline: Connection, timed: bool) -> None:
    def follow_parent() -> None:
        """A parent that is killed cannot stop its workers, but the system closes its end of the pipe."""
        with contextlib.suppress(OSError):
            lifeline.poll(None)
        os._exit(1)

    Progress.hidden = True
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    threading.Thread(target=follow_parent, daemon=True).start()
    if timed:  # or the first match that compiles would be charged for it
        native.warm_up()


class _Process:
    """One worker in a pool of its own, so that its death, or ending it, touches no other match."""

    def __init__(self, folder: str) -> None:
        self.pulse = str(Path(folder) / f"{id(self)}")
        self.beat = np.memmap(self.pulse, np.float64, "w+", shape=2)
        self.pool: Any = None
        self.lifeline = Pipe(duplex=False)

    def play(self, task: tuple[Any, ...], limit: float | None, stopping: threading.Event) -> Batch:
        from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

        duties = self.lifeline[0], limit is not None
        self.pool = self.pool or ProcessPoolExecutor(1, initializer=_become_worker, initargs=duties)
        self.beat[:] = math.nan, math.inf
        future = self.pool.submit(play_parcel, *task, self.pulse)
        while not wait([future], _POLL).done:
            repeat, since = self.beat
            if stopping.is_set():
                self.end()
                return Batch([], {}, 0.0, 0.0, interrupted=True)
            if limit is not None and time.monotonic() - since > limit and repeat == self.beat[0]:
                self.end()
                raise Lost(int(repeat), f"the match passed the time limit of {limit:g} s")
        try:
            return future.result()
        except BrokenProcessPool:
            self.end()
            lost = None if math.isnan(self.beat[0]) else int(self.beat[0])
            raise Lost(lost, "the match killed its process, or something else did") from None

    def end(self) -> None:
        pool, self.pool = self.pool, None
        if pool is not None:
            pool.shutdown(kill_workers=True)


class Workers:
    """`jobs` threads. Each plays a batch itself, or waits while a process of its own does."""

    def __init__(self, jobs: int, limit: float | None, inline: bool) -> None:
        self.jobs, self.limit = jobs, limit
        self.may_start_processes = not current_process().daemon  # as a worker of `multiprocessing.Pool` is
        if limit and not self.may_start_processes:
            raise BadInput(
                "a timeout needs worker processes, which a worker of multiprocessing.Pool cannot start"
            )
        self.inline = inline or not self.may_start_processes  # whether even plain Python runs in this process
        self.stopping = threading.Event()
        self._threads = ThreadPoolExecutor(jobs)
        self._processes: list[_Process] = []
        self._idle: list[_Process] = []
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._python = threading.Lock()
        self._running: weakref.WeakSet[Future[Batch]] = weakref.WeakSet()

    def here(self, play: Callable[[], Batch]) -> "Future[Batch]":
        future: Future[Batch] = Future()
        future.set_result(play())
        return future

    def stoppable(self, play: Callable[[], Batch], needs_the_gil: bool = False) -> Callable[[], Batch]:
        """`play`, for another thread, where it ends early once the workers are closed."""

        def work() -> Batch:
            interrupts.stop_when(self.stopping)
            # Two threads that both want the interpreter are slower than one.
            with self._python if needs_the_gil else contextlib.nullcontext():
                return play()

        return functools.partial(contextvars.copy_context().run, work)

    def in_thread(self, play: Callable[[], Batch], needs_the_gil: bool) -> "Future[Batch]":
        self._running.add(future := self._threads.submit(self.stoppable(play, needs_the_gil)))
        return future

    def in_process(self, task: tuple[Any, ...], play: Callable[[], Batch] | None = None) -> "Future[Batch]":
        """Given `play`, this process does the batch if it is free, which spares starting one worker."""
        self._folder = self._folder or tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        folder = self._folder.name

        def work() -> Batch:
            if play and self._python.acquire(blocking=False):
                try:
                    return play()
                finally:
                    self._python.release()
            try:
                process = self._idle.pop()
            except IndexError:
                self._processes.append(process := _Process(folder))
            try:
                return process.play(task, self.limit, self.stopping)
            finally:
                self._idle.append(process)

        return self.in_thread(work, needs_the_gil=False)

    def close(self) -> None:
        self.stopping.set()
        self._threads.shutdown(wait=False, cancel_futures=True)
        # A thread in a method that does not return cannot be stopped, and must not hold up Ctrl-C.
        wait([future for future in self._running if not future.cancelled()], _PATIENCE)
        self._running.clear()
        for process in self._processes:
            process.end()
        if self._folder:
            self._folder.cleanup()
