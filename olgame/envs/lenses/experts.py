"""The seats of the experts game."""

import math
from typing import Any

from gymnasium.spaces import Space

from olgame.envs.lens import Lens, Options, Parts, gaps_and_time, into_unit_range, unit_box
from olgame.numerics import add, assign


class ExpertsLearnerLens(Lens):
    moves_first = False

    @classmethod
    def action_space(cls, game: Any, options: Options) -> Space[Any]:
        return unit_box(1)

    @classmethod
    def observation_parts(cls, game: Any) -> Parts:
        return [*gaps_and_time(game), (game.n, 0.0, 1.0)]

    @classmethod
    def exact_parts(cls, game: Any) -> dict[str, int | None]:
        return {"advice": game.n, "losses": game.n, "outcome": None}

    def begin(self) -> None:
        self.seat.abstains = True

    def decode(self) -> None:
        self.seat.answer = min(max(self.actions[self.row, 0], 0.0), 1.0)

    def learn(self) -> None:
        n, exact, seat = self.game.n, self.exact[self.row], self.seat
        for i in range(n):
            exact[n + i] = self.game.pay(seat.shown[i], seat.given)
        add(self.own, exact[n : 2 * n])
        exact[2 * n] = seat.given

    def observe(self) -> None:
        n, out = self.game.n, self.observations[self.row]
        advice = assign(self.exact[self.row, :n], self.seat.shown)
        self.put_gaps_and_time(self.own)
        mass, present = 0.0, 0
        for value in advice:
            if not math.isnan(value):
                mass, present = mass + value, present + 1
        for i in range(n):
            out[n + 1 + i] = mass / present if math.isnan(advice[i]) else advice[i]


class ExpertsNatureLens(Lens):
    """Nature moves twice a round, with one action space: the advice, and then the outcome."""

    moves_first = True

    has_advised: bool

    @classmethod
    def action_space(cls, game: Any, options: Options) -> Space[Any]:
        return unit_box(game.n + 1)

    @classmethod
    def observation_parts(cls, game: Any) -> Parts:
        return [*gaps_and_time(game), (game.n + 2, 0.0, 1.0)]

    @classmethod
    def exact_parts(cls, game: Any) -> dict[str, int | None]:
        return {"prediction": None}

    def begin(self) -> None:
        self.has_advised = self.seat.abstains = False
        self.may_lack = 0

    def decode(self) -> None:
        action = self.actions[self.row]
        if self.has_advised:
            self.seat.answer = min(max(action[self.game.n], 0.0), 1.0)
        else:
            into_unit_range(self.seat.move, action)
        self.has_advised = True

    def learn(self) -> None:
        self.has_advised = False

    def observe(self) -> None:
        n, out = self.game.n, self.observations[self.row]
        self.put_gaps_and_time(self.seat.totals)
        self.put(n + 1, self.seat.shown, self.has_advised)
        out[2 * n + 1], out[2 * n + 2] = self.seat.given * self.has_advised, self.has_advised
        self.exact[self.row, 0] = self.seat.given
