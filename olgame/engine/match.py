"""One match, and its result."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from olgame import interrupts, native
from olgame.arrays import Indices, Vector
from olgame.core import LEARNER, NATURE, Game, Summary
from olgame.core.board import CURVE_POINTS, curve_rounds
from olgame.core.gauges import python_gauge
from olgame.core.limits import checked_seed
from olgame.core.measure import Measure, OfMatch
from olgame.core.randomness import long_loans
from olgame.core.roles import checked_game
from olgame.core.table import Table
from olgame.engine.measuring import named_measures
from olgame.engine.recordings import measure_recorded
from olgame.engine.theorems import bound_on, kind_of_bound, natures_bound, states_theorem, theorems
from olgame.engine.verdicts import rounding
from olgame.errors import BadInput
from olgame.names import as_player
from olgame.progress import Progress

_STATES = "learner_state", "adversary_state", "game_state"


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
    opening: dict[str, Any] = field(default_factory=dict)
    """The moves that were made once, before the first round."""
    regrets: Vector | None = None
    """If it was recorded, the regret after every round."""
    why_no_bound: str | None = None
    """Why the learner's theorem does not apply, where the adversary is the reason."""
    measures: dict[str, float] = field(default_factory=dict)
    """The value of each measure that was asked for, by name."""
    bounds: dict[str, float] = field(default_factory=dict)
    """The learner's proven bounds on those of them for which it has one."""
    adversary_bound: float | None = None
    """Where a learner takes nature's seat, its proven bound on its own regret."""
    learner_member: str | None = None
    """If the learner is a mixture, the label of the member that it drew."""
    adversary_member: str | None = None
    learner_state: Any = None
    """The learner as the match left it. A pickled match keeps none of these three."""
    adversary_state: Any = None
    game_state: Any = None
    _paid: Vector | None = None  # in each round, if it was recorded

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and "moves" in vars(self):
            if name in self.moves:
                return self.moves[name]
            if name in self.opening and getattr(self.summary, name, None) is None:
                return self.opening[name]
            if hasattr(self.summary, name):
                return getattr(self.summary, name)
            if name in self.game.comparisons():
                return functools.partial(self.game.comparisons()[name], self)
            if not self.moves and name in self.game.protocol.recorded:
                raise AttributeError(f"this match has no {name}: play it with record=True")
        raise AttributeError(f"a match has no attribute {name!r}")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _STATES}

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.moves, *(name for name in dir(self.summary) if name[0] != "_")]

    def __repr__(self) -> str:
        bound = "no bound" if self.bound is None else f"bound {self.bound:.6g}"
        bound += f" ({self.why_no_bound})" if self.why_no_bound else ""
        kind = f" ({self.bound_kind})" if self.bound_kind not in (None, "always") else ""
        rest = "".join(
            f"; {name} {value:.6g}" + (f", bound {self.bounds[name]:.6g}" if name in self.bounds else "")
            for name, value in self.measures.items()
        )
        rest += ", BOUND BROKEN" * self.broken
        sides = (self.learner, self.learner_member), (self.adversary, self.adversary_member)
        learner, adversary = (f"{member} from {label}" if member else label for label, member in sides)
        return f"<{learner} against {adversary}: regret {self.regret:.6g}, {bound}{kind}{rest}>"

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

    def recorded(self, name: str) -> Any:
        """The recorded moves of this name, or an error that says how to record them."""
        if name not in self.moves:
            raise BadInput(f"this comparison needs the match's {name}: play it with record=True")
        return self.moves[name]

    def _measured(self, measure: Measure) -> float:
        return measure_recorded(measure, self)

    @property
    def broken(self) -> bool:
        """Whether a bound that should always hold failed. The other kinds are judged over repeats."""
        goals = [(self.regret, self.bound), (self.mixture_regret, self.mixture_bound)]
        goals += [(self.measures[name], bound) for name, bound in self.bounds.items()]
        return self.bound_kind == "always" and any(
            regret is not None
            and bound is not None
            and regret > bound + rounding(self.summary.horizon, self.loss, regret)
            for regret, bound in goals
        )


def play(
    game: Game,
    learner: Any,
    adversary: Any,
    *,
    seed: int = 0,
    repeat: int = 0,
    record: bool = False,
    measures: Any = None,
) -> Match:
    """Play one match.

    Parameters
    ----------
    game
        A game, such as `HedgeGame(n=2, horizon=1000)`.
    learner, adversary
        Each a player, a name such as `"EWA(eta=0.1)"`, or a function that makes its side's one move.
    seed, repeat
        The match's draws depend on these alone.
    record
        Whether to keep every move, under its name.
    measures
        More numbers to work out, by name: each one of `olgame.measures`, or a function of a recorded match.

    Returns
    -------
    Match
        The regret and the learner's bound, the moves if recorded, the measures, and each side's final state.

    Examples
    --------
    >>> from olgame import HedgeGame
    >>> from olgame.adversaries import Oscillating
    >>> from olgame.agents import RWM
    >>> play(HedgeGame(n=2, horizon=1000), RWM(), Oscillating())
    <RWM against Oscillating: regret 2.32699, bound 39.56>
    """
    game, seed, repeat = checked_game(game), checked_seed("seed", seed), checked_seed("repeat", repeat)
    if learner is None or adversary is None:
        raise BadInput("a match needs a learner and an adversary, not None")
    measures = named_measures(measures)
    with Progress("Playing", game.horizon) as progress:
        table = Table(game, as_player(learner, LEARNER), as_player(adversary, NATURE))
        if record:
            table.board.keep_moves()
        table.keep_curve(game.horizon if record else CURVE_POINTS)
        places = {name: keep_measure(table, measure) for name, measure in measures.items()}
        table.start(seed, repeat)
        run(table, progress.advance)
        match = _finish(table, record)
        match.measures = {name: table.measured(place) for name, place in places.items()}
        bounds = {name: bound_on(table, measure, match.summary) for name, measure in measures.items()}
        match.bounds = {name: bound for name, bound in bounds.items() if bound is not None}
        if match.bounds:
            match.bound_kind = kind_of_bound(table)
    table.close()
    return match


def run(
    table: Table, advance: Callable[[int], None], stop: int | None = None, followers: Sequence[Table] = ()
) -> None:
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
        drawing = table.randomness()
        with long_loans(drawing) if drawing else contextlib.nullcontext():
            table.play(stop, followers=followers)
    finally:
        board.on_beat = interrupts.answer
    report(stop)


def keep_measure(table: Table, measure: Measure) -> int:
    """Have the table keep any measure, from its next match on. Returns its place, for `table.measured`."""
    if not isinstance(measure, OfMatch):
        return table.keep_measure(measure)
    measure.for_game(table.game)  # so that it refuses a game before the match
    if measure.needs_moves:
        table.keep_curve(table.game.horizon)
        table.board.keep_moves()
    return table.board.keep_gauge(python_gauge(measure.label, functools.partial(_measure_of, table, measure)))


def _measure_of(table: Table, measure: OfMatch) -> float:
    match = _finish(table, measure.needs_moves)
    # The function may keep or change what it is given, and the table goes on using its own.
    match.moves = {name: rows.copy() for name, rows in match.moves.items()}
    match.summary.totals = match.summary.totals.copy()
    value = measure.of(match)
    if (number := native.number(value)) is None:
        raise BadInput(f"the measure {measure.label} must return a number, not {value!r:.60}")
    return number


def _finish(table: Table, record: bool) -> Match:
    """The result of the match on the table, held against the learner's theorems."""
    board, summary = table.board, table.summary()
    is_whole = board.marked == board.horizon
    rounds = curve_rounds(board.horizon) if is_whole else board.marks[: board.marked]
    match = Match(
        table.game,
        board.learner.name,
        board.nature.name,
        board.rules.seed,
        board.rules.repeat,
        summary,
        table.is_compiled,
        curve=board.curve[rounds - 1] if is_whole else board.curve[: board.marked].copy(),
        curve_rounds=rounds,
        opening=board.opening_moves(),
        regrets=board.curve[: board.t].copy() if record and len(board.curve) == board.horizon else None,
        learner_drew=board.learner_drew(),
        learner_member=next(iter(board.learner.drawn), None),
        adversary_member=next(iter(board.nature.drawn), None),
        moves=board.moves() if record else {},
        _paid=board.payments() if record else None,
    )
    match.bound, match.bound_kind, match.mixture_regret, match.mixture_bound = theorems(table, summary)
    match.adversary_bound = natures_bound(table, summary)
    if match.bound is None and table.learner:
        learner = table.learner.running
        if table.is_at_home:
            match.why_no_bound = board.rules.occupant.running.why_no_bound(learner, summary)
        elif states_theorem(type(learner)) and (role := learner._role()) and not board.learner.has_mixture():
            match.why_no_bound = f"the learner's theorem is about {role._home.__name__}"
    for name, seat in zip(_STATES, (board.learner, board.nature, board.rules), strict=True):
        setattr(match, name, seat.occupant and seat.occupant.final_state())
    return match
