"""PPO learners beat the classics at home, and are exploited elsewhere. An argument sets the seed."""

import polars as pl
from ppo import make_ppo

import olgame as og
from olgame.adversaries import Bernoulli, Oscillating, Replay, WorstCase
from olgame.agents import EWA, RWM, DProd

game = og.HedgeGame(n=2, horizon=32)
homes = [
    Oscillating(),
    Bernoulli(means=[0.3, 0.7], name="Coins"),
    Replay([[1, 0]] * 16 + [[0, 1]] * 16, name="Halftime"),
]
classics = [EWA(), RWM(), DProd()]

specialists = []
for home in homes:
    model = make_ppo("olgame/Hedge-v0", game=game, adversary=home).learn(40_000)
    specialists.append(og.Policy.from_sb3(model, name=f"PPO-{home.label}"))

results = og.tournament(game, specialists + classics, [*homes, WorstCase()], repeats=10)
print(results)
assert results.ok

means = results.frame.group_by("learner", "adversary").agg(pl.col("regret").mean())
regret = {(learner, adversary): mean for learner, adversary, mean in means.rows()}
ewa_worst = regret["EWA", "WorstCase"]
print(f"\nWorstCase gets {ewa_worst:.2f} from EWA.")
for specialist, home in zip(specialists, homes, strict=True):
    at_home, away = regret[specialist.label, home.label], regret[specialist.label, "WorstCase"]
    rival = min(regret[classic.label, home.label] for classic in classics)
    print(f"{specialist.label}: {at_home:.2f} at home (best classic {rival:.2f}), {away:.2f} to WorstCase.")
    assert at_home < rival - 0.5
    assert away > 3 * ewa_worst
