"""One match, and its result."""

import numbers
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from olgame import interrupts
from olgame.arrays import Indices, Vector
from olgame.engine import comparators
from olgame.engine.verdicts import rounding
from olgame.errors import BadInput
from olgame.games import ExpertsGame, Game, Summary
from olgame.players import Adversary, BanditLearner, Learner, LinearLearner
from olgame.players.occupant import overrides
from olgame.players.randomness import long_loans
from olgame.players.table import Table, checked_seed
from olgame.progress import Progress


@dataclass(repr=False)
class Match:
    """A finished match. It also has the figures of its `summary`, and the moves if they were recorded."""

    game: Game
    learner: str
    adversary: str
    seed: int
    repeat: int
    summary: Summary
    compiled: bool
    """Whether both players ran as native code."""
    curve: Vector
    """The regret after each of `curve_rounds`: every round, or 1000 evenly spaced ones."""
    curve_rounds: Indices
    bound: float | None = None
    """The learner's proven bound on this match's regret, or None where its theorem does not apply."""
    bound_kind: str | None = None
    """Whether the bound holds "always", "expected" or with "high_probability"."""
    mixture_regret: float | None = None
    """The regret to the mixture of the learner's second goal, if it has one."""
    mixture_bound: float | None = None
    learner_drew: bool = False
    """Whether the learner drew a random number, or the game drew one for it."""
    moves: dict[str, Any] = field(default_factory=dict)
    """The recorded moves by name. Row t holds round t + 1, so its weights were played before its losses."""
    why_no_bound: str | None = None
    """Why the learner's theorem does not apply, where the adversary is the reason."""

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and "moves" in vars(self):
            if name in self.moves:
                return self.moves[name]
            if hasattr(self.summary, name):
                return getattr(self.summary, name)
            if not self.moves and name in ("weights", *self.game.board.rows, *self.game.board.columns):
                raise AttributeError(f"this match has no {name}: play it with record=True")
        raise AttributeError(f"a match has no attribute {name!r}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.moves, *(name for name in dir(self.summary) if name[0] != "_")]

    def __repr__(self) -> str:
        bound = "no bound" if self.bound is None else f"bound {self.bound:.6g}"
        bound += f" ({self.why_no_bound})" if self.why_no_bound else ""
        kind = f" ({self.bound_kind})" if self.bound_kind not in (None, "always") else ""
        alarm = ", BOUND BROKEN" * self.broken
        return f"<{self.learner} against {self.adversary}: regret {self.regret:.6g}, {bound}{kind}{alarm}>"

    @property
    def regret(self) -> float:
        """The learner's loss minus the best action's. It can be negative."""
        return self.summary.regret

    @property
    def loss(self) -> float:
        """The learner's total loss."""
        return self.summary.loss

    def regret_to(self, mixture: Any) -> float:
        """The learner's loss minus that of a fixed distribution over the actions."""
        return self.summary.regret_to(mixture)

    def regret_to_best_mixture(self) -> float:
        """The learner's loss minus that of the best fixed weights. The experts game must be recorded."""
        if isinstance(self.game, ExpertsGame):
            advice, outcomes = self._recorded("advice"), self._recorded("outcomes")
            return self.loss - comparators.best_mixture(advice, outcomes, self.game.scoring).loss
        if not len(self.summary.totals):
            raise BadInput("the linear game has no actions to mix")
        return self.regret  # the loss is linear in the weights, so no mixture beats the best action

    def regret_to_switching(self, switches: int) -> float:
        """The learner's loss minus that of the best sequence of actions with at most so many switches."""
        if not len(self.summary.totals):
            raise BadInput("the linear game has no actions to switch between")
        return self.loss - comparators.best_switching(self._recorded("losses"), switches)

    def _recorded(self, name: str) -> Any:
        if name not in self.moves:
            raise BadInput(f"this comparison needs the match's {name}: play it with record=True")
        return self.moves[name]

    @property
    def broken(self) -> bool:
        """Whether a bound that should always hold failed. The other kinds are judged over repeats."""
        goals = (self.regret, self.bound), (self.mixture_regret, self.mixture_bound)
        return self.bound_kind == "always" and any(
            regret is not None
            and bound is not None
            and regret > bound + rounding(self.summary.horizon, self.loss, regret)
            for regret, bound in goals
        )


def play(
    game: Game,
    learner: Learner,
    adversary: Adversary,
    *,
    seed: int = 0,
    repeat: int = 0,
    record: bool = False,
) -> Match:
    """Play one match. Its draws depend on `seed` and `repeat` alone. `record=True` keeps every move.

    >>> from olgame import HedgeGame
    >>> from olgame.adversaries import Oscillating
    >>> from olgame.agents import RWM
    >>> play(HedgeGame(n=2, horizon=1000), RWM(), Oscillating())
    <RWM against Oscillating: regret 2.32699, bound 39.56>
    """
    seed, repeat = checked_seed("seed", seed), checked_seed("repeat", repeat)
    if learner is None or adversary is None:
        raise BadInput("a match needs a learner and an adversary, not None")
    with Progress("Playing", getattr(game, "horizon", 1)) as progress:
        table = Table(game, learner, adversary)
        table.board.keep_curve()
        if record:
            table.board.keep_moves()
        table.start(seed, repeat)
        run(table, progress.advance)
        match = finish(table, seed, repeat)
    table.close()
    return match


def run(table: Table, advance: Callable[[int], None], stop: int | None = None) -> None:
    """Play on to round `stop`, or to the end. `advance` is told the rounds played, now and then."""
    board, stop = table.board, table.game.horizon if stop is None else stop
    done = board.t
    if done >= stop:
        return

    def report(t: int) -> None:
        nonlocal done
        rounds, done = t - done, t
        advance(rounds)

    board.on_beat = report
    try:
        if drawing := [seat.randomness for seat in board.seats() if seat.randomness]:
            with long_loans(drawing):
                table.play(stop)
        else:
            table.play(stop)
    finally:
        board.on_beat = interrupts.answer
    report(stop)


def finish(table: Table, seed: int, repeat: int) -> Match:
    """The result of the match on the table, held against the learner's theorems."""
    board = table.board
    summary = board.summary()
    match = Match(
        table.game,
        board.learner.name,
        board.nature.name,
        seed,
        repeat,
        summary,
        table.is_compiled,
        curve=board.curve[: board.marked].copy() if board.marked else np.zeros(0),
        curve_rounds=board.marks[: board.marked],
        learner_drew=board.learner_drew(),
        moves=board.moves() if board.recording else {},
    )
    match.bound, match.bound_kind, match.mixture_regret, match.mixture_bound = theorems(table, summary)
    if match.bound is None and summary.margin is not None and summary.margin <= 0:
        if table.learner and overrides(type(table.learner.player), Learner, "bound"):
            errs = int(summary.best_loss)
            fault = f"errs in {errs} round{'s' * (errs != 1)}" if errs else "has no margin"
            match.why_no_bound = f"the adversary's declared separator {fault}"
    elif match.bound is None and table.learner and isinstance(table.learner.player, LinearLearner):
        match.why_no_bound = table.learner.running.why_no_bound(summary)
    if match.bound is None and table.game.kind == "bandit" and not summary.oblivious:
        if theorems(table, replace(summary, oblivious=True))[0] is not None:
            match.why_no_bound = "the adversary reads the weights, so it may be adaptive"
    return match


def states_theorem(cls: type) -> bool:
    role = BanditLearner if issubclass(cls, BanditLearner) else Learner
    return any(overrides(cls, role, name) for name in ("guarantee", "bound", "second_goal"))


def theorems(table: Table, summary: Summary) -> tuple[float | None, str | None, float | None, float | None]:
    """The learner's bound and its kind, then its regret to its own mixture and the bound on that."""
    if table.learner is None or not table.board.theorems_apply():
        return None, None, None, None
    learner = table.learner.running
    try:
        bound, goal = _as_bound(learner.bound(summary)), learner.second_goal()
        second: tuple[float | None, float | None] = (None, None)
        if goal is not None:
            second = summary.regret_to(goal[0]), _as_bound(goal[1])
    except Exception as error:
        error.add_note(f"raised by the bound of {table.board.learner.name}")
        raise
    kind = learner.bound_kind
    if kind != "always" and kind not in ("expected", "high_probability"):
        raise BadInput(f"bound_kind must be 'always', 'expected' or 'high_probability', not {kind!r}")
    if table.board.samples():
        if kind == "high_probability":  # the draws add a risk that it does not cover
            return None, None, second[0], None
        kind = "expected"
    return bound, None if bound is None and goal is None else kind, *second


def _as_bound(value: Any) -> float | None:
    if value is None:
        return None
    if not (type(value) is float or isinstance(value, numbers.Real)) or value != value:
        raise BadInput(f"a bound must be a number or None, not {value!r}")
    return None if value == np.inf else float(value)
