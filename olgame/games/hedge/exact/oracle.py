"""Asks a learner's `weights_at` for its weights in any state, and holds it to what it declares."""

import dataclasses
from typing import Any

import numpy as np

from olgame.arrays import Indices, Matrix, Vector
from olgame.core import LEARNER, Game, Turn
from olgame.core.board import blame
from olgame.core.occupant import seat_alone
from olgame.core.seat import Seat
from olgame.core.spaces import ROUNDING, Choice
from olgame.envs import Policy
from olgame.envs.driver import Driver
from olgame.errors import BadInput
from olgame.games.hedge.exact.states import States
from olgame.games.hedge.roles import HedgeLearner, hedge_spaces
from olgame.native import Record, exported
from olgame.numerics import assign
from olgame.progress import Progress

IGNORABLE = ("shift", "order", "round")
_TOLERANCE = 1e-9
_IN_A_STACK = 1e-5  # a float32 network rounds otherwise there than for one observation
_ASKED_AGAIN = 100_000  # observations, at most, of a batched policy


def declared(learner: Any) -> frozenset[str] | None:
    """What its weights ignore, or None if it has no `weights_at` that speaks for the way it plays."""
    if isinstance(learner, Policy):  # it observes the gaps and the time
        return frozenset(["shift"]) if learner.observe == "summary" and not learner.recurrent else None
    if not isinstance(learner, HedgeLearner):
        return None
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


def seated(game: Game, actor: Any, name: str, turns: Any = None) -> Seat:
    """The learner in a seat of its own, with its turns of the Hedge game."""
    spaces = hedge_spaces(game.width) | {"round": Choice(game.horizon)}
    return seat_alone(
        Seat(name, [turn for turn in turns or HedgeLearner._home.turns if turn.side == LEARNER], spaces),
        actor,
        game,
    )


class Oracle(Record):
    """A private copy of the learner, which is reset and then only asked."""

    seat: Seat
    driver: Driver  # of a policy
    totals: Matrix
    rounds: Indices
    out: Matrix

    def __init__(self, game: Game, actor: Any, name: str) -> None:
        self.is_policy = isinstance(actor, Policy)
        asking = [Turn(LEARNER, "weights_at", sees=["totals", "round"], plays="weights")]
        if self.is_policy:  # a learner here moves first, so it is never asked out of turn
            self.seat = seated(game, dataclasses.replace(actor, simultaneous=False), name)
            self.driver = self.seat.occupant.driver
        else:
            self.seat = seated(game, actor, f"{name}'s weights_at", asking)
        self.is_batched = self.seat.occupant.is_batched
        self.tolerance = _IN_A_STACK if self.is_batched else _TOLERANCE
        self.is_compiled = all(seat.occupant.is_compiled for seat in self.seat.family())
        self._guarded(self._start, game.horizon)

    def weights(self, totals: Any, rounds: Any, progress: Progress | None = None) -> Matrix:
        """The weights for each row of totals, after that many rounds."""
        self.totals = np.array(totals, np.float64, order="C")
        self.rounds = np.full(len(totals), rounds, np.int64)
        self.out = np.empty(self.totals.shape)
        ask = self._ask_policy if self.is_policy else self._ask
        size = 2**16 if self.is_compiled else 2**13 if self.is_batched else 2**8
        for start in range(0, len(totals), size):
            self._guarded(ask, start, min(start + size, len(totals)))
            if progress:
                progress.advance(0)
        return self.out

    def verify(self, losses: Matrix, played: Matrix, ignored: frozenset[str]) -> None:
        """Refuse a learner whose weights in a match were not those that it declares."""
        totals, played = losses.cumsum(axis=0) - losses, played / played.sum(axis=1, keepdims=True)
        if (fault := self._mismatch(totals, played, ignored)) is None:
            return
        if self.is_policy:
            cause = "keeps a state, or mixes up the rows of a stack" if self.is_batched else "keeps a state"
            raise BadInput(f"{self.seat.name} is declared deterministic, but {cause}. {fault}")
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
        asked = totals - totals.min(axis=1, keepdims=True) if "shift" in ignored else totals
        asked = np.sort(asked, axis=1) if "order" in ignored else asked
        answers = self.weights(asked, asked.max(axis=1) if "round" in ignored else np.arange(len(totals)))
        if (found := _first_departure(totals, played, answers, "order" in ignored, self.tolerance)) is None:
            return None
        t, said = found
        return f"In round {t + 1}, at the totals {totals[t]}, it played {played[t]} and not {said}"

    def drew(self) -> bool:
        return self.seat.drew()

    def _guarded(self, method: Any, *arguments: int) -> None:
        try:
            method(*arguments)
        except Exception as error:
            raise blame(error, self.seat.family(), self.seat.player.t + 1) from error.__cause__

    def _ask_policy(self, start: int, stop: int) -> None:
        occupant = self.seat.occupant
        if len(self.driver.stack) < stop - start:
            occupant.make_room(2 * (stop - start))
        self._observe(start, stop)
        self.seat.steps[0].is_busy = True
        occupant.answer_stack(stop - start)
        self.seat.steps[0].is_busy = False
        self._decode(start, stop)

    # All that follows is compiled.

    @exported()
    def _observe(self, start: int, stop: int) -> None:
        driver = self.driver
        for row in range(start, stop):
            assign(driver.encoding.memory, self.totals[row])
            driver.t = driver.learnt = self.rounds[row]
            driver.look()
            driver.stack_on(driver, row - start)

    @exported()
    def _decode(self, start: int, stop: int) -> None:
        driver = self.driver
        step = self.seat.step(0)
        for row in range(start, stop):
            driver.t = self.rounds[row]
            assign(driver.buffers.actions[0], driver.answers[row - start])
            driver.move(step.operation)
            assign(self.out[row], step.move(0).values)

    @exported()
    def _start(self, horizon: int) -> None:
        self.seat.reseed(0, 0, 0)
        self.seat.start(horizon)

    @exported()
    def _ask(self, start: int, stop: int) -> None:
        seat, step = self.seat, self.seat.step(0)
        for row in range(start, stop):
            assign(step.shown(0).values, self.totals[row])
            step.shown(1).values[0] = seat.player.t = self.rounds[row]
            seat.take(0)
            assign(self.out[row], step.move(0).values)


class PromisedWeights:
    """The weights that a learner promises in each round, for the states that its promises leave distinct."""

    def __init__(self, oracle: Oracle, game: Game, ignored: frozenset[str], keeps: bool) -> None:
        """If it `keeps` the answers, then those that are checked are the very ones that were solved for."""
        self.oracle, self.ignored, self.keeps = oracle, ignored, keeps
        self.states = States(game.width, game.horizon, ordered="order" in ignored, shifted="shift" in ignored)
        self.kept: dict[int, Matrix] = {}

    def in_round(self, t: int, progress: Progress | None = None) -> Matrix:
        """A row for each state that t rounds can reach, and perhaps for more."""
        t = self.states.horizon - 1 if "round" in self.ignored else t
        if t in self.kept:
            return self.kept[t]
        weights = self._ask(t, progress)
        if self.keeps:
            self.kept[t] = weights
        return weights

    def first_departure(self, totals: Any, t: int, played: Matrix) -> int | None:
        """The first row of whole totals for which other weights were played, or illegal ones."""
        mass = played @ np.ones(played.shape[1])
        shares = np.maximum(played, 0.0) / np.where(abs(mass - 1) <= ROUNDING, mass, np.nan)[:, None]
        found = _first_departure(
            totals, shares, self.in_round(t)[self.states.index(totals)], self.states.ordered
        )
        return None if found is None else found[0]

    def changes_its_answer(self) -> str | None:
        """Ask for the kept weights again, in another order. Says where they first differ."""
        skipped = sum(map(len, self.kept.values())) // _ASKED_AGAIN if self.oracle.is_batched else 0
        for t in sorted(self.kept)[:: 1 + skipped]:
            again = self._ask(t, None)
            if found := _first_departure(again, again, self.kept[t], False, self.oracle.tolerance):
                return f"in round {t + 1}, at the totals {self.states.gaps[found[0]]}"
        return None

    def _ask(self, t: int, progress: Progress | None) -> Matrix:
        gaps = self.states.gaps[: self.states.reach[t]]
        return self.oracle.weights(gaps, gaps.max(axis=1) if "round" in self.ignored else t, progress)


def _first_departure(
    totals: Any, played: Matrix, answers: Matrix, ordered: bool, tolerance: float = _TOLERANCE
) -> tuple[int, Vector] | None:
    """The first row not played as answered, and that answer. `ordered` answers are for sorted totals."""
    saids = [answers]
    if ordered:  # equal totals may be sorted either way
        rows, last = np.arange(len(totals))[:, None], totals.shape[1] - 1
        saids = [np.empty_like(answers), np.empty_like(answers)]
        saids[0][rows, totals.argsort(axis=1, kind="stable")] = answers
        saids[1][rows, last - totals[:, ::-1].argsort(axis=1, kind="stable")] = answers
    for said in saids:
        agrees = abs(said - played) <= tolerance
        if not agrees.all():
            row = int(agrees.argmin()) // agrees.shape[1]
            return row, said[row]
    return None
