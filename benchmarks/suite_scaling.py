"""Ten times the rounds, the actions or the matches."""

import subprocess
import sys

from timing import Ratio, cost, race

import olgame as og
from olgame.adversaries import Uniform
from olgame.agents import EWA

PEAK = """
import resource, sys
import olgame as og
from olgame.adversaries import Uniform
from olgame.agents import EWA

og.play(og.HedgeGame(100, int(sys.argv[1])), EWA(), Uniform())
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def work(n=100, horizon=1000, repeats=1):
    return lambda: og.tournament(og.HedgeGame(n, horizon), EWA(), Uniform(), repeats=repeats, jobs=1)


def peak(horizon):
    return int(
        subprocess.run([sys.executable, "-c", PEAK, str(horizon)], capture_output=True, check=True).stdout
    )


def ratios():
    for what, small, large in [
        ("rounds, from 100,000", work(horizon=10**5), work(horizon=10**6)),
        ("actions, from 100", work(100, 10**5), work(1000, 10**5)),
        ("actions, from 1000", work(1000, 10**4), work(10**4, 10**4)),
        ("actions, from 10,000", work(10**4, 1000), work(10**5, 1000)),
        ("matches, from 100", work(repeats=100), work(repeats=1000)),
    ]:
        yield cost(f"Time of ten times the {what}", *race(large, small, tries=3), 11)
    short, long = peak(10**4), peak(10**7)
    detail = f"{long / 1024:.0f} MB against {short / 1024:.0f} MB"
    yield Ratio("Peak memory of 10 million rounds: 10,000 rounds", long / short, at_most=1.01, detail=detail)
