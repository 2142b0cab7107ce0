"""Attacks in the Hedge game: keep the learner swinging, then let one action win to the end.

Regret is the sum of what the learner loses by hedging in each round, which is largest when half its weight
is hit, and of its lag behind the best action, which is largest when one action ends far ahead.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from olgame.arrays import Vector
from olgame.native import function, sweep
from olgame.native.lanes import where
from olgame.numerics import argmax, argmin, assign, fill, greatest, least
from olgame.players import HedgeAdversary, compiled, state

_TIE = 1e-12
_FLOOR = 1e-300  # stands for a weight of 0 under a logarithm
JUMPY = 2.0  # above this rate, fractional gaps hurt a learner clearly more than whole ones


@compiled
class HedgePlan(HedgeAdversary):
    """Hits the learner's weight until round `switch`, and from then on every action but the leader.

    It hits half the weight if `balances`, and else the heaviest action. If `opening` is not 0, the first
    round gives action i the loss `i * opening` instead, which breaks all ties.
    """

    opening: float = 0.0
    balances: bool = True
    switch: int = 0
    losses: Vector = state()

    def reset(self) -> None:
        self.losses = np.zeros(self.game.n)

    def respond(self, weights: Vector) -> Vector:
        if self.t >= self.switch:
            return single_out(self.losses, argmin(self.totals), 0.0, 1.0)
        if self.t == 0 and self.opening > 0:
            return stagger(self.losses, 0.0, self.opening)
        if self.balances:
            return _balance(self.losses, weights, argmin(self.totals))
        return single_out(self.losses, argmax(weights), 1.0, 0.0)


def hedge_plans(n: int) -> Iterator[dict[str, Any]]:
    """The settings of `HedgePlan` that are worth a search for the switch."""
    for opening in dict.fromkeys([0.0, 1 / max(64, n), 1 / n]):
        for balances in (True, False):
            yield {"opening": opening, "balances": balances}


@compiled
class BlindHedge(HedgeAdversary):
    """Takes the learner for exponential weights, reads off its rate, and times the switch by it."""

    rate: float = state()
    staggered: bool = state()
    losses: Vector = state()

    def reset(self) -> None:
        self.rate = min(usual_rate(self.game.n, self.game.horizon), JUMPY)
        self.losses = np.zeros(self.game.n)

    def respond(self, weights: Vector) -> Vector:
        leader, last = argmin(self.totals), argmax(self.totals)
        gap = self.totals[last] - self.totals[leader]
        if gap > 1e-9:
            self.rate = math.log(max(weights[leader], _FLOOR) / max(weights[last], _FLOOR)) / gap
        gain = math.tanh(self.rate / 2) / 2
        if time_to_switch(logit(weights[leader]), self.rate, self.game.horizon - self.t, gain):
            return single_out(self.losses, leader, 0.0, 1.0)
        if self.rate > JUMPY and not self.staggered:
            self.staggered = True
            return stagger(self.losses, 0.0, 1 / self.game.n)
        return _balance(self.losses, weights, leader)


@function()
def usual_rate(n: int, horizon: int) -> float:
    return math.sqrt(8 * math.log(n) / horizon)


@function()
def logit(share: float) -> float:
    return math.log(max(share, _FLOOR) / max(1 - share, _FLOOR))


@function()
def time_to_switch(odds: float, rate: float, left: int, gain: float) -> bool:
    """Whether two more rounds at the end of the last run would earn more than one swing's `gain`.

    `odds` is the logit of the leader's weight, which each round of that run raises by `rate`.
    """
    return gain <= 0 or odds + rate * (left - 1.5) <= math.log(max(2 / gain - 1, _FLOOR))


@function()
def single_out(out: Vector, index: int, its: float, others: float) -> Vector:
    fill(out, others)
    out[index] = its
    return out


@function()
def stagger(out: Vector, first: float, step: float) -> Vector:
    for i in range(len(out)):
        out[i] = first + i * step
    return out


@sweep(reduces=["sum", "min", "max"])
def _split(values: Any, pivot: float) -> Any:
    above = values > pivot
    return where(above, values, 0.0), where(above, values, 2.0), where(above, -2.0, values)


@function()
def _balance(losses: Vector, weights: Vector, leader: int) -> Vector:
    """Hit the leader if it has over half the weight; else the others, heaviest first, up to a half."""
    if weights[leader] > 0.5 + _TIE:
        return single_out(losses, leader, 1.0, 0.0)
    others = assign(losses, weights)
    others[leader] = 0.0
    # Bisect for the weight of the lightest action to hit. Each pass is far quicker than a sort's.
    low, high, mass = least(others), greatest(others), 0.0
    while low < high:
        middle = (low + high) / 2
        heavier, next_up, next_down = _split(others, middle if middle < high else low)
        if heavier >= 0.5 - _TIE:
            low = next_up
        else:
            high, mass = next_down, heavier
    ties = math.ceil((0.5 - _TIE - mass) / high) if high > _TIE else 0
    for i in range(len(losses)):
        tied = others[i] == high
        losses[i] = (others[i] > high) | (tied & (ties > 0))
        ties -= tied
    return losses
