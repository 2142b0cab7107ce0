"""Plays the repeats of one pairing, and turns them into rows."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from olgame.engine import run
from olgame.engine.match import theorems
from olgame.errors import CompileError, describe
from olgame.players.table import Table
from olgame.tournaments.pairings import Pairing

if TYPE_CHECKING:
    import polars as pl

_PLAYED = {
    "repeat": "Int64",
    "regret": "Float64",
    "loss": "Float64",
    "bound": "Float64",
    "bound_kind": "String",
    "mixture_regret": "Float64",
    "mixture_bound": "Float64",
    "mistakes": "Int64",
    "updates": "Int64",
    "compiled": "Boolean",
    "error": "String",
}


def play_batch(
    pairing: Pairing, seed: int, repeats: Sequence[int], advance: Callable[[int], None]
) -> "pl.DataFrame":
    """A row for each repeat. A match that fails has its error in its row, and costs no other match."""
    rows: list[tuple[Any, ...]] = []
    table = None
    for repeat in repeats:
        try:
            table = table or Table(pairing.game, pairing.learner, pairing.adversary)
            table.start(seed, repeat)
            run(table, advance)
            summary = table.board.summary()
            figures = (
                summary.regret,
                summary.loss,
                *theorems(table, summary),
                summary.mistakes,
                summary.updates,
            )
            rows.append((repeat, *figures, table.is_compiled, None))
        except CompileError as error:  # it would fail the same way again, and slowly
            rows += [_failure(later, describe(error)) for later in repeats[len(rows) :]]
            break
        except (Exception, SystemExit) as error:
            rows.append(_failure(repeat, describe(error)))
    if table is not None:
        table.close()
    return _frame(pairing, seed, rows)


def _failure(repeat: int, error: str) -> tuple[Any, ...]:
    return repeat, *[None] * (len(_PLAYED) - 2), error


def _frame(pairing: Pairing, seed: int, rows: list[tuple[Any, ...]]) -> "pl.DataFrame":
    import polars as pl

    game, learner, adversary = (pl.lit(label) for label in pairing.labels)
    played = pl.DataFrame(rows, {name: getattr(pl, kind) for name, kind in _PLAYED.items()}, orient="row")
    numbers = {"n": pairing.game.width, "horizon": pairing.game.horizon}
    return played.select(
        game.alias("game"),
        *(pl.lit(value, pl.Int64).alias(name) for name, value in numbers.items()),
        learner.alias("learner"),
        adversary.alias("adversary"),
        pl.lit(seed, pl.Int64).alias("seed"),
        pl.all(),
    )
