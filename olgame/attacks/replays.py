"""Plays candidates against a learner, where no real match can be affected or foreseen."""

import copy
import dataclasses
import functools
import statistics
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from olgame.attacks.sequences import MAX_KEPT, natures_moves
from olgame.engine.match import run
from olgame.games import Game
from olgame.players import Adversary, Learner
from olgame.players.randomness import refuse_fixed_seed
from olgame.players.table import Table
from olgame.progress import Progress

SEED = -1  # a match's seed is never negative, so the search cannot learn a match's draws
_REPEATS = 8  # to average over, for a learner that draws
_PLAIN_ROUNDS, _POLICY_ROUNDS = 3000, 1000  # in one such average; Python affords no more
_WORTH_A_COPY = 200_000  # rounds times their cost, in actions, that take about as long as copying a table


def mean_game(game: Any) -> Game:
    """The game in which the learner pays the mean of its draw, which measures the expected regret exactly."""
    return dataclasses.replace(game, sample=False) if getattr(game, "sample", False) else game


def is_unseeded(game: Game, learner: Learner, adversary: Adversary) -> bool:
    """Whether matches with one seed differ, as when the learner reads the clock or the system's entropy."""

    def trace() -> list[Any]:
        with Replays(Stage(game, learner, Progress("", game.horizon)), adversary) as replays:
            if game.horizon * game.width > MAX_KEPT // 20:
                return [replays.replay(0)]
            replays.table.board.keep_moves()
            return [replays.replay(0), *replays.table.board.moves().values()]

    first, same = trace(), functools.partial(np.array_equal, equal_nan=True)
    tries = 1 + 32 // game.horizon  # short matches may agree by chance
    return not all(all(map(same, first, trace())) for _ in range(tries))


class Stage:
    """The learner under attack, what its replays have shown of it, and their progress in rounds."""

    def __init__(self, game: Game, learner: Learner, progress: Progress) -> None:
        self.game, self.learner, self.progress = mean_game(game), learner, progress
        self.draws, self.unseeded, self.is_compiled = False, False, True

    @property
    def is_policy(self) -> bool:
        """A round of a neural network is far dearer than one of a plain learner."""
        return hasattr(self.learner, "deterministic")

    @property
    def repeats(self) -> int:
        if not self.draws:
            return 1
        if self.is_compiled:
            return _REPEATS
        rounds = _POLICY_ROUNDS if self.is_policy else _PLAIN_ROUNDS
        return min(_REPEATS, max(1, rounds // self.game.horizon))

    @property
    def rounds_a_trial(self) -> int:
        return self.game.horizon * self.repeats

    def advance(self, rounds: int) -> None:
        self.progress.total = max(self.progress.total, self.progress.done + rounds)  # it was an estimate
        self.progress.advance(rounds)

    def regret(self, adversary: Adversary, seed: int = SEED, repeats: int | None = None) -> float:
        with Replays(self, adversary, seed, repeats) as replays:
            return replays.regret()

    def sequence(self, adversary: Adversary, seed: int = SEED) -> tuple[Any, Any]:
        """Nature's moves in a match, with the outcomes or labels as a last column, and its separator."""
        with Replays(self, adversary, seed) as replays:
            replays.table.board.keep_moves()
            replays.replay(0)
            board = replays.table.board
            rows, numbers = natures_moves(self.game, board.moves())
            separator = board.summary().separator
        return np.column_stack([rows, np.zeros(len(rows)) if numbers is None else numbers]), separator


class Replays:
    """The learner against one adversary. The parameters of a compiled one can be set anew for each replay."""

    def __init__(
        self, stage: Stage, adversary: Adversary, seed: int = SEED, repeats: int | None = None
    ) -> None:
        self.stage, self.game, self.adversary = stage, stage.game, adversary
        self.seed, self.repeats = seed, repeats
        self.table = Table(stage.game, stage.learner, adversary)
        self.table.board.nature.name = "the search"
        natures = self.table.board.nature.family
        others = [seat for seat in self.table.board.seats() if seat not in natures]  # a loss has a seat too
        stage.is_compiled = not any("callback" in vars(seat) for seat in others)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.table.close()

    def regret(self, **settings: Any) -> float:
        """The regret with these parameters; its mean over a few seeds if the learner draws."""
        _configure(self.table, settings)
        regrets = [self.replay(0)]
        if self.stage.unseeded or self.table.board.learner_drew():
            regrets += [self.replay(repeat) for repeat in range(1, self.repeats or self.stage.repeats)]
        return statistics.fmean(regrets)

    def regrets(self, settings: dict[str, Any], switches: Iterable[int]) -> dict[int, float]:
        """The regret for each value of `switch`: a parameter that changes nothing before that round."""
        switches = sorted(switches)
        # Only compiled state is sure to be copied faithfully in mid-match.
        if switches and self.table.is_compiled and switches[-1] * (self.game.width + 30) > _WORTH_A_COPY:
            found = self._branch(settings, switches)
            if found is not None:
                return found
        return {switch: self.regret(**settings, switch=switch) for switch in switches}

    def _branch(self, settings: dict[str, Any], switches: list[int]) -> dict[int, float] | None:
        """Play the common rounds once. None if the learner draws, since one match then says too little."""
        found = {}
        _configure(self.table, settings | {"switch": self.game.horizon})
        self.table.start(self.seed, 0)
        for switch in switches:
            run(self.table, self.stage.advance, switch)
            branch = copy.deepcopy(self.table)
            _configure(branch, {"switch": switch})
            found[switch] = self._finish(branch)
            branch.close()
            if self.stage.unseeded or branch.board.learner_drew():
                return None
        return found

    def replay(self, repeat: int) -> float:
        self.table.start(self.seed, repeat)
        return self._finish(self.table)

    def _finish(self, table: Table) -> float:
        run(table, self.stage.advance)
        refuse_fixed_seed(table.board.learner)
        self.stage.draws |= table.board.learner_drew()
        return table.board.loss - table.board.best_loss()


def _configure(table: Table, settings: dict[str, Any]) -> None:
    assert table.nature is not None
    for name, value in settings.items():
        setattr(table.nature.seat.player, name, value)
