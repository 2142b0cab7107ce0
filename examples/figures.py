"""The README's picture: two plots of one tournament, on axes of our own."""

from matplotlib.figure import Figure

import olgame as og
from olgame.adversaries import Oscillating, Uniform, WorstCase
from olgame.agents import EWA, RWM, DProd

game = og.HedgeGame(n=2, horizon=1000)
results = og.tournament(game, [EWA(), RWM(), DProd()], [Oscillating(), Uniform(), WorstCase()], repeats=30)

figure = Figure(figsize=(11, 3.4), layout="constrained")
left, right = figure.subplots(ncols=2)
og.plots.regret_over_time(results, left, adversary="WorstCase")
og.plots.trade_off(results, right)
figure.savefig("tournament.png", dpi=100)
print("Wrote tournament.png")
