"""PPO learns to follow the best expert, and to separate points. An argument sets the seed."""

from ppo import make_ppo

import olgame as og
from olgame.adversaries import Separable
from olgame.agents import EWA, Perceptron


@og.compiled
class HiddenOracle(og.ExpertsAdversary):
    """All advice looks alike, but one expert, drawn for each match, is always right."""

    oracle: int = og.state()

    def reset(self):
        self.oracle = int(self.rng.random() * self.game.n)

    def advise(self):
        return self.rng.random(self.game.n)

    def respond(self, advice, prediction):
        return advice[self.oracle]


def mean_regret(game, learner, adversary):
    return og.tournament(game, [learner], [adversary], repeats=50).frame["regret"].mean()


for env_id, game, adversary, classic in [
    ("olgame/Experts-v0", og.ExpertsGame(n=3, horizon=32), HiddenOracle(), EWA()),
    ("olgame/Linear-v0", og.LinearGame(dim=3, horizon=32), Separable(margin=0.1), Perceptron()),
]:
    model = make_ppo(env_id, game=game, adversary=adversary)
    untrained = mean_regret(game, og.Policy.from_sb3(model), adversary)
    model.learn(100_000)
    trained = mean_regret(game, og.Policy.from_sb3(model), adversary)

    print(f"{env_id}: mean regret {untrained:.2f} untrained, {trained:.2f} trained", end="")
    print(f" ({classic.label} has {mean_regret(game, classic, adversary):.2f}).")
    assert trained < untrained / 2
