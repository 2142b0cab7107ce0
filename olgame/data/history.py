"""Each round's predictions and weights."""

import os
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from olgame.arrays import Matrix, Vector
from olgame.catalogue import built_in
from olgame.engine import play
from olgame.errors import BadInput
from olgame.players import HedgeLearner, Learner
from olgame.players.occupant import cast_for
from olgame.text import printable

if TYPE_CHECKING:
    import polars as pl


def frames(found: Any, only: str | None = None) -> "Iterator[pl.DataFrame]":
    """A frame for each series and learner of a `Ranking`, with a row for each round."""
    import polars as pl

    names = {row.name for row in found.standings if row.player and not row.error and only in (None, row.name)}
    if not names:
        raise BadInput("only a learner that finished its match has a history")
    for part in found.parts():
        for frame in _frames(part, [row for row in part.standings if row.name in names]):
            if part.rounds.series is not None:  # an expert may be missing from one series
                weights = [f"weight_{printable(name)}" for name in found.columns]
                absent = {name: pl.lit(None, pl.Float64) for name in weights if name not in frame.columns}
                series = pl.lit(part.rounds.series).alias("series")
                frame = frame.with_columns(**absent).select(series, pl.exclude(weights), *weights)
            yield frame


def _frames(found: Any, learners: list[Any]) -> "Iterator[pl.DataFrame]":
    import polars as pl

    rounds, game, table = found.rounds, found.game, found.rounds.table
    order = np.arange(game.horizon) % len(rounds.rows)
    rows = np.append(rounds.rows[order], rounds.future)
    shared = {"round": np.arange(1, len(rows) + 1), table.unit: table.places[rows]}
    for name in (rounds.time or [name for name, why in rounds.left_out.items() if why == "dates"])[:1]:
        shared["date"] = table.column(name).gather(rows)
    if game.kind in ("experts", "linear"):
        answers = np.append(rounds.answers[order], np.full(len(rounds.future), np.nan))
        shared["label" if game.kind == "linear" else "outcome"] = answers
    paid = "loss" if found.units.sign > 0 else "gain"
    names = [f"weight_{printable(name)}" for name in rounds.columns]
    names += ["bias"] * (game.width - len(names))
    for row in learners:
        moves = play(game, row.player, found.adversary, seed=found.seed, record=True).moves
        if game.kind == "hedge":
            own = {paid: np.einsum("ti,ti->t", moves["weights"], rounds.values)}
        elif game.kind == "bandit":
            drawn = moves["actions"]
            own = {"action": np.array(rounds.columns)[drawn], paid: rounds.values[order, drawn]}
        else:
            own = {"prediction": found.units.unscale(moves["predictions"])}
        weights = moves.get("weights", np.full((game.horizon, game.width), np.nan))
        if len(rounds.future):
            predictions, used = _predict_ahead(found, row.player, rounds.ahead)
            own["prediction"], weights = np.append(own["prediction"], predictions), np.vstack([weights, used])
        frame = pl.DataFrame(shared | own | dict(zip(names, weights.T, strict=True)), nan_to_null=True)
        yield frame.select(pl.lit(row.name).alias("learner"), pl.all())


def _predict_ahead(found: Any, learner: Learner, forecasts: Matrix) -> tuple[Vector, Matrix]:
    """Predictions and weights for rows with no outcome yet. Each is played as the one next round."""
    game = found.game.with_horizon(found.game.horizon + 1)
    predictions, weights = np.full(len(forecasts), np.nan), np.full(forecasts.shape, np.nan)
    try:
        cast_for(game, learner, Learner)
    except BadInput:  # it was at the longest horizon that it can play
        return predictions, weights
    past = found.adversary
    outcomes = np.append(past.outcomes, 0.0)  # it comes after the prediction, so any will do
    # These predict a weighted mean, with weights that depend only on who is absent.
    averages = isinstance(learner, (HedgeLearner, built_in(Learner)["Gradient"]))
    played: dict[bytes, tuple[float, Any]] = {}
    for i, row in enumerate(forecasts):
        key = (np.isnan(row) if averages else row).tobytes()
        if key not in played:
            nature = type(past)(
                advice=np.vstack([past.advice, found.units.scale(row).clip(0, 1)]), outcomes=outcomes
            )
            moves = play(game, learner, nature, seed=found.seed, record=True).moves
            played[key] = (
                moves["predictions"][-1],
                moves["weights"][-1].copy() if "weights" in moves else np.nan,
            )
        scaled, weights[i] = played[key]
        predictions[i] = weights[i] @ np.nan_to_num(row) if averages else found.units.unscale(scaled)
    return predictions, weights


def checked_path(path: str | os.PathLike[str], sources: Iterable[Any]) -> Path:
    target = Path(path).expanduser()
    if not os.fspath(path) or target.is_dir() or os.fspath(path).endswith(("/", os.sep)):
        raise BadInput(f"cannot write {os.fspath(path)!r}: name a file, such as rounds.csv")
    for source in (Path(source).expanduser() for source in sources):
        if target.exists() and source.exists() and target.samefile(source):
            raise BadInput(f"cannot write {path}: it is the data itself; choose another name")
    return target


def save(found: Any, path: str | os.PathLike[str]) -> None:
    import polars as pl

    target = checked_path(path, found.sources)
    device = target.exists() and not target.is_file()
    # A failure halfway must not cost the file that was there.
    draft = target if device else target.resolve().with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            if target.suffix.lower() == ".parquet":
                pl.concat(frames(found)).write_parquet(file)
            else:
                for i, frame in enumerate(frames(found)):
                    # A spreadsheet runs what starts like a formula, unless an apostrophe comes first.
                    text = (
                        pl.col(pl.String).str.replace_all(r"\p{Cc}", " ").str.replace(r"^(\s*[=+@-])", "'$1")
                    )
                    frame.with_columns(text).write_csv(file, include_header=i == 0, quote_style="non_numeric")
        if not device:
            draft.replace(target.resolve())
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        if not device and os.path.exists(draft):
            draft.unlink()
