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
print()
print(results.to_text(table="ranking"))

# Both learners met the same draws, so their differences are paired.
print(results.compare("EWA", "OGD").select("adversary", "difference", "low", "high", "better"))

# Over a sweep of horizons: a tuned rate grows like sqrt(T), and a fixed one like T.
games = og.sweep(og.HedgeGame, n=4, horizon=[100, 400, 1600])
swept = og.tournament(games, [EWA(), EWA(eta=1.0)], [Greedy(), Switching()], repeats=30)
print(swept.to_markdown(table="growth"))

# Every match is a row of a Polars frame, and `play` reproduces any of them.
row = (
    results.frame.filter(pl.col("learner") == "EWA", pl.col("adversary") == "Switching")
    .sort("regret")
    .row(-1, named=True)
)
print("\nEWA's worst repeat against Switching:", og.play(game, EWA(), Switching(), repeat=row["repeat"]))
