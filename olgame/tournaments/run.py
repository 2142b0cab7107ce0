"""Runs a tournament."""

from typing import Any

from olgame.games import Game
from olgame.games.base import whole_number
from olgame.players.table import checked_seed
from olgame.progress import Progress
from olgame.tournaments.batches import play_batch
from olgame.tournaments.pairings import pair_up
from olgame.tournaments.results import Results

MAX_MATCHES = 10**8


def tournament(game: Game, learners: Any, adversaries: Any, *, repeats: int = 1, seed: int = 0) -> Results:
    """Play every learner against every adversary. A player is an object or a name.

    Every pairing meets the same draws in the same repeat, and `play` reproduces any row. A player that
    raises costs only its own matches, which keep the error in place of a regret.
    """
    import polars as pl

    pairings, seed = pair_up(game, learners, adversaries), checked_seed("seed", seed)
    repeats = whole_number("repeats", repeats, 1, MAX_MATCHES // len(pairings))
    with Progress("Playing the tournament", len(pairings) * repeats * game.horizon) as progress:
        frame = pl.concat([play_batch(p, seed, range(repeats), progress.advance) for p in pairings])
    return Results(frame, {pairing.labels[1]: pairing.learner.risk for pairing in pairings})
