"""Follow the Perturbed Leader."""

import math

import numpy as np

from olgame import HedgeLearner, Summary, Vector, compiled, state
from olgame.numerics import add, decay, least, masked


@compiled
class FTPL(HedgeLearner):
    """Put all the weight on the action with the least total loss - Z / eta, for fresh Z ~ Exp(1).

    Guarantee, in the Hedge game against a nature that ignores the weights: expected regret
    <= H / eta + eta T, where H is 1 + 1/2 + ... + 1/n. The weights give its draw away, so a nature that
    reacts to them can force a regret of (1 - 1/n) T, and there it claims no bound.

    Parameters
    ----------
    eta
        The rate, in (0, inf]. By default sqrt(H / T), for an expected regret of at most 2 sqrt(T H).

    Examples
    --------
    >>> import olgame as og
    >>> live = FTPL(eta=100).start(og.HedgeGame(n=3, horizon=4), seed=0)
    >>> live.update([1, 0, 1])
    >>> live.act().tolist()
    [0.0, 1.0, 0.0]
    """

    bound_kind = "expected"

    eta: float | None = None
    rate: float = state()
    harmonic: float = state()
    leader: int = state()
    totals: Vector = state()
    terms: Vector = state()  # exp(-rate * totals), with the largest scaled to 1
    weights: Vector = state()

    def validate(self) -> None:
        self.require(self.eta is None or self.eta > 0, "eta must be above 0")

    def reset(self) -> None:
        n = self.game.n
        self.harmonic, self.leader = 0.0, 0
        for k in range(1, n + 1):
            self.harmonic += 1 / k
        self.rate = math.sqrt(self.harmonic / self.game.horizon) if self.eta is None else self.eta
        self.totals = np.zeros(n)
        self.terms = np.ones(n)
        self.weights = np.zeros(n)

    def draw(self, terms: Vector) -> int:
        """The least exp(-Z) / term, where exp(-Z) is uniform. It draws only when the lead changes hands."""
        leader, score, patience = 0, 1e308, self.rng.random()
        kept = 1.0  # the chance that the lead has lasted
        for i in range(len(terms)):
            chance = min(score * terms[i], 1.0)
            kept *= 1 - chance
            if kept <= patience:
                leader, score = i, chance * self.rng.random() / terms[i]
                kept, patience = 1.0, self.rng.random()
        return leader

    def act(self) -> Vector:
        self.weights[self.leader] = 0.0
        self.leader = self.draw(self.terms)
        self.weights[self.leader] = 1.0
        return self.weights

    def act_without(self, absent: Vector) -> Vector:
        if absent[self.leader] == 0:
            return self.weights
        terms, weights = masked(np.empty(len(absent)), self.totals, absent, np.inf), np.zeros(len(absent))
        decay(terms, terms, least(terms), self.rate)
        weights[self.draw(terms)] = 1.0
        return weights

    def update(self, losses: Vector) -> None:
        add(self.totals, losses)
        decay(self.terms, self.totals, least(self.totals), self.rate)

    def bound(self, summary: Summary) -> float | None:
        if self.game.n == 1:
            return 0.0
        return self.harmonic / self.rate + self.rate * self.game.horizon if summary.oblivious else None
