"""A tournament script: several learners, several adversaries, thirty paired repeats."""

import polars as pl

import olgame as og
from olgame.adversaries import Bernoulli, Greedy, Oscillating, Switching, WorstCase
from olgame.agents import EWA, FTL, OGD, DProd

game = og.HedgeGame(n=4, horizon=2000)
learners = [EWA(), EWA(eta=1.0), OGD(), DProd(), FTL()]
adversaries = [
    Oscillating(),
    Greedy(),
    Bernoulli(means=[0.4, 0.5, 0.5, 0.5], name="Gap"),
    Switching(),
    WorstCase(),
]

results = og.tournament(game, learners, adversaries, repeats=30)
print(results)

# Every match is a row of a Polars frame, and `play` reproduces any of them.
row = (
    results.frame.filter(pl.col("learner") == "EWA", pl.col("adversary") == "Switching")
    .sort("regret")
    .row(-1, named=True)
)
print("\nEWA's worst repeat against Switching:", og.play(game, EWA(), Switching(), repeat=row["repeat"]))
