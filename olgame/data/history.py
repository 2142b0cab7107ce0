"""Each round's predictions and weights."""

import os
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from olgame.engine import play
from olgame.errors import BadInput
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
    if found.dataset.answer:
        answers = np.append(rounds.answers[order], np.full(len(rounds.future), np.nan))
        shared[found.dataset.answer] = answers
    names = [f"weight_{printable(name)}" for name in rounds.columns]
    names += ["bias"] * (game.width - len(names))
    for row in learners:
        moves = play(game, row.player, found.adversary, seed=found.seed, record=True).moves
        own, weights = found.dataset.history(found, row.player, moves, order)
        frame = pl.DataFrame(shared | own | dict(zip(names, weights.T, strict=True)), nan_to_null=True)
        yield frame.select(pl.lit(row.name).alias("learner"), pl.all())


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
