"""The doubling trick."""

from typing import Any

import numpy as np

from olgame import (
    BanditLearner,
    ExpertsLearner,
    HedgeLearner,
    Learner,
    LinearLearner,
    Player,
    Vector,
    compiled,
    state,
)
from olgame.agents.ewa import EWA


class _Epochs(Learner):
    """The restarts and the theorem, which are the same for every role."""

    learner: Learner = EWA()
    length: int = state(1)

    def reset(self) -> None:
        self.held().restart(1)

    def held(self) -> Any:
        return self.learner

    def end_round(self) -> None:
        if self.t + 1 == 2 * self.length - 1 and self.t + 1 < self.game.horizon:
            self.length *= 2
            self.held().restart(self.length)

    @property
    def bound_kind(self) -> Any:  # type: ignore[override]
        return self.learner.bound_kind

    def guarantee(self) -> float | None:
        if self.bound_kind == "high_probability":  # each epoch would add its own risk
            return None
        known = vars(self).setdefault("_known", {})  # a tournament asks after every match
        lengths = [2**k for k in range(self.game.horizon.bit_length())]
        for length in set(lengths) - set(known):
            known[length] = self.learner.start(self.learner.game.with_horizon(length)).guarantee()
        each = [known[length] for length in lengths]
        return None if None in each else sum(each)


@compiled
class Doubling(_Epochs, HedgeLearner):
    """Start a learner afresh for 1, 2, 4, ... rounds, each time tuned for that many, so it needs no horizon.

    Guarantee: regret <= the sum of the learner's `guarantee()` over those epochs, if it has one. For `EWA`
    that is at most (2 + sqrt 2) sqrt(T ln(n) / 2).

    Parameters
    ----------
    learner
        A learner of any role, whose games it then plays. By default `EWA()`.

    Examples
    --------
    >>> import olgame as og
    >>> live = Doubling().start(og.HedgeGame(n=2, horizon=7))
    >>> for _ in range(4):
    ...     live.update([1, 0])
    ...     print(live.act().round(2).tolist())
    [0.5, 0.5]
    [0.16, 0.84]
    [0.5, 0.5]
    [0.24, 0.76]
    """

    weights: Vector = state()

    def validate(self) -> None:
        if not isinstance(self.learner, HedgeLearner):
            self.games = self.learner.games  # type: ignore[misc, assignment]

    def for_game(self, game: Any) -> Player:
        if isinstance(self.learner, HedgeLearner):
            return self
        self.require(type(self) is Doubling, "a subclass can hold only a Hedge learner")
        if isinstance(self.learner, ExpertsLearner):
            return (_WithAbsences if self.learner.absences else _InExperts)(self.learner)
        return (_InLinear if isinstance(self.learner, LinearLearner) else _InBandit)(self.learner)

    def reset(self) -> None:
        super().reset()
        self.weights = np.zeros(self.game.n)

    def act(self) -> Vector:
        return self.held().act_into(self.weights)

    def act_without(self, absent: Vector) -> Vector:
        return self.held().act_without(absent)

    def update(self, losses: Vector) -> None:
        self.held().update(losses)
        self.end_round()


@compiled
class _InExperts(_Epochs, ExpertsLearner):
    def predict(self, advice: Vector) -> float:
        return self.held().predict(advice)

    def update(self, advice: Vector, outcome: float) -> None:
        self.held().update(advice, outcome)
        self.end_round()


@compiled
class _WithAbsences(_InExperts):
    absences = True


@compiled
class _InLinear(_Epochs, LinearLearner):
    def act(self) -> Vector:
        return self.held().act()

    def update(self, x: Vector, y: float) -> None:
        self.held().update(x, y)
        self.end_round()


@compiled
class _InBandit(_Epochs, BanditLearner):  # type: ignore[override]
    def act(self) -> Vector:
        return self.held().act()

    def update(self, action: int, loss: float) -> None:
        self.held().update(action, loss)
        self.end_round()
