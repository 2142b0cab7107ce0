"""The README's picture: a tournament and the trade-off between two goals, on axes of our own."""

from matplotlib.figure import Figure

import olgame as og
from olgame.adversaries import WorstCase
from olgame.agents import EWA, RWM, DProd, Minimax

game = og.HedgeGame(n=2, horizon=1000)
learners = [EWA(), RWM(), DProd()]
results = og.tournament(game, learners, [WorstCase(budget=0, name="WorstCase")])

figure = Figure(figsize=(11, 3.4), layout="constrained")
left, right = figure.subplots(ncols=2)
og.plots.regret_over_time(results, left)
og.plots.trade_off(game, right, learners=[*learners, Minimax(), Minimax(limit=1)], budget=0)
figure.savefig("tournament.png", dpi=100)
print("Wrote tournament.png")
