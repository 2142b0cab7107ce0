"""What all the environments share: their arguments, their matches, and their errors."""

import dataclasses
import numbers
import secrets
from typing import Any

import numpy as np

from olgame.arrays import Indices
from olgame.attacks.geometry import MAX_MARGIN
from olgame.attacks.minimax import DEFAULT_MARGIN
from olgame.envs.fleet import ILLEGAL, Fleet, Stage
from olgame.envs.lens import Options
from olgame.envs.lenses import LENSES
from olgame.envs.sheet import Sheet
from olgame.errors import BadInput, NotPlaying
from olgame.games import GAMES, Game
from olgame.games.base import MAX_SEED, flag, whole_number
from olgame.names import as_player
from olgame.players import Adversary, Learner
from olgame.players.table import Table, checked_seed

RENDER_MODES = ["ansi", "rgb_array"]
MAX_TABLES = 2**17
MAX_CELLS = 10**8  # tables times their width
_SIZES = {"n": 2, "dim": 3, "horizon": 100}
_OPPONENTS = {"adversary": "Oscillating", "learner": "EWA"}
_OWN_OPPONENTS = {
    ("linear", "adversary"): "Separable",
    ("linear", "learner"): "Perceptron",
    ("bandit", "learner"): "Exp3",
}
_BELONGS = {
    "adversary": "that is the opponent in the learner's seat, such as olgame/Hedge-v0",
    "learner": "that is the opponent in nature's seat, such as olgame/HedgeNature-v0",
    "discrete": "that is for nature's actions in the Hedge game and the bandit game",
    "margin": "that is for nature's actions in the linear game; an opponent has its own, as Separable does",
    "autoreset_mode": "that is for a native vector environment; Sync and Async take it in vector_kwargs",
    "max_episode_steps": "set horizon, or use make_vec's vectorization_mode='sync'",
}


def checked_margin(margin: Any) -> float | None:
    if margin is None:
        return None
    if not (isinstance(margin, numbers.Real) and 0 < float(margin) <= MAX_MARGIN):
        raise BadInput(f"margin must lie in (0, {MAX_MARGIN}], or be None, not {margin!r}")
    return float(margin)


def _options(game: Game, has_nature: bool, given: dict[str, Any]) -> Options:
    """Take from `given` the options that apply to this game and seat."""
    if has_nature and game.kind == "linear":
        return Options(margin=checked_margin(given.pop("margin", DEFAULT_MARGIN)))
    discrete = given.pop("discrete", False) if has_nature and game.kind in ("hedge", "bandit") else False
    return Options(discrete=flag("discrete", discrete))


def _game(kind: str | None, given: dict[str, Any]) -> Game:
    if "game" not in given and kind is not None:
        fields = [field.name for field in dataclasses.fields(GAMES[kind])]
        rules = {name: size for name, size in _SIZES.items() if name in fields}
        return GAMES[kind](**rules | {name: given.pop(name) for name in fields if name in given})
    game = given.pop("game", None)
    if not isinstance(game, Game) or game.kind != (kind or game.kind):
        raise BadInput(f"game must be a {GAMES[kind].__name__ if kind else 'game'}, not {game!r}")
    return game


def _pool(game: Game, seats: tuple[str, ...], given: dict[str, Any]) -> list[tuple[Any, Any]]:
    """The (learner, adversary) of each table, with None in an agent's seat."""
    if len(seats) == 2:
        return [(None, None)]
    role, side = ("adversary", Adversary) if seats == ("learner",) else ("learner", Learner)
    named = given.pop(role, _OWN_OPPONENTS.get((game.kind, role), _OPPONENTS[role]))
    players = [as_player(player, side) for player in (named if isinstance(named, list | tuple) else [named])]
    if not players or None in players:
        raise BadInput(f"{role} must be a player, a name, or a list of them, not {named!r}")
    return [(None, player) if side is Adversary else (player, None) for player in players]


class Arena:
    """`count` matches of one game, with an agent in each of `seats`, and a sheet of arrays for each seat."""

    def __init__(
        self,
        kind: str | None,
        seats: tuple[str, ...],
        count: int,
        render_mode: str | None,
        given: dict[str, Any],
    ) -> None:
        self.game = game = _game(kind, given)
        self.seats, self.count, self.render_mode = seats, count, render_mode
        options, pool = _options(game, "nature" in seats, given), _pool(game, seats, given)
        # The regret so far would tell a bandit learner the losses that it did not draw.
        self.hides_regret = game.kind == "bandit" and "learner" in seats
        only_loss = self.hides_regret and len(seats) == 1
        reward = given.pop("reward", "loss" if only_loss else "regret")
        if only_loss and reward == "regret":
            raise BadInput("a bandit learner's reward must be 'loss': the regret would reveal unseen losses")
        if given:
            name = next(iter(given))
            hint = _BELONGS.get(name, f"its rules are those of {game!r}")
            raise BadInput(f"this environment takes no argument {name}; {hint}")
        if reward not in ("regret", "loss"):
            raise BadInput(f"reward must be 'regret' or 'loss', not {reward!r}")
        if render_mode not in (None, *RENDER_MODES):
            raise BadInput(f"render_mode must be None, 'ansi' or 'rgb_array', not {render_mode!r}")
        whole_number("num_envs", count, 1, min(MAX_TABLES, MAX_CELLS // game.width) // len(pool))

        self.sheets = [Sheet(LENSES[game.kind, seat], game, options, count) for seat in seats]
        self.tables = [Table(game, *players) for _ in range(count) for players in pool]
        self._pool = self.tables[: len(pool)]
        stages = [self._stage(table, place // len(pool)) for place, table in enumerate(self.tables)]
        sign = -1.0 if seats[0] == "learner" else 1.0
        self.fleet = Fleet(stages, count, game.width, sign=sign, counts_loss=reward == "loss")
        self.has_begun, self.episodes = False, 0
        self._python_starts = any(table.needs_python_to_start for table in self.tables)

    def _stage(self, table: Table, row: int) -> Stage:
        if self.render_mode:
            table.board.keep_curve()
        seats = zip(self.seats, self.sheets, strict=True)
        return Stage(
            table.board, [sheet.lens(self.game, getattr(table.board, s), sheet, row) for s, sheet in seats]
        )

    def table(self, index: int = 0) -> Table:
        return self.tables[self.fleet.current[index]]

    def stage(self, index: int = 0) -> Stage:
        return self.fleet.stages[self.fleet.current[index]]

    def seed(self, index: int, seed: int | None) -> None:
        """With a seed, the next match is `play`'s with that seed, and those after it are its repeats."""
        if seed is not None:
            self.fleet.seeds[index], self.fleet.repeats[index] = checked_seed("seed", seed), -1
        elif self.fleet.seeds[index] < 0:
            self.fleet.seeds[index] = secrets.randbelow(MAX_SEED)

    def begin(self, which: Indices) -> None:
        """Start the next match in these environments."""
        fleet = self.fleet
        self.has_begun = False  # and so it stays, if a player raises
        for table in self._pool:
            table.require_same_globals()
        fleet.choose(which)
        prepared = [i for i in which if self.table(i).needs_python_to_start] if self._python_starts else []
        for index in prepared:
            self.table(index).start(int(fleet.seeds[index]), int(fleet.repeats[index]))
        try:
            if prepared:
                self._python_starts = any(table.needs_python_to_start for table in self.tables)
                fleet.begin(np.array(prepared), True)
                which = np.setdiff1d(which, prepared)
            fleet.begin(which, False)
        except Exception as error:
            raise self._blame(error) from error.__cause__
        self.has_begun = True
        self.episodes += 1

    def step(self, agent: int = 0) -> int:
        """Play the actions on the agent's sheet, and count the matches that end."""
        try:
            ended = self.fleet.step(agent)
        except BaseException as error:
            raise self._blame(error) from error.__cause__
        if ended == ILLEGAL:
            row, fault = self.sheets[agent].first_fault(self.fleet.over)
            raise self.illegal(agent, str(fault), row)
        return ended

    def _blame(self, error: BaseException) -> BaseException:
        self.has_begun = False  # a round that stopped half way cannot go on
        return self.table(self.fleet.at).board.blame(error)

    def illegal(self, agent: int, fault: str, row: int = 0) -> Exception:
        where = f" of environment {row}" * (self.count > 1)
        who = "the learner" if self.seats[agent] == "learner" else "nature"
        return self.sheets[agent].illegal(who + where, fault, self.table(row).board.t + 1)

    def not_playing(self) -> Exception:
        if self.has_begun:
            return NotPlaying(f"the match ended after round {self.game.horizon}; call reset() before step()")
        return NotPlaying("no match is under way; call reset() before step()")

    def ending(self, rows: Any = 0) -> dict[str, Any]:
        """What `info` gains on a match's last step."""
        losses = self.fleet.losses[rows].copy()
        if self.game.kind == "linear":
            return {"loss": losses, "mistakes": losses.astype(np.int64)}
        ending = {"loss": losses, "totals": self.fleet.totals[rows].copy()}
        return ending | {"regret": self.fleet.regrets[rows].copy()} if self.hides_regret else ending

    def render(self, index: int = 0) -> Any:
        if self.render_mode is None:
            return None
        from olgame.envs.rendering import render

        return render(self.table(index).board, self.render_mode)
