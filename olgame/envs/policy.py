"""An RL policy as a player."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from olgame.arrays import Vector
from olgame.attacks.minimax import DEFAULT_MARGIN
from olgame.envs.arena import checked_margin
from olgame.envs.lens import BEGIN, DECODE, LEARN, OBSERVE, Options
from olgame.envs.lenses import LENSES
from olgame.envs.sheet import Sheet
from olgame.games import GAMES
from olgame.players import (
    Adversary,
    BanditLearner,
    ExpertsAdversary,
    ExpertsLearner,
    HedgeAdversary,
    HedgeLearner,
    Learner,
    LinearAdversary,
    LinearLearner,
    Player,
)


class Policy(Learner, Adversary):
    """Any function from an observation to an action, as a learner or an adversary.

    It sees what it would see in the game's Gymnasium environment, and its actions mean the same.

    Parameters
    ----------
    function
        Called with one observation. It may return `(action, state)`, as Stable-Baselines3's `predict` does.
        Matches share it, so it must keep no state between calls.
    deterministic
        Promises that one observation always gets one action, which lets an attack solve it exactly.
    margin
        As nature in the linear game: the margin that it is held to, or None.

    Examples
    --------
    >>> import olgame as og
    >>> leader = Policy(lambda observation: observation[:-1] == 0, name="leader")
    >>> og.play(og.HedgeGame(n=2, horizon=100), leader, og.adversaries.Oscillating())
    <leader against Oscillating: regret 25, no bound>
    """

    games: ClassVar[Any] = tuple(GAMES.values())

    function: Callable[[Any], Any]
    deterministic: bool = False
    margin: float | None = DEFAULT_MARGIN

    def validate(self) -> None:
        self.require(callable(self.function), "function must be callable, as in Policy(model.predict)")
        checked_margin(self.margin)

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        memo[id(self.function)] = self.function  # a copy for each match would copy the whole model
        return super().__deepcopy__(memo)

    def for_seat(self, game: Any, side: type[Player]) -> Player:
        if isinstance(self, _Seated):
            return self
        return _SEATED[game.kind, issubclass(side, Adversary)](**self.parameters(), name=self.label)


class _Seated(Policy):
    """A policy in one role. The lens reads the seat, so the methods' arguments are not needed."""

    def reset(self) -> None:
        learns = isinstance(self, HedgeLearner | ExpertsLearner | LinearLearner | BanditLearner)
        self._fit("learner" if learns else "nature", Options(margin=self.margin))
        self._lens.tell(BEGIN)

    def _fit(self, seat: str, options: Options) -> None:
        self._sheet = Sheet(LENSES[self.game.kind, seat], self.game, options, 1)
        self._lens: Any = self._sheet.lens(self.game, vars(self)["_seat"], self._sheet, 0)

    def _choose(self) -> Any:
        self._lens.tell(OBSERVE)
        action = self.function(self._sheet.observations[0].copy())
        is_pair = isinstance(action, tuple) and len(action) == 2 and not np.isscalar(action[1])
        return action[0] if is_pair else action

    def _move(self, action: Any) -> Any:
        if fault := self._sheet.write(action) or self._sheet.first_fault()[1]:
            raise self._sheet.illegal(self._lens.seat.name, fault, self.t + 1)
        self._lens.tell(DECODE)
        return self._lens.seat

    def act(self) -> Vector:
        return self._move(self._choose()).move

    def update(self, *shown: Any) -> None:
        self._lens.tell(LEARN)


class _HedgeLearner(_Seated, HedgeLearner):
    weights_ignore = ("shift",)

    def weights_at(self, totals: Vector, t: int) -> Vector:
        self._lens.own[:], self._lens.seat.player.t = totals, t
        return self.act()

    def follows_totals(self) -> bool:
        return self.deterministic


class _LinearLearner(_Seated, LinearLearner):
    pass


class _BanditLearner(_Seated, BanditLearner):
    pass


class _ExpertsLearner(_Seated, ExpertsLearner):
    absences = True

    def predict(self, advice: Vector) -> float:
        return self._move(self._choose()).answer


class _HedgeAdversary(_Seated, HedgeAdversary):
    _reads_seat = True

    def respond(self, weights: Vector) -> Vector:
        action = self._choose()
        if self.t == 0 and np.ndim(action) == 0 and np.asarray(action).dtype.kind in "iu":
            self._fit("nature", Options(discrete=True))
        return self._move(action).move


class _ExpertsAdversary(_Seated, ExpertsAdversary):
    def advise(self) -> Vector:
        return self.act()

    def respond(self, advice: Vector, prediction: float) -> float:
        outcome = self._move(self._choose()).answer
        self.update()
        return outcome


class _LinearAdversary(_Seated, LinearAdversary):
    def separator(self) -> Vector | None:
        return self._lens.own if self.margin else None

    def respond(self, w: Vector) -> tuple[Vector, float]:
        seat = self._move(self._choose())
        return seat.move, seat.answer


_SEATED: dict[tuple[str, bool], Any] = {
    ("hedge", False): _HedgeLearner,
    ("hedge", True): _HedgeAdversary,
    ("bandit", False): _BanditLearner,
    ("bandit", True): _HedgeAdversary,
    ("experts", False): _ExpertsLearner,
    ("experts", True): _ExpertsAdversary,
    ("linear", False): _LinearLearner,
    ("linear", True): _LinearAdversary,
}
