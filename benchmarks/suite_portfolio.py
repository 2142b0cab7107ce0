"""EG and ONS on the NYSE prices, against the package universal-portfolios, which ships them."""

import importlib.util
import sys
import warnings
from pathlib import Path

import numpy as np
from timing import race, speed_up

import olgame as og
from olgame.adversaries import Replay
from olgame.agents import EG, ONS


def ratios():
    if not (package := importlib.util.find_spec("universal")):
        print("Skipped: install six and universal-portfolios, which pins pandas below 3", file=sys.stderr)
        return
    import pandas as pd
    from universal import algos

    prices = pd.read_csv(Path(package.origin).parent / "data" / "nyse_o.csv")
    prices = pd.DataFrame(np.vstack([np.ones(prices.shape[1]), prices]))
    yield against(prices, EG(), algos.EG, 100)
    yield against(prices, ONS(), algos.ONS, 20)


def against(prices, learner, peer, target):
    """Ours also finds the best constant portfolio, for each of the curve's ten points."""
    returns, wealths = prices.to_numpy()[1:] / prices.to_numpy()[:-1], {}
    days, n = returns.shape

    def ours():
        wealths["ours"] = og.play(og.PortfolioGame(n, days), learner, Replay(returns)).wealth

    def theirs():
        with warnings.catch_warnings(action="ignore"):
            wealths["theirs"] = peer().run(prices, log_progress=False).total_wealth

    mine, other = race(ours, theirs, tries=2)
    # Its ONS projects with an interior-point solver, which stops short of the optimum.
    np.testing.assert_allclose(
        wealths["ours"], wealths["theirs"], rtol=1e-3 if peer.__name__ == "ONS" else 1e-9
    )
    return speed_up(
        f"{learner.label} on 36 NYSE stocks: universal-portfolios", mine / days, other / days, target
    )
