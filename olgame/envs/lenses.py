"""The observations and actions of each seat of each game."""

import math
from typing import Any

from gymnasium.spaces import Discrete, Space

from olgame.arrays import Vector
from olgame.envs.lens import Lens, Options, gaps_and_time, unit_box
from olgame.errors import BadInput
from olgame.games.fouls import MAX_COORDINATE
from olgame.games.seat import zeros
from olgame.native import function
from olgame.numerics import add, assign, dot, fill, mix, normalise

MAX_DISCRETE = 20
Parts = list[tuple[int, float, float]]


@function()
def _into_unit_range(out: Vector, values: Vector) -> None:
    for i in range(len(out)):
        out[i] = 0.0 if values[i] < 0 else 1.0 if values[i] > 1 else values[i]  # NaN stays


@function()
def _inverse_length(vector: Vector) -> float:
    length = math.sqrt(dot(vector, vector))
    return 1 / length if length > 1e-150 else 0.0


class HedgeLearnerLens(Lens):
    moves_first = True

    @classmethod
    def action_space(cls, game: Any, options: Options) -> Space[Any]:
        return unit_box(game.n)

    @classmethod
    def observation_parts(cls, game: Any) -> Parts:
        return gaps_and_time(game)

    @classmethod
    def exact_parts(cls, game: Any) -> dict[str, int | None]:
        return {"losses": game.n}

    def decode(self) -> None:
        # Plain loops: a sweep over numbers that were just written one by one would wait for them.
        weights, actions, row, mass = self.seat.move, self.actions, self.row, 0.0
        for i in range(len(weights)):
            weights[i] = weight = min(max(actions[row, i], 0.0), 1.0)
            mass += weight
        if mass < 1e-300:
            normalise(weights)
        elif abs(mass - 1) > 1e-12:  # a distribution stays as it is, to the bit
            scale = 1 / mass
            for i in range(len(weights)):
                weights[i] *= scale

    def learn(self) -> None:
        losses = self.seat.shown
        add(self.own, losses)
        assign(self.exact[self.row], losses)

    def observe(self) -> None:
        self.put_gaps_and_time(self.own)


class BanditLearnerLens(HedgeLearnerLens):
    """`own` holds what it has paid for each action."""

    indices = ("action",)

    draws: Vector

    def configure(self, options: Options) -> None:
        self.draws = zeros(self.game.n)

    @classmethod
    def observation_parts(cls, game: Any) -> Parts:
        return [(2 * game.n + 1, 0.0, 1.0)]

    @classmethod
    def exact_parts(cls, game: Any) -> dict[str, int | None]:
        return {"action": None, "paid": None}

    def begin(self) -> None:
        fill(self.draws, 0.0)
        self.exact[self.row, 0] = -1.0

    def learn(self) -> None:
        action, loss = int(self.seat.answer), self.seat.given
        self.draws[action] += 1
        self.own[action] += loss
        self.exact[self.row, 0], self.exact[self.row, 1] = action, loss

    def observe(self) -> None:
        n, out = self.game.n, self.observations[self.row]
        for i in range(n):
            out[i] = self.own[i] / max(self.draws[i], 1.0)
            out[n + i] = self.draws[i] / self.game.horizon
        out[2 * n] = self.time_left()


class HedgeNatureLens(Lens):
    moves_first = False

    discrete: bool

    def configure(self, options: Options) -> None:
        self.discrete = options.discrete

    @classmethod
    def action_space(cls, game: Any, options: Options) -> Space[Any]:
        if options.discrete and game.n > MAX_DISCRETE:
            raise BadInput(
                f"discrete=True makes 2**n actions, so n must be at most {MAX_DISCRETE}, not {game.n}"
            )
        return Discrete(2**game.n) if options.discrete else unit_box(game.n)

    @classmethod
    def observation_parts(cls, game: Any) -> Parts:
        return [*gaps_and_time(game), (game.n, 0.0, 1.0)]

    @classmethod
    def exact_parts(cls, game: Any) -> dict[str, int | None]:
        return {"weights": game.n}

    def begin(self) -> None:
        fill(self.seat.shown, 1 / self.game.n)

    def decode(self) -> None:
        losses, action = self.seat.move, self.actions[self.row]
        if self.discrete:
            for i in range(len(losses)):
                losses[i] = int(action[0]) >> i & 1
        else:
            _into_unit_range(losses, action)

    def observe(self) -> None:
        weights, out = assign(self.exact[self.row], self.seat.shown), self.observations[self.row]
        self.put_gaps_and_time(self.seat.totals)
        for i in range(len(weights)):
            out[len(weights) + 1 + i] = min(weights[i], 1.0)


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
            _into_unit_range(self.seat.move, action)
        self.has_advised = True

    def learn(self) -> None:
        self.has_advised = False

    def observe(self) -> None:
        n, out = self.game.n, self.observations[self.row]
        self.put_gaps_and_time(self.seat.totals)
        self.put(n + 1, self.seat.shown, self.has_advised)
        out[2 * n + 1], out[2 * n + 2] = self.seat.given * self.has_advised, self.has_advised
        self.exact[self.row, 0] = self.seat.given


class _Unbounded(Lens):
    @classmethod
    def legal_range(cls, space: Any) -> tuple[float, float]:
        """The game takes any w and any x, so the Box is only where sampling and training look."""
        return -MAX_COORDINATE, MAX_COORDINATE


class LinearLearnerLens(_Unbounded):
    moves_first = True

    radius: float

    @classmethod
    def action_space(cls, game: Any, options: Options) -> Space[Any]:
        return unit_box(game.dim, -1.0)

    @classmethod
    def observation_parts(cls, game: Any) -> Parts:
        return [(3 * game.dim, -1.0, 1.0), (1, 0.0, 1.0)]

    @classmethod
    def exact_parts(cls, game: Any) -> dict[str, int | None]:
        return {"point": game.dim, "label": None}

    def begin(self) -> None:
        self.radius = 1e-150
        fill(self.seat.move, 0.0)

    def decode(self) -> None:
        assign(self.seat.move, self.actions[self.row])

    def learn(self) -> None:
        x, y, exact = self.seat.shown, self.seat.given, self.exact[self.row]
        add(self.own, assign(exact[: len(x)], x), y)
        exact[len(x)] = y
        self.radius = max(self.radius, math.sqrt(dot(x, x)))

    def observe(self) -> None:
        dim, exact, w = self.game.dim, self.exact[self.row], self.seat.move
        self.put(0, self.own, 1 / (self.radius * max(self.seat.player.t, 1)))
        self.put(dim, exact[:dim], exact[dim] / self.radius)
        self.put(2 * dim, w, _inverse_length(w))
        self.observations[self.row, 3 * dim] = self.time_left()


class LinearNatureLens(_Unbounded):
    """With a margin it draws a separator, kept in `own`, and moves each point until it keeps that margin."""

    moves_first = False

    margin: float  # 0 for none
    waived: bool  # for this match, because a player with a separator of its own has the seat

    def configure(self, options: Options) -> None:
        self.margin = options.margin or 0.0

    @classmethod
    def action_space(cls, game: Any, options: Options) -> Space[Any]:
        return unit_box(game.dim + 1, -1.0)

    @classmethod
    def observation_parts(cls, game: Any) -> Parts:
        return [(2 * game.dim, -1.0, 1.0), (2, 0.0, 1.0)]

    @classmethod
    def exact_parts(cls, game: Any) -> dict[str, int | None]:
        return {"weights": game.dim}

    def begin(self) -> None:
        self.waived, self.seat.answer = False, self.margin > 0
        if self.margin > 0:
            for i in range(self.game.dim):
                self.own[i] = self.seat.rng.standard_normal()
            assign(self.seat.move, assign(self.own, self.own, _inverse_length(self.own)))

    def decode(self) -> None:
        x, action, axis = self.seat.move, self.actions[self.row], self.own
        assign(x, action[: len(x)])
        y = self.seat.answer = 1.0 if action[len(x)] >= 0 else -1.0
        if self.margin > 0 and not self.waived:
            # The factors next to 1 keep rounding from taking a point out of the ball or into the margin.
            assign(x, x, min(1.0, _inverse_length(x) * (1 - 1e-12)))
            height, wanted = y * dot(axis, x), self.margin * (1 + 1e-9) + 1e-14
            if height < wanted:
                add(x, axis, -y * height)
                room = math.sqrt(1 - wanted * wanted) * (1 - 1e-12)
                mix(x, axis, y * wanted, x, min(1.0, room * _inverse_length(x)))

    def observe(self) -> None:
        dim, out = self.game.dim, self.observations[self.row]
        w = assign(self.exact[self.row], self.seat.shown)
        self.put(0, w, _inverse_length(w))
        self.put(dim, self.own, 1.0)
        out[2 * dim], out[2 * dim + 1] = 1 - 1 / (1 + math.sqrt(dot(w, w))), self.time_left()


LENSES: dict[tuple[str, str], type[Lens]] = {
    ("hedge", "learner"): HedgeLearnerLens,
    ("hedge", "nature"): HedgeNatureLens,
    ("bandit", "learner"): BanditLearnerLens,
    ("bandit", "nature"): HedgeNatureLens,
    ("experts", "learner"): ExpertsLearnerLens,
    ("experts", "nature"): ExpertsNatureLens,
    ("linear", "learner"): LinearLearnerLens,
    ("linear", "nature"): LinearNatureLens,
}
