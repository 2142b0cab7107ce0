"""Plays candidates against a learner, where no real match can be affected or foreseen."""

import copy
import functools
import statistics
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from olgame.attacks.sequences import MAX_KEPT, Moves, natures_moves
from olgame.core import Adversary, Game, Learner
from olgame.core.randomness import refuse_fixed_seed
from olgame.core.table import Table
from olgame.engine.match import run
from olgame.progress import Progress

SEED = -1  # a match's seed is never negative, so the search cannot learn a match's draws
_REPEATS = 8  # to average over, for a learner that draws
_PLAIN_ROUNDS, _POLICY_ROUNDS = 3000, 1000  # in one such average; Python affords no more
_WORTH_A_COPY = 200_000  # rounds times their cost, in actions, that take about as long as copying a table


class Finding(NamedTuple):
    """An adversary, and how it was found."""

    regret: float
    """What the adversary got in the search. For a learner that draws, that is a little optimistic."""
    adversary: Adversary
    method: str = "switch-point search"
    promises: tuple[str, ...] = ()
    """The learner's, on which an exact method rests."""
    untried: str | None = None
    """Why they could not be tried everywhere, which makes the regret only a lower bound."""


def is_unseeded(game: Game, learner: Learner, adversary: Adversary) -> bool:
    """Whether matches with one seed differ, as when the learner reads the clock or the system's entropy."""
    with Trials(Target(game, learner), adversary) as trials:
        return not trials.agree(*[0] * (2 + 32 // game.horizon))  # short matches may agree by chance


class Target:
    """The learner under attack, what its trials have shown of it, and their progress in rounds."""

    def __init__(self, game: Game, learner: Learner, progress: Progress | None = None) -> None:
        self.game, self.learner = game.in_expectation(), learner
        self.progress = progress or Progress("", game.horizon)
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

    def expect(self, trials: int) -> None:
        """Tell the progress bar of more work."""
        self.progress.total += trials * self.rounds_a_trial

    def advance(self, rounds: int) -> None:
        self.progress.total = max(self.progress.total, self.progress.done + rounds)  # it was an estimate
        self.progress.advance(rounds)

    def regret(self, adversary: Adversary, seed: int = SEED, repeats: int | None = None) -> float:
        """What the adversary gets; the mean over a few seeds if the learner draws."""
        with Trials(self, adversary, seed, repeats) as trials:
            return trials.regret()

    def moves(self, adversary: Adversary, seed: int = SEED) -> Moves:
        """Nature's moves in a match."""
        with Trials(self, adversary, seed) as trials:
            board = trials.table.board
            board.keep_moves()
            trials.play(0)
            return natures_moves(self.game, board.moves() | board.opening_moves())


class Trials:
    """The learner against one adversary. The parameters of a compiled one can be set anew for each trial."""

    def __init__(
        self, target: Target, adversary: Adversary, seed: int = SEED, repeats: int | None = None
    ) -> None:
        self.target, self.game, self.seed, self.repeats = target, target.game, seed, repeats
        self.table = table = Table(target.game, target.learner, adversary)
        table.board.nature.name = "the search"
        others = *table.board.learner.family(), table.board.rules
        target.is_compiled = not (table.is_dear or any(seat.occupant.runs_python for seat in others))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.table.close()

    def regret(self, **settings: Any) -> float:
        """The regret with these parameters; its mean over a few seeds if the learner draws."""
        _configure(self.table, settings)
        regrets = [self.play(0)]
        if self.target.unseeded or self.table.board.learner_drew():
            regrets += [self.play(repeat) for repeat in range(1, self.repeats or self.target.repeats)]
        return statistics.fmean(regrets)

    def regrets(self, settings: dict[str, Any], switches: Iterable[int]) -> dict[int, float]:
        """The regret for each value of `switch`: a parameter that changes nothing before that round."""
        switches = sorted(switches)
        # Only compiled state is sure to be copied faithfully in mid-match.
        if switches and not self.table.runs_python and switches[-1] * (self.game.width + 30) > _WORTH_A_COPY:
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
            run(self.table, self.target.advance, switch)
            branch = copy.deepcopy(self.table)
            _configure(branch, {"switch": switch})
            found[switch] = self._finish(branch)
            drew = branch.board.learner_drew()
            branch.close()
            if self.target.unseeded or drew:
                return None
        return found

    def agree(self, *repeats: int) -> bool:
        """Whether these repeats have the same moves, or the same regret where the moves are too many."""
        board, same = self.table.board, functools.partial(np.array_equal, equal_nan=True)
        if self.game.horizon * self.game.width <= MAX_KEPT // 20:
            board.keep_moves()
        traces = ([self.play(repeat), *map(np.copy, board.moves().values())] for repeat in repeats)
        first = next(traces)
        return all(all(map(same, first, trace)) for trace in traces)

    def play(self, repeat: int) -> float:
        self.table.start(self.seed, repeat)
        return self._finish(self.table)

    def _finish(self, table: Table) -> float:
        run(table, self.target.advance)
        refuse_fixed_seed(table.board.learner)
        refuse_fixed_seed(table.board.rules)
        self.target.draws |= table.board.learner_drew()
        with table.blaming():
            return table.board.loss - table.board.best_loss()


def _configure(table: Table, settings: dict[str, Any]) -> None:
    for name, value in settings.items():
        setattr(table.board.nature.player, name, value)
