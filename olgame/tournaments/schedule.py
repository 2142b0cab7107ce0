"""Cuts each pairing's repeats into batches, sends them where they run best, and gathers the rows."""

import collections
import functools
import math
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from olgame import native
from olgame.arrays import Indices
from olgame.core import Adversary, Game, is_compiled
from olgame.core.component import Component
from olgame.core.table import Table
from olgame.errors import BadInput, describe
from olgame.progress import Progress
from olgame.tournaments import rows
from olgame.tournaments.batches import Batch, Request, may_be_played_once, play_batch, searches
from olgame.tournaments.pairings import Pairing
from olgame.tournaments.workers import Lost, Workers, pack, play_parcel

if TYPE_CHECKING:
    import polars as pl

# Processes that a pairing may lose in a row before the rest of it is given up: from the start, and later.
MAX_FIRST_LOSSES, MAX_LOSSES = 3, 20
_FIRST_LOOK = 0.05  # seconds for a pairing's first batch, which measures its pace
_SHORT = 3e-4  # seconds: a shorter match is mostly Python, so threads cannot share the work
_WORTH_A_PROCESS = 4.0  # seconds of such matches
_MAX_BATCH = 50_000
_REMOTE_BATCHES = 512  # in flight at once on the user's executor, whose size is unknown


@dataclass(eq=False)
class Job:
    """A pairing, and the repeats of it that have not been sent anywhere."""

    pairing: Pairing
    seed: int
    todo: Indices
    repeats: int = 1  # in all, with those that are stored or sent
    only_if_random: bool = False  # if its first match draws nothing, that is the only one
    is_checked: bool = False  # whether a batch was sent to check that its repeats can be trusted
    known: "pl.DataFrame | None" = None  # rows that need no match
    pace: float | None = None
    set_up: float = 0.0
    out: int = 0  # batches in flight
    losses: int = 0  # in a row
    parcel: bytes | Exception | None = None
    alone: bool = False  # its last batch failed on the user's executor, perhaps through another's fault
    stand_in: Adversary | None = None  # what the first batch's search found

    @property
    def seated(self) -> Pairing:
        return self.pairing._replace(adversary=self.stand_in or self.pairing.adversary)

    @functools.cached_property
    def trusted(self) -> bool:
        """Whether no Python of the user's runs in its rounds, so that it cannot end the process."""
        return all(map(_is_trusted, self.pairing[:3]))

    @functools.cached_property
    def repeats_differ(self) -> bool:
        """Whether more repeats can start before the first has ended, since they cannot prove to be alike."""
        if self.only_if_random and not may_be_played_once(self.pairing):
            return False
        if searches(self.pairing):  # the others are to play what the first one finds
            return False
        return not may_be_played_once(self.pairing) or _draws_at_once(self.pairing)


class Flight(NamedTuple):
    job: Job
    repeats: Indices
    counted: bool  # whether it moves the progress bar itself
    alone: bool


class Schedule:
    def __init__(self, workers: Workers, executor: Any, progress: Progress) -> None:
        self.workers, self.executor, self.progress = workers, executor, progress
        self.flights: dict[Future[Batch], Flight] = {}
        self.began = time.monotonic()
        self.short_work = 0.0

    def run(
        self, jobs: list[Job], keep: Callable[[Job, "pl.DataFrame"], None], tick: Callable[[], None]
    ) -> None:
        """Play them all. `keep` gets the rows as they come, even those finished when Ctrl-C is pressed."""
        self.keep, self.queue = keep, collections.deque(job for job in jobs if len(job.todo))
        if self.workers.limit or (self.executor and not isinstance(self.executor, ThreadPoolExecutor)):
            for job in self.queue:
                if isinstance(error := self._parcel(job), Exception):
                    who = "{1} against {2}".format(*job.pairing.labels)
                    raise BadInput(f"{who} cannot be sent to another process: {describe(error)}")
        try:
            while self.queue or self.flights:
                self._send()
                for future in wait(self.flights, 0.2, FIRST_COMPLETED).done:
                    if self._receive(future):
                        raise KeyboardInterrupt
                self.progress.advance(0)
                tick()
        except KeyboardInterrupt:
            self.workers.close()
            for future in list(self.flights):
                if future.done() and not future.cancelled() and not future.exception():
                    self._receive(future)
            raise
        finally:
            for future in self.flights:
                future.cancel()

    @functools.cached_property
    def _modules(self) -> list[ModuleType]:
        return native.users_modules()

    def _parcel(self, job: Job) -> bytes | Exception:
        if job.parcel is None:
            try:
                job.parcel = pack(job.seated, [] if may_be_played_once(job.pairing) else self._modules)
            except Exception as error:
                job.parcel = error
        return job.parcel

    def _send(self) -> None:
        room = _REMOTE_BATCHES if self.executor else self.workers.jobs + (self.workers.jobs > 1)
        waiting: list[Job] = []
        while self.queue and len(self.flights) < room and not self._one_is_alone():
            job = self.queue.popleft()
            if self._must_wait(job):
                waiting.append(job)
                continue
            count, seconds = self._size(job)
            repeats, job.todo = job.todo[:count], job.todo[count:]
            job.out += 1
            first = not job.is_checked
            request = Request(
                job.seed, repeats.tolist(), seconds, job.repeats * first, job.only_if_random and first
            )
            job.is_checked = True
            future, counted = self._submit(job, request)
            self.flights[future] = Flight(job, repeats, counted, job.alone)
            if len(job.todo):
                self.queue.append(job)
        self.queue.extend(waiting)

    def _one_is_alone(self) -> bool:
        return len(self.flights) == 1 and next(iter(self.flights.values())).alone

    def _must_wait(self, job: Job) -> bool:
        if job.alone:
            return bool(self.flights)
        return job.out > 0 and job.pace is None and (job.losses > 0 or not job.repeats_differ)

    def _size(self, job: Job) -> tuple[int, float]:
        """Batches are short, since a kill loses them, and grow with the run, so that files stay few."""
        if job.losses or job.alone or (job.pace is None and job.out):
            return 1, _FIRST_LOOK
        if job.pace is None:
            return min(256, math.ceil(len(job.todo) / self.workers.jobs)), _FIRST_LOOK
        seconds = max(min(2.0, (time.monotonic() - self.began) / 50), 0.25, 10 * job.set_up)
        share = max(
            len(job.todo) / (2 * self.workers.jobs), 10 * job.set_up / job.pace
        )  # so that workers end together
        return math.ceil(min(seconds / job.pace, share, _MAX_BATCH)), 2 * seconds

    def _submit(self, job: Job, request: Request) -> tuple["Future[Batch]", bool]:
        workers, short = self.workers, job.pace is not None and job.pace < _SHORT
        batch = functools.partial(play_batch, job.seated, request)
        play = functools.partial(batch, self.progress.advance)
        if isinstance(self.executor, ThreadPoolExecutor):
            return self._hand_over(workers.stoppable(play)), True
        if self.executor:
            return self._hand_over(play_parcel, self._parcel(job), request), False
        crowded = (
            workers.jobs > 1 and workers.may_start_processes and short and self.short_work > _WORTH_A_PROCESS
        )
        apart = workers.limit or crowded or not (job.trusted or workers.inline)
        if apart and isinstance(parcel := self._parcel(job), bytes):
            # Without counting, as in a worker; but `advance` is where a thread learns of Ctrl-C.
            quiet = functools.partial(batch, lambda rounds: self.progress.advance(0))
            safe = job.trusted and not workers.limit
            return workers.in_process((parcel, request), quiet if safe else None), False
        if workers.jobs == 1:
            return workers.here(play), True
        return workers.in_thread(play, needs_the_gil=short or not job.trusted), True

    def _hand_over(self, *task: Any) -> "Future[Batch]":
        try:
            return self.executor.submit(*task)
        except Exception as error:  # a pool that a player has broken
            failed: Future[Batch] = Future()
            failed.set_exception(error)
            return failed

    def _receive(self, future: "Future[Batch]") -> bool:
        """Keep a batch's rows, and queue again what it did not play. Returns whether it was interrupted."""
        job, repeats, counted, alone = self.flights.pop(future)
        job.out -= 1
        was_queued = len(job.todo) > 0
        try:
            batch = future.result()
            job.losses, job.alone = 0, False
        except (Exception, CancelledError) as error:
            batch = self._lose(job, repeats, alone, error)
        played = rows.played_frame(batch.rows, batch.curves, once=batch.alike and batch.rows[0][-1] is None)
        left = np.setdiff1d(repeats, played["repeat"].to_numpy(), assume_unique=True)
        job.todo = np.concatenate([left, job.todo]) if len(left) else job.todo
        skipped = 0
        if batch.alike and job.only_if_random:
            skipped, job.todo = len(job.todo), job.todo[:0]
        elif batch.alike:
            played, job.todo = rows.spread(played, np.append(played["repeat"][0], job.todo)), job.todo[:0]
        elif batch.pace and batch.rows:
            if batch.pace < _SHORT <= (job.pace or _SHORT):  # a first batch may be slow, as it loads code
                self.short_work += batch.pace * len(job.todo)
            # The first batch's set-up includes compiling, which is not spent again.
            job.set_up = min(batch.set_up, job.set_up if job.pace else 1.0)
            job.pace = batch.pace
        if batch.stand_in:
            job.stand_in, job.parcel, job.set_up = batch.stand_in, None, 0.0
        if not (len(job.todo) or job.out):  # a stand-in may hold every round's moves
            job.stand_in = job.parcel = None
        if len(job.todo) and not was_queued:
            self.queue.append(job)
        elif was_queued and not len(job.todo):
            self.queue.remove(job)
        self.progress.advance((len(played) + skipped - counted * len(batch.rows)) * job.pairing.game.horizon)
        if len(played):
            self.keep(job, played)
        return batch.interrupted

    def _lose(self, job: Job, repeats: Indices, alone: bool, error: BaseException) -> Batch:
        """What is known of a batch that never came back. Its other matches are played again."""
        job.is_checked = job.pace is not None or job.repeats == 1
        if self.executor and not alone:
            job.alone = True
            return Batch([], {}, 0.0, 0.0)
        job.losses += 1
        lost = error.repeat if isinstance(error, Lost) else None
        reason = str(error) if isinstance(error, Lost) else describe(error)
        failures = [rows.failure(int(repeats[0]) if lost is None else lost, reason)]
        if job.losses >= (MAX_LOSSES if job.pace else MAX_FIRST_LOSSES):
            rest = np.concatenate([repeats[repeats != failures[0][0]], job.todo])
            failures += [
                rows.failure(k, f"not played, after {job.losses} like this: {reason}") for k in rest.tolist()
            ]
            job.todo = job.todo[:0]
        return Batch(failures, {}, 0.0, 0.0)


def _is_trusted(part: Any) -> bool:
    """Wider than `is_built_in`: a user's code counts too, if it is compiled."""
    if isinstance(part, Component) or hasattr(type(part), "as_record"):
        safe = native.is_own(type(part)) or is_compiled(part)
        safe = safe and not (isinstance(part, Game) and part.compared_moves)
        return safe and all(map(_is_trusted, vars(part).values()))
    return not callable(part) or hasattr(part, "py_func")


def _draws_at_once(pairing: Pairing) -> bool:
    try:
        table = Table(*pairing[:3])
        table.start(0, 0)
        table.play(1)
    except Exception:  # the match itself will report it
        return False
    return table.prepares or table.board.anyone_drew()
