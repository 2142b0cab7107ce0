"""The columns of a tournament's frame."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from olgame.tournaments.pairings import Pairing

if TYPE_CHECKING:
    import polars as pl

CURVE_POINTS = 100
CURVE_REPEATS = 100  # later repeats keep no curve

# What a match gives, in the order in which a batch lists it.
PLAYED = {
    "repeat": "Int64",
    "regret": "Float64",
    "loss": "Float64",
    "bound": "Float64",
    "bound_kind": "String",
    "mixture_regret": "Float64",
    "mixture_bound": "Float64",
    "uniform_regret": "Float64",
    "mistakes": "Int64",
    "updates": "Int64",
    "compiled": "Boolean",
    "error": "String",
}


def failure(repeat: int, error: str) -> tuple[Any, ...]:
    return repeat, *[None] * (len(PLAYED) - 2), error


def played_frame(
    rows: Sequence[tuple[Any, ...]], curves: dict[int, Any], once: bool = False
) -> "pl.DataFrame":
    import polars as pl

    columns = zip(PLAYED.items(), zip(*rows, strict=True) if rows else [()] * len(PLAYED), strict=True)
    series = [pl.Series(name, values, getattr(pl, kind)) for (name, kind), values in columns]
    kept = [curves.get(row[0]) for row in rows] if curves else None
    curve = pl.lit(None, pl.List(pl.Float64)) if kept is None else pl.Series(kept, dtype=pl.List(pl.Float64))
    return pl.DataFrame(series).with_columns(played_once=pl.lit(once), curve=curve)


def spread(played: "pl.DataFrame", repeats: Any) -> "pl.DataFrame":
    """The row of a match that draws nothing, as the row of each of these repeats."""
    import polars as pl

    copies = played.drop("curve")[np.zeros(len(repeats), np.int64)].with_columns(repeat=pl.Series(repeats))
    # Its curve is kept once.
    return copies.join(played.select("repeat", "curve"), on="repeat", how="left", maintain_order="left")


def labelled(played: "pl.DataFrame", pairing: Pairing, seed: int) -> "pl.DataFrame":
    import polars as pl

    game, learner, adversary = pairing.labels
    risk = pl.when(pl.col("bound_kind") == "high_probability").then(pl.lit(pairing.learner.risk, pl.Float64))
    return played.select(
        pl.lit(game).alias("game"),
        pl.lit(pairing.game.width, pl.Int64).alias("n"),
        pl.lit(pairing.game.horizon, pl.Int64).alias("horizon"),
        pl.lit(learner).alias("learner"),
        pl.lit(adversary).alias("adversary"),
        pl.lit(seed, pl.Int64).alias("seed"),
        pl.all(),
        risk.alias("risk"),
    )
