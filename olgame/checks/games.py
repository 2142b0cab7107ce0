"""The contracts of a game, and how each is tried."""

import contextlib
from typing import Any

import numpy as np

from olgame.catalogue import built_in
from olgame.checks import traces
from olgame.core import NATURE, Game
from olgame.core.table import Table

COMPARATOR = "comparator"
_MAX_COMPARED = 10**6  # moves recorded to compare two matches


def faults(game: Game, randomness: str, state: str) -> dict[str, str]:
    """Play it between random players. An illegal or infinite value raises."""
    game = game.with_horizon(min(game.horizon, max(1, _MAX_COMPARED // game.width)))
    before = traces.snapshot(game)
    first, generators = _trace(game, 0)
    leftovers, found = traces.changed(game, before), {}
    if not np.isfinite(first["loss"]) or not np.isfinite(first["best_loss"]):
        found[COMPARATOR] = (
            f"a match ended with the loss {first['loss']} and the best loss {first['best_loss']}"
        )
    _trace(game.with_horizon(1), 1)
    if name := _differing(first, _trace(game, 0)[0]):
        again = f"the same seed gave another {name}"
        if leftovers:
            found[state] = f"{', '.join(leftovers)} changed, and {again}; set such state on self, in reset()"
        else:
            found[randomness] = f"{again}; draw from self.rng, and keep state on self"
    elif name := _differing(first, _trace(game, 0, curve=True)[0]):
        found[COMPARATOR] = f"calling best_loss() during the match changed its {name}; it must change nothing"
    if generators:
        found[randomness] = f"it draws from {', '.join(generators)}; draw from self.rng"
    return found


def _trace(game: Game, seed: int, curve: bool = False) -> tuple[dict[str, Any], list[str]]:
    """All that a match leaves, and the other generators than `rng` that the game drew from."""
    player = built_in(NATURE)["Random"]()
    with contextlib.closing(Table(game, player, player)) as table:
        table.board.keep_moves()
        table.keep_curve(game.horizon * curve)
        table.start(seed, 0)
        table.play(game.horizon)
        summary, drawn = table.summary(), traces.generators_drawn(table.board.rules)
        return table.board.moves() | {"loss": summary.loss, "best_loss": summary.best_loss}, drawn


def _differing(ours: dict[str, Any], theirs: dict[str, Any]) -> str | None:
    return next((name for name in ours if not np.array_equal(ours[name], theirs[name], equal_nan=True)), None)
