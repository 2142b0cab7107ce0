"""The worst case of gradient descent: an attack, against PEPit's semidefinite programme."""

import importlib.util
import sys
import time

import numpy as np
from timing import race, speed_up

import olgame as og

T = 40


def ratios():
    if not importlib.util.find_spec("PEPit"):
        print("suite_pepit is skipped: pip install PEPit", file=sys.stderr)
        return
    from PEPit.examples.online_learning import wc_online_gradient_descent

    def ours():
        found = og.attack(og.ConvexGame(2, T), og.agents.OGD())
        assert found.exact
        return found.regret

    [mine], began = race(ours), time.perf_counter()
    # The same rate, from a start within 1 of the comparator. It is too slow to run twice.
    bound, _ = wc_online_gradient_descent(M=1, D=1, n=T, verbose=-1)
    theirs = time.perf_counter() - began
    np.testing.assert_allclose([ours(), bound], T**0.5, rtol=1e-3)
    yield speed_up(f"OGD's worst case at T = {T}: PEPit", mine, theirs, 50)
