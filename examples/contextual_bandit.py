"""A contextual bandit, with regret to the best map from contexts to arms."""

import numpy as np

import olgame as og


@og.compiled
class ContextualBandit(og.Game):
    horizon: int
    contexts: int = 2
    arms: int = 2
    paid: float = og.state()
    table: og.Matrix = og.state()  # each arm's total loss in each context

    turns = (
        og.Turn("nature", "pose", plays=["context", "losses"]),
        og.Turn("learner", "act", sees=["context"], plays="arm"),
        og.Turn("learner", "update", sees=["context", "arm", "paid"]),
    )

    def spaces(self):
        moves = {"context": og.spaces.Choice(self.contexts), "arm": og.spaces.Choice(self.arms)}
        return moves | {"losses": og.spaces.Box(0, 1, self.arms), "paid": og.spaces.Interval(0, 1)}

    def reset(self):
        self.table = np.zeros((self.contexts, self.arms))

    def settle(self, context, losses, arm):
        self.table[context] += losses
        self.paid = losses[arm]
        return self.paid

    def best_loss(self):
        return sum([row.min() for row in self.table])


@og.compiled
class Exp3PerContext(ContextualBandit.Learner):
    eta: float = 0.1
    estimates: og.Matrix = og.state()

    def reset(self):
        self.estimates = np.zeros((self.game.contexts, self.game.arms))

    def chances(self, context):
        weights = np.exp(-self.eta * (self.estimates[context] - self.estimates[context].min()))
        return weights / weights.sum()

    def act(self, context):
        return og.numerics.pick(self.chances(context), self.rng.random())

    def update(self, context, arm, paid):
        self.estimates[context, arm] += paid / self.chances(context)[arm]


if __name__ == "__main__":
    print(og.attack(ContextualBandit(horizon=200), Exp3PerContext()))
