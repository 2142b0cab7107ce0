"""The worst 0/1 sequence for any deterministic learner, by playing every one."""

import numpy as np

from olgame import native
from olgame.arrays import Matrix
from olgame.attacks.rehearsal import Rehearsal
from olgame.games import Game
from olgame.native import exported
from olgame.players import Learner
from olgame.progress import Progress

_ROUNDS = {True: 1.2e7, False: 1.4e5}  # at a budget of 1: for a compiled learner, and for a plain one


def fits(n: int, horizon: int, compiled: bool, budget: float) -> bool:
    bits = n * (horizon - 1)
    return bits < 62 and horizon * 2**bits <= _ROUNDS[compiled] * budget


def worst_sequence(game: Game, learner: Learner) -> tuple[float, Matrix] | None:
    """The largest regret and its losses, or None if the learner draws on some sequence."""
    search, count = _Exhaustive(game, learner, 0), 2 ** (game.width * (game.horizon - 1))
    search.best, size = -np.inf, 2**14 if search.table.is_compiled else 2**6
    try:
        with Progress("Trying every sequence", count) as progress:
            for start in range(0, count, size):
                if not search.scan(start, min(start + size, count)) or search.board.learner.ever_drew():
                    return None
                progress.advance(min(size, count - start))
    except Exception as error:
        raise search.board.blame(error) from error.__cause__
    finally:
        search.table.close()
    search.write(search.sequence)
    losses = search.script.rows.copy()
    losses[-1] = np.arange(game.width) != search.spared
    return search.best, losses


class _Exhaustive(Rehearsal):
    """A sequence is a number, whose bits are the losses of all rounds but the last."""

    best: float
    sequence: int
    spared: int  # the one action that loses nothing in the last round

    @exported()
    def write(self, sequence: int) -> None:
        rows = self.script.rows
        for t in range(len(rows) - 1):
            for i in range(rows.shape[1]):
                rows[t, i] = sequence & 1
                sequence >>= 1

    @exported(nogil=True)
    def scan(self, start: int, stop: int) -> bool:
        """Play these sequences and keep the worst. False as soon as the learner draws."""
        board, learner = self.board, self.board.learner
        for sequence in range(start, stop):
            self.write(sequence)
            self.regret()
            if native.has_drawn(learner.rng):
                return False
            # The last row was all zeros. The regret to action i is largest if all the others lose there.
            for i in range(len(board.totals)):
                regret = board.loss + 1 - learner.move[i] / learner.mass - board.totals[i]
                if regret > self.best:
                    self.best, self.sequence, self.spared = regret, sequence, i
        return True
