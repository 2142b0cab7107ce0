"""PPO takes nature's seat, and finds the worst case of exponential weights. An argument sets the seed."""

from ppo import make_ppo

import olgame as og
from olgame.adversaries import WorstCase
from olgame.agents import EWA

game = og.HedgeGame(n=2, horizon=32)
worst = og.play(game, EWA(), WorstCase()).regret  # no 0/1 losses do better against this learner

# With a choice among the four 0/1 loss vectors, PPO explores far enough to find the late switch.
model = make_ppo("olgame/HedgeNature-v0", game=game, learner=EWA(), discrete=True, gae_lambda=0.9)
model.learn(160_000)

match = og.play(game, EWA(), og.Policy.from_sb3(model), record=True)
for action, losses in enumerate(match.losses.T):
    print(f"Losses of action {action}:", "".join(f"{loss:.0f}" for loss in losses))
print(f"PPO forces regret {match.regret:.3f}: {match.regret / worst:.1%} of the worst case, {worst:.3f}.")

assert match.regret >= 0.95 * worst
