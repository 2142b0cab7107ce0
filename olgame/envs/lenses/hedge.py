"""The seats of the Hedge game and the bandit game, which share their nature."""

from typing import Any

from gymnasium.spaces import Discrete, Space

from olgame.arrays import Vector
from olgame.envs.lens import Lens, Options, Parts, gaps_and_time, into_unit_range, unit_box
from olgame.errors import BadInput
from olgame.games.seat import zeros
from olgame.numerics import add, assign, fill, normalise

MAX_DISCRETE = 20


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
            into_unit_range(losses, action)

    def observe(self) -> None:
        weights = assign(self.exact[self.row], self.seat.shown)
        self.put_gaps_and_time(self.seat.totals)
        self.put(len(weights) + 1, weights, 1.0)
