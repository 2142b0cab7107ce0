"""Runs a tournament, and loads a stored one."""

import itertools
import numbers
import os
import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from olgame.errors import BadInput
from olgame.games.base import whole_number
from olgame.players.table import checked_seed
from olgame.progress import Progress
from olgame.text import printable
from olgame.tournaments import provenance, rows
from olgame.tournaments.pairings import Pairing, pair_up
from olgame.tournaments.results import Results
from olgame.tournaments.schedule import Job, Schedule
from olgame.tournaments.store import IDS, SIDES, Key, Store, merged
from olgame.tournaments.workers import Workers

if TYPE_CHECKING:
    import polars as pl

MAX_MATCHES = 10**8
MAX_JOBS = 1024


def tournament(
    game: Any,
    learners: Any,
    adversaries: Any,
    *,
    repeats: int = 1,
    seed: int = 0,
    jobs: int | None = None,
    out: str | os.PathLike[str] | None = None,
    executor: Any = None,
    timeout: float | None = None,
) -> Results:
    """Play every learner against every adversary, in one game or a list of them.

    Every pairing meets the same draws in the same repeat, wherever it runs, and `play` reproduces any row.
    A player that fails costs only its own matches, which keep the error in place of a regret.

    Parameters
    ----------
    learners, adversaries
        Players or their names. Lists may nest, as those of `sweep` do.
    jobs
        How many matches run at once: by default one for each core. With 1, they run in this process.
    out
        A folder that stores matches as they finish. Those that it already holds are not played again.
    executor
        Any `concurrent.futures.Executor`, or a Dask client, to play on instead.
    timeout
        The seconds that one match may take, compiling aside.
    """
    pairings = pair_up(game, learners, adversaries)
    return play_pairings(pairings, repeats, seed, jobs, out, executor, timeout)


def play_pairings(
    pairings: list[Pairing], repeats: int, seed: int, jobs: Any, out: Any, executor: Any, timeout: Any
) -> Results:
    """A tournament in which each game may have a roster of its own."""
    import polars as pl

    seed = checked_seed("seed", seed)
    repeats = whole_number("repeats", repeats, 1, MAX_MATCHES // len(pairings))
    workers = Workers(_checked_jobs(jobs), _checked_timeout(timeout, executor), inline=jobs == 1)
    executor = _checked(executor)
    if not isinstance(out, str | os.PathLike | None) or out == "":
        raise BadInput(f"out must be a folder's path, not {out!r}")
    work = [Job(pairing, np.arange(repeats)) for pairing in pairings]
    frames: dict[Job, list[pl.DataFrame]] = {job: [] for job in work}
    places = {job: place for place, job in enumerate(work)}
    store = None if out is None else Store(out)
    ids, notes = _resume(store, frames, seed) if store else ({}, {})

    def keep(job: Job, played: pl.DataFrame) -> None:
        matches = rows.labelled(rows.completed(played, job.pairing), job.pairing.labels, seed)
        frames[job].append(matches)
        if store:
            # With the place, `load` keeps the roster's order.
            known = dict(zip(IDS, ids[job], strict=True), place=places[job])
            stored = matches.hstack(rows.constants(known, len(matches)))
            store.add(stored, provenance.describe(job.pairing, ids[job]))

    for job in work:
        if job.known is not None:
            keep(job, job.known)
    rounds = sum(len(job.todo) * job.pairing.game.horizon for job in work)
    with Progress("Playing the tournament", max(rounds, 1)) as progress:
        try:
            Schedule(seed, workers, executor, progress).run(
                work, keep, store.write if store else lambda: None
            )
        finally:
            workers.close()
            if store:
                store.write(now=True)
    frame = pl.concat([part for parts in frames.values() for part in _in_order(parts)], how="diagonal")
    return Results(frame, merged(notes, *(provenance.describe(pairing) for pairing in pairings)))


def _in_order(parts: "list[pl.DataFrame]") -> "list[pl.DataFrame]":
    """Cut into stretches of consecutive repeats, which can be put in order without a copy."""
    stretches = {}
    for part in parts:
        repeats = part["repeat"].to_numpy()
        starts = np.flatnonzero(np.diff(repeats, prepend=-2) != 1).tolist()
        for start, stop in itertools.pairwise([*starts, len(part)]):
            stretches[repeats[start]] = part.slice(start, stop - start)
    return [stretches[first] for first in sorted(stretches)]


def _checked_jobs(jobs: Any) -> int:
    if jobs not in (None, -1):
        return whole_number("jobs", jobs, 1, MAX_JOBS)
    import joblib

    return int(joblib.cpu_count())


def _checked_timeout(timeout: Any, executor: Any) -> float | None:
    if timeout is not None and not (isinstance(timeout, numbers.Real) and float(timeout) > 0):
        raise BadInput(f"timeout must be a number of seconds above 0, not {timeout!r}")
    if timeout is not None and executor is not None:
        raise BadInput(
            "a timeout needs olgame's own processes, since an executor's cannot be stopped; drop one"
        )
    return None if timeout is None else float(timeout)


def _checked(executor: Any) -> Any:
    if hasattr(executor, "get_executor"):  # a Dask client
        return executor.get_executor(pure=False)
    if executor is not None and not hasattr(executor, "submit"):
        raise BadInput(f"executor must be a concurrent.futures.Executor or a Dask client, not {executor!r}")
    return executor


def _resume(store: Store, frames: dict[Job, list[Any]], seed: int) -> tuple[dict[Job, Any], dict[str, Any]]:
    """Move stored matches from each job's `todo` to its frames. Returns the jobs' ids, and the machines."""
    store.open()
    parts = {id(part): part for job in frames for part in job.pairing[:3]}
    known = {key: provenance.identify(part) for key, part in parts.items()}
    ids = {job: tuple(known[id(part)] for part in job.pairing[:3]) for job in frames}
    stored, notes = store.read()
    _report_changes(list(stored), [Key(ids[job], job.pairing.labels, seed) for job in frames], store)
    for job, kept in frames.items():
        if (matches := stored.get(Key(ids[job], job.pairing.labels, seed))) is not None:
            matches = matches.filter(matches["error"].is_null()) if matches["error"].count() else matches
            wanted = matches.head(int(np.searchsorted(matches["repeat"].to_numpy(), len(job.todo))))
            kept.append(rows.labelled(wanted, job.pairing.labels, seed))
            job.todo = np.setdiff1d(job.todo, kept[0]["repeat"].to_numpy(), assume_unique=True)
            if len(job.todo) and matches["played_once"].any():  # more repeats of it need no match
                played = matches.head(1).drop("n", "horizon", "risk", "place")
                job.known, job.todo = rows.spread(played, job.todo), job.todo[:0]
    return ids, {"machines": notes.get("machines", {})}


def _report_changes(stored: list[Key], current: list[Key], store: Store) -> None:
    for side in range(len(SIDES)):
        versions = {(key.labels[side], key.ids[side]) for key in stored}
        new = {(key.labels[side], key.ids[side]) for key in current} - versions
        for label in sorted({label for label, _ in new} & {label for label, _ in versions}):
            notice = (
                f"{label} has changed since it was stored in {store.folder}: playing it anew, beside the old"
            )
            print(printable(notice), file=sys.stderr)


def load(folder: str | os.PathLike[str]) -> Results:
    """Every match that tournaments have stored in a folder.

    Where a game or player changed between runs, the last version stored keeps the label, and earlier ones
    get their id added to it.
    """
    import polars as pl

    stored, notes = Store(folder).read()
    if not stored:
        raise BadInput(f"{folder} holds no stored matches; write some with tournament(..., out=) or --out")
    last = {(side, key.labels[side]): key.ids[side] for key in stored for side in range(len(SIDES))}
    labels: dict[Key, list[str]] = {}
    places: dict[tuple[int, str], int] = {}  # of each game and player in its roster
    for key, matches in stored.items():
        labels[key] = [
            label if last[side, label] == version else f"{label} @{version[:6]}"
            for side, (label, version) in enumerate(zip(key.labels, key.ids, strict=True))
        ]
        for part in enumerate(labels[key]):
            places[part] = min(places.get(part, sys.maxsize), matches["place"][0])
    order = sorted(
        stored, key=lambda key: ([(places[part], part) for part in enumerate(labels[key])], key.seed)
    )
    frames = [rows.labelled(stored[key], labels[key], key.seed) for key in order]
    return Results(pl.concat(frames, how="diagonal"), notes)
