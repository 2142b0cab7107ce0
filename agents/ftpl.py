"""Follow the Perturbed Leader."""

import math

import numpy as np

from olgame import HedgeLearner, Matrix, Vector, compiled, state
from olgame.numerics import (
    add,
    decay,
    leader_chances,
    least,
    masked,
    new_quadrature,
    normalise,
    softmin,
    total,
)


@compiled
class FTPL(HedgeLearner):
    """Play each action with its chance of having the least total loss - Z / eta, for independent Z ~ Exp(1).

    With a = exp(-eta * (total loss - the least)), action i's chance is a_i times the integral over [0, 1] of
    the product of 1 - a_j u, for every j but i. A game with `sample=True` draws the leader, unseen by nature.

    Guarantee: regret <= H / eta + eta T, where H is 1 + 1/2 + ... + 1/n.

    Parameters
    ----------
    eta
        The rate, in (0, inf]. By default sqrt(H / T), for a regret of at most 2 sqrt(T H).

    Examples
    --------
    >>> import olgame as og
    >>> live = FTPL(eta=math.log(2)).start(og.HedgeGame(n=2, horizon=4))
    >>> live.update([1, 0])
    >>> live.act().round(4).tolist()
    [0.25, 0.75]
    """

    weights_ignore = ("shift", "order", "round")

    eta: float | None = None
    rate: float = state()
    harmonic: float = state()
    totals: Vector = state()
    terms: Vector = state()
    weights: Vector = state()
    rule: Matrix = state()

    def validate(self) -> None:
        self.require(self.eta is None or self.eta > 0, "eta must be above 0")

    def reset(self) -> None:
        n = self.game.n
        self.harmonic = 0.0
        for k in range(1, n + 1):
            self.harmonic += 1 / k
        self.rate = math.sqrt(self.harmonic / self.game.horizon) if self.eta is None else self.eta
        self.totals = np.zeros(n)
        self.terms = np.zeros(n)
        self.weights = np.zeros(n)
        self.rule = new_quadrature(n)

    def weights_at(self, totals: Vector, t: int) -> Vector:
        decay(self.terms, totals, least(totals), self.rate)
        return leader_chances(self.terms, self.weights, self.rule)

    def act(self) -> Vector:
        return self.weights_at(self.totals, self.t)

    def act_without(self, absent: Vector) -> Vector:
        if total(masked(self.weights, self.weights, absent, 0.0)) > 1e-200:
            return normalise(self.weights)
        # Those present are so far behind that their integrals are all alike.
        return softmin(masked(self.terms, self.totals, absent, np.inf), self.rate, self.weights)

    def update(self, losses: Vector) -> None:
        add(self.totals, losses)

    def guarantee(self) -> float:
        return 0.0 if self.game.n == 1 else self.harmonic / self.rate + self.rate * self.game.horizon
