"""The adversary that studies its opponent."""

import math
from typing import Any

from olgame import Adversary, attacks
from olgame.core import Measure
from olgame.core.limits import MAX_MARGIN
from olgame.core.roles import Universal


class WorstCase(Universal, Adversary):
    """Attacks the learner before the match, as `olgame.attack` does, and plays the worst sequence found.

    It needs nothing but replays, so it works on any learner, in any game. One that draws is replayed on
    seeds that no match has.

    In the bandit game it ignores the weights, so that the learner's theorem applies.

    In the linear game its points lie in the unit ball, with more than `margin` to a separator that it
    declares. Perceptron makes all the mistakes that it can: ceil(1 / margin^2) - 1 in three dimensions or
    more, ceil(1 / (2 margin^2)) in two, and 1 in one.

    Where it cannot see the learner, as in an environment, it goes by the moves alone. It takes the learner
    for exponential weights, infers the rate from each round's weights or prediction, and switches when that
    rate says so. In the linear game it draws a separator, and plays the points that would be worst for
    Perceptron at the w that it is shown. In the bandit game it makes one action best by a faint gap. In
    a game of your own it then plays at random.

    Parameters
    ----------
    margin
        For the linear game, in (0, 0.999999].
    budget
        The effort of the attack, as a multiple of the default. With 0 it keeps to the game's own plans.
    measure, limits, adaptive
        As in `olgame.attack`. A measure or a limit needs a learner that it can see.

    Examples
    --------
    >>> import olgame as og
    >>> from olgame.agents import RWM, Perceptron
    >>> round(og.play(og.HedgeGame(n=2, horizon=1000), RWM(), WorstCase()).regret, 3)
    38.926
    >>> og.play(og.LinearGame(dim=3, horizon=1000), Perceptron(), WorstCase(margin=0.1)).mistakes
    99
    """

    margin: float = 0.1
    budget: float = 1.0
    measure: Any = None
    limits: Any = None
    adaptive: bool | None = None

    def validate(self) -> None:
        self.require(0 < self.margin <= MAX_MARGIN, f"margin must be above 0, and at most {MAX_MARGIN}")
        attacks.checked_budget(self.budget)
        goal = attacks.checked_goal(self.measure, self.limits)
        limits: dict[Measure, float] = {}
        for measure, most in goal.limits:
            limits[measure] = min(int(most) if most.is_integer() else most, limits.get(measure, math.inf))
        # Names are read now, so that the code behind them is fingerprinted, and sent to workers.
        vars(self).update(measure=None if self.measure is None else goal.measure, limits=limits or None)

    def prepare(self, learner: Any) -> Adversary:
        goal = attacks.checked_goal(self.measure, self.limits)
        return attacks.worst_adversary(self.game, learner, self.margin, self.budget, goal, self.adaptive)
