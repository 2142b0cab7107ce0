"""What the benchmarks share: a stopwatch, and the ratios that they report."""

import statistics
import time
from typing import NamedTuple


class Ratio(NamedTuple):
    work: str
    value: float
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""

    @property
    def met(self):
        return self.value >= (self.at_least or 0) and self.value <= (self.at_most or float("inf"))


def race(*runs, tries=5):
    """The best time of each run. They take turns, so that a slow spell of the machine hits all alike."""
    for run in runs:
        run()  # compiling is left out
    times = [[seconds(run) for run in runs] for _ in range(tries)]
    return [min(column) for column in zip(*times, strict=True)]


def seconds(run):
    began = time.perf_counter()
    run()
    return time.perf_counter() - began


def speed_up(work, ours, theirs, at_least=None):
    """`ours` and `theirs` are seconds for one unit of work."""
    return Ratio(work, theirs / ours, at_least, detail=f"{duration(ours)} against {duration(theirs)}")


def cost(work, ours, theirs, at_most=None):
    return Ratio(work, ours / theirs, at_most=at_most, detail=f"{duration(ours)} against {duration(theirs)}")


def mean_of(work, ratios, at_least):
    return Ratio(work, statistics.geometric_mean(ratio.value for ratio in ratios), at_least)


def duration(time):
    unit, size = next(((u, s) for u, s in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)) if time >= s), ("ns", 1e-9))
    return f"{time / size:.3g} {unit}"
