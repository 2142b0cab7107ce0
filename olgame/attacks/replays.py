"""Plays candidates against a learner, where no real match can be affected or foreseen."""

import copy
import dataclasses
import statistics
from collections.abc import Iterable
from typing import Any

from olgame.engine.match import run
from olgame.games import Game, HedgeGame
from olgame.players import Adversary, Learner
from olgame.players.table import Table
from olgame.progress import Progress

_SEED = -1  # a match's seed is never negative, so the search cannot learn a match's draws
_REPEATS = 8  # to average over, for a learner that draws
_WORTH_A_COPY = 200_000  # rounds times their cost, in actions, that take about as long as copying a table


class Replays:
    """One learner against one compiled adversary, whose parameters can be set anew for each replay."""

    def __init__(self, game: Game, learner: Learner, adversary: Adversary, progress: Progress) -> None:
        self.game, self.adversary, self.progress = game, adversary, progress
        self.table = Table(game, learner, dataclasses.replace(adversary, name="the search"))
        if isinstance(game, HedgeGame):
            self.table.board.sample = False  # type: ignore[attr-defined]  # pay the mean of the draw

    def regret(self, **settings: Any) -> float:
        """The regret with these parameters; its mean over a few seeds if the learner draws."""
        _configure(self.table, settings)
        regrets = [self._replay(0)]
        if self.table.board.anyone_drew():
            regrets += [self._replay(repeat) for repeat in range(1, _REPEATS)]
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
        self.table.start(_SEED, 0)
        for switch in switches:
            run(self.table, self._tick, switch)
            branch = copy.deepcopy(self.table)
            _configure(branch, {"switch": switch})
            found[switch] = self._finish(branch)
            if branch.board.anyone_drew():
                return None
        return found

    def _replay(self, repeat: int) -> float:
        self.table.start(_SEED, repeat)
        return self._finish(self.table)

    def _finish(self, table: Table) -> float:
        run(table, self._tick)
        return table.board.loss - table.board.best_loss()

    def _tick(self, rounds: int) -> None:
        self.progress.advance(0)  # keeps the display alive; the search counts its own steps


def _configure(table: Table, settings: dict[str, Any]) -> None:
    assert table.nature is not None
    for name, value in settings.items():
        setattr(table.nature.seat.player, name, value)
