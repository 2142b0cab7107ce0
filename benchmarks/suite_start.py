"""What comes before the first round: starting the command, and compiling a new player."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import cost, race, seconds

# Each script prints how long its first and its second new pair take, compiling included. The first includes
# the compiler's own start, on both sides. olgame's rules and EWA are in the cache, as after any earlier run.
OURS = """
import random, time
import numpy as np
import olgame as og
from olgame.adversaries import Greedy
from olgame.agents import EWA

def seconds(strength):
    @og.compiled
    class New(og.HedgeAdversary):
        def respond(self, weights):
            losses = np.zeros(self.game.n)
            losses[weights.argmax()] = strength  # a new constant, so no cache can help
            return losses

    began = time.perf_counter()
    og.play(og.HedgeGame(10, 100), EWA(), New())
    return time.perf_counter() - began

og.play(og.HedgeGame(10, 100), EWA(), Greedy())
print(seconds(random.random()), seconds(random.random()))
"""
JAX = """
from rival_jax import batched, ewa, greedy
from timing import seconds

def pair(learner, horizon):
    return seconds(batched(learner, greedy, 10, horizon, [0.1] * 64, "threefry2x32"))

print(pair(ewa, 100), pair(ewa, 101))
"""


def python(*arguments, cache=None, **options):
    # An installed package has its bytecode, so a checkout must be allowed to keep its own.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    env |= {"OLGAME_CACHE_DIR": cache} if cache else {}
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=Path(__file__).parent,
        env=env,
        capture_output=True,
        check=True,
        **options,
    )
    return done.stdout.decode()


def cold(*arguments):
    """The seconds that `olgame tournament` takes with an empty cache, on all the cores."""
    cores = set(map(int, os.environ["OLGAME_BENCH_CORES"].split(",")))
    with tempfile.TemporaryDirectory() as cache:
        return seconds(
            lambda: python(
                *("-m", "olgame", "tournament", *arguments),
                cache=cache,
                preexec_fn=lambda: os.sched_setaffinity(0, cores),
            )
        )


def ratios():
    command = "-m", "olgame", "play", "--learner", "EWA", "--adversary", "Greedy", "--horizon", "100"
    play, imports = race(
        lambda: python(*command), lambda: python("-c", "import numba, gymnasium, pettingzoo")
    )
    yield cost(
        "Time of `olgame play`, warm cache: importing Numba, Gymnasium and PettingZoo", play, imports, 3
    )

    yield cost(
        "Time of `olgame tournament --lectures`, empty cache: those imports", cold("--lectures"), imports
    )
    players = [f"--learner={name}" for name in ("EWA", "RWM", "DProd")]
    players += [f"--adversary={name}" for name in ("Oscillating", "Greedy", "WorstCase")]
    work = "Time of EWA, RWM and D-Prod against Oscillating, Greedy and WorstCase, empty cache: those imports"
    yield cost(work, cold(*players), imports, 21)

    tries = [[list(map(float, python("-c", script).split())) for script in (OURS, JAX)] for _ in range(4)]
    for k, which in enumerate(["a process's first new player", "each further player"]):
        ours, theirs = (min(times[side][k] for times in tries) for side in (0, 1))
        yield cost(f"Time to compile {which}: one pair in JAX", ours, theirs, 1)
