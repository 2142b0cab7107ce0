"""Hedge with delayed feedback. The learner's turns are the Hedge game's, so every Hedge learner plays it."""

import numpy as np

import olgame as og


@og.compiled
class DelayedHedge(og.Game):
    n: int
    horizon: int
    delay: int = 9  # the losses of round t reach the learner at the end of round t + delay
    totals: og.Vector = og.state()
    queue: og.Matrix = og.state()
    late: og.Vector = og.state()  # zeros, until the first losses arrive

    turns = (
        og.Turn("learner", "act", plays="weights"),
        og.Turn("nature", "respond", sees=["weights"], plays="losses"),
        og.Turn("learner", "update", sees=["late"]),
    )

    def spaces(self):
        losses = og.spaces.Box(0, 1, self.n)
        return {"weights": og.spaces.Simplex(self.n), "losses": losses, "late": losses}

    def reset(self):
        self.totals = np.zeros(self.n)
        self.queue = np.zeros((self.delay + 1, self.n))

    def settle(self, weights, losses):
        self.totals += losses
        self.queue[self.t % (self.delay + 1)] = losses
        self.late = self.queue[(self.t + 1) % (self.delay + 1)].copy()
        return weights @ losses

    def best_loss(self):
        return self.totals.min()


@og.compiled
class Patient(DelayedHedge.Learner):
    totals: og.Vector = og.state()

    def reset(self):
        self.totals = np.zeros(self.game.n)

    def act(self):  # exponential weights, at the slower rate that the delay calls for
        rate = np.sqrt(8 * np.log(self.game.n) / ((2 * self.game.delay + 1) * self.game.horizon))
        weights = np.exp(-rate * (self.totals - self.totals.min()))
        return weights / weights.sum()

    def update(self, late):
        self.totals += late


if __name__ == "__main__":
    print(og.tournament(DelayedHedge(n=2, horizon=1000), ["EWA", Patient()], ["Oscillating", "WorstCase"]))
