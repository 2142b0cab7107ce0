"""Asks a learner's `weights_at` for its weights in any state, and holds it to what it declares."""

from typing import Any

import numpy as np

from olgame.arrays import Indices, Matrix
from olgame.errors import BadInput
from olgame.games import Game
from olgame.games.board import blame
from olgame.games.seat import CLEAR, EXTRA, RESET, Seat
from olgame.native import Record, exported, lend
from olgame.numerics import assign
from olgame.players import HedgeLearner
from olgame.players.entries import set_up
from olgame.players.occupant import Occupant
from olgame.progress import Progress

IGNORABLE = ("shift", "order", "round")
_TOLERANCE = 1e-9


def declared(learner: HedgeLearner) -> frozenset[str] | None:
    """What its weights ignore, or None if it has no `weights_at` that speaks for the way it plays."""
    classes = type(learner).__mro__

    def depth(*names: str) -> int:
        return next(i for i, cls in enumerate(classes) if any(name in vars(cls) for name in names))

    hook = depth("weights_at")
    if (
        classes[hook] is HedgeLearner
        or depth("act", "update", "reset") < hook
        or not learner.follows_totals()
    ):
        return None
    words: Any = learner.weights_ignore if depth("weights_ignore") <= hook else ()
    words = (words,) if isinstance(words, str) else words
    learner.require(
        isinstance(words, tuple | list | set | frozenset) and all(word in IGNORABLE for word in words),
        f"weights_ignore must be a tuple of words from {IGNORABLE}, not {words!r}",
    )
    return frozenset(words)


def _serve(player: Any, seat: Seat, operation: int) -> None:
    if operation == EXTRA:
        seat.deliver(player.weights_at(lend(seat.shown), player.t))
    else:
        set_up(player, operation)


class Oracle(Record):
    """A private copy of the learner, which is reset and then only asked."""

    seat: Seat
    totals: Matrix
    rounds: Indices
    out: Matrix

    def __init__(self, game: Game, actor: HedgeLearner, name: str) -> None:
        self.occupant = Occupant(game, actor, f"{name}'s weights_at", serve=_serve)
        super().__init__(seat=self.occupant.seat)
        self._slice = 2**16 if self.occupant.is_compiled else 2**8
        self._guarded(self._start)

    def weights(self, totals: Any, rounds: Any, progress: Progress | None = None) -> Matrix:
        """The weights for each row of totals, after that many rounds."""
        self.totals = np.array(totals, np.float64, order="C")
        self.rounds = np.full(len(totals), rounds, np.int64)
        self.out = np.empty(self.totals.shape)
        for start in range(0, len(totals), self._slice):
            self._guarded(self._ask, start, min(start + self._slice, len(totals)))
            if progress:
                progress.advance(0)
        return self.out

    def verify(self, losses: Matrix, played: Matrix, ignored: frozenset[str]) -> None:
        """Refuse a learner whose weights in a match were not those that it declares."""
        totals, played = losses.cumsum(axis=0) - losses, played / played.sum(axis=1, keepdims=True)
        if self._mismatch(totals, played, ignored) is None:
            return
        # Blame the smallest claim that fails.
        for claim in frozenset[str](), *(frozenset([word]) for word in sorted(ignored)), ignored:
            if fault := self._mismatch(totals, played, claim):
                words = " and ".join(map(repr, sorted(claim)))
                cause = (
                    f"is declared to ignore {words}, but does not; take that out of weights_ignore"
                    if claim
                    else "disagrees with its play, which must depend on the totals and the round alone"
                )
                raise BadInput(f"{self.seat.name} {cause}. {fault}")

    def _mismatch(self, totals: Matrix, played: Matrix, ignored: frozenset[str]) -> str | None:
        rows = np.arange(len(totals))
        asked = totals - totals.min(axis=1, keepdims=True) if "shift" in ignored else totals
        if "order" in ignored:
            order = rows[:, None], asked.argsort(axis=1, kind="stable")
        else:
            order = rows[:, None], np.arange(totals.shape[1])
        said = np.empty(totals.shape)
        said[order] = self.weights(asked[order], asked.max(axis=1) if "round" in ignored else rows)
        wrong = np.flatnonzero(np.abs(said - played).max(axis=1) > _TOLERANCE)
        if not len(wrong):
            return None
        t = wrong[0]
        return f"In round {t + 1}, at the totals {totals[t]}, it played {played[t]} and not {said[t]}"

    def drew(self) -> bool:
        return self.seat.drew()

    def _guarded(self, method: Any, *arguments: int) -> None:
        try:
            method(*arguments)
        except Exception as error:
            raise blame(error, self.seat.family, self.seat.player.t + 1) from error.__cause__

    # All that follows is compiled.

    @exported()
    def _start(self) -> None:
        self.seat.reseed(0, 0, 0)
        self.seat.tell_family(CLEAR)
        self.seat.tell_family(RESET)

    @exported()
    def _ask(self, start: int, stop: int) -> None:
        seat = self.seat
        for row in range(start, stop):
            assign(seat.shown, self.totals[row])
            seat.player.t = self.rounds[row]
            seat.call(EXTRA)
            seat.check_weights()
            assign(self.out[row], seat.move, 1 / seat.mass)
