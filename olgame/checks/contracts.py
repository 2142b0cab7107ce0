"""The contracts, and how each is tried."""

import numbers
from typing import Any

import numpy as np

from olgame.attacks.counterexamples import find_counterexample
from olgame.attacks.minimax import DEFAULT_MARGIN
from olgame.catalogue import everyone
from olgame.checks import traces
from olgame.engine import run
from olgame.engine.verdicts import MIN_REPEATS
from olgame.errors import BrokenContract, CompileError, IllegalMove, describe
from olgame.games import Game
from olgame.names import as_player
from olgame.players import Adversary, Learner, Player
from olgame.players.occupant import cast_for
from olgame.players.table import Table
from olgame.progress import Progress
from olgame.tournaments import tournament
from olgame.tournaments.pairings import Pairing, pair_up

COMPILE, ERROR, MOVE = "compile error", "exception", "illegal move"
RANDOMNESS, STATE, BOUND = "randomness outside self.rng", "state survives a match", "bound fails"
CONTRACTS = COMPILE, ERROR, MOVE, RANDOMNESS, STATE, BOUND
_BROKEN_BY: dict[type, str] = {CompileError: COMPILE, IllegalMove: MOVE}
_MAX_COMPARED = 10**6  # moves recorded to compare two matches


def check(player: Any, game: Game) -> None:
    """Play a custom player against every built-in opponent, and raise `BrokenContract` if it misbehaves.

    The error names each contract that it breaks: it compiles, raises nothing, makes legal moves, draws only
    from `self.rng`, keeps no state from one match to the next and, for a learner, stays within its bounds.
    """
    player = as_player(player)
    side = Adversary if isinstance(player, Adversary) else Learner
    cast_for(game, player, side)
    if side is Learner:
        pairings = pair_up(game, [player], everyone(game, Adversary))
    else:
        pairings = pair_up(game, everyone(game, Learner), [player])
    failures: dict[str, str] = {}
    suspect = pairings[-1]
    with Progress(f"Checking {player.label}", len(pairings)) as progress:
        for pairing in pairings:
            for contract, evidence in _try(player, pairing).items():
                suspect = pairing if contract == BOUND and BOUND not in failures else suspect
                failures.setdefault(contract, evidence)
            progress.advance(1)
            if COMPILE in failures:
                break
        if side is Learner and failures.keys() <= {BOUND}:  # otherwise no match could be shown again
            failures |= _refuted(suspect, failures.get(BOUND))
    if failures:
        raise BrokenContract(player.label, {name: failures[name] for name in CONTRACTS if name in failures})


def _try(player: Player, pairing: Pairing) -> dict[str, str]:
    failures: dict[str, str] = {}
    try:
        failures |= _repeatable(player, pairing)
        _moves(pairing, pairing.game.horizon, seed=1, record=False)
    except Exception as error:
        return failures | {_BROKEN_BY.get(type(error), ERROR): describe(error)}
    bounded = _bounded(pairing) if isinstance(player, Learner) else {}
    if failures:  # which are why a tournament refuses it
        bounded.pop(ERROR, None)
    return failures | bounded


def _moves(pairing: Pairing, rounds: int, seed: int, record: bool = True) -> Table:
    """A table on which the first `rounds` have been played."""
    table = Table(pairing.game, pairing.learner, pairing.adversary)
    if record:
        table.board.keep_moves()
    table.start(seed, 0)
    run(table, Progress("", 1).advance, rounds)
    return table


def _repeatable(player: Player, pairing: Pairing) -> dict[str, str]:
    """The same seed must give the same moves, whatever was played in between."""
    rounds = min(pairing.game.horizon, max(1, _MAX_COMPARED // pairing.game.width))
    pairing = pairing._replace(game=pairing.game.with_horizon(rounds))
    before = traces.snapshot(player)
    first = _moves(pairing, rounds, seed=0)
    leftovers = traces.changed(player, before)
    seat = first.board.learner if isinstance(player, Learner) else first.board.nature
    generators = [
        name for held in seat.family if held.randomness for name in held.randomness.generators_drawn()
    ]
    # One round in between, so that a count which survives cannot come round to where it began.
    _moves(pairing, 1, seed=1, record=False)
    differs = _first_difference(first, _moves(pairing, rounds, seed=0))

    failures = {}
    opponent = pairing.labels[2 if isinstance(player, Learner) else 1]
    again = f"the same seed gave other moves against {opponent}"
    if generators:
        failures[RANDOMNESS] = f"it draws from {', '.join(generators)}; draw from self.rng"
    if differs and leftovers:
        failures[STATE] = f"{', '.join(leftovers)} changed, and {again}; set such state on self, in reset()"
    elif counters := [
        name for name in leftovers if isinstance(leftovers[name], numbers.Number)
    ]:  # it may steer a later match, or a longer one
        failures[STATE] = f"{', '.join(counters)} changed during a match; set such state on self, in reset()"
    if differs and not failures:
        failures[RANDOMNESS] = f"{again}, from round {differs}; draw from self.rng, and keep state on self"
    return failures


def _first_difference(a: Table, b: Table) -> int | None:
    rounds = []
    for ours, theirs in zip(a.board.moves().values(), b.board.moves().values(), strict=True):
        unequal = ~np.isclose(ours, theirs, rtol=0, atol=0, equal_nan=True)
        rounds += np.flatnonzero(unequal.reshape(len(ours), -1).any(axis=1))[:1].tolist()
    return min(rounds) + 1 if rounds else None


def _bounded(pairing: Pairing) -> dict[str, str]:
    learner = pairing.learner
    sure = learner.bound_kind == "always" and not getattr(pairing.game, "sample", False)
    results = tournament(*pairing[:3], repeats=3 if sure else 5 * MIN_REPEATS, jobs=1)
    for error in results.failures["error"][:1]:
        return {ERROR: error}
    for row in results.broken.iter_rows(named=True):
        return {BOUND: f"against {row['adversary']}: {row['evidence']}"}
    return {}


def _refuted(suspect: Pairing, evidence: str | None) -> dict[str, str]:
    """A short sequence on which the bound fails, after the evidence that there is so far."""
    margin = DEFAULT_MARGIN if suspect.game.kind == "linear" else None
    found = find_counterexample(suspect.game, suspect.learner, suspect.adversary, margin, seed=0)
    if found is None:
        return {}
    return {BOUND: f"{evidence}; shrunk: {found}" if evidence else str(found)}
