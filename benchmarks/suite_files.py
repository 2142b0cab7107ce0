"""Reading a million rounds of forecasts, against Polars' own read of the same file."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from timing import cost, race

from olgame.data import read_table
from olgame.data.rounds import gather

ROWS, EXPERTS = 1_000_000, 10


def ratios():
    rng = np.random.default_rng(0)
    names = [*(f"model_{i}" for i in range(EXPERTS)), "load"]
    plain = pl.from_numpy(rng.normal(50_000, 5000, (ROWS, EXPERTS + 1)).round(4), names)
    stamps = pl.Series("date", np.datetime64("2000-01-01", "ms") + np.arange(ROWS) * 60_000)
    gaps = [plain[name].clone().scatter(rng.choice(ROWS, ROWS // 100), None) for name in names[:-1]]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "forecasts.csv"
        for work, frame, options in (
            ("numbers", plain, {}),
            ("an accent in the header", plain.rename({"model_0": "modèle"}), {}),
            ("dates and gaps", pl.DataFrame([stamps, *gaps, plain["load"]]), {}),
            ("semicolons and decimal commas", plain, {"separator": ";", "decimal_comma": True}),
        ):
            frame.write_csv(path, **options)
            yield against_polars(work, path, options)


def against_polars(work, path, options):
    def ours():  # up to the arrays that are played: the layout, the choice of columns and the checks
        return gather("experts", read_table(path), None, "load", None, None, None)

    assert ours().values.shape == (ROWS, EXPERTS)
    mine, theirs = race(ours, lambda: pl.read_csv(path, **options), tries=3)
    return cost(f"A CSV file of a million rows, {work}: Polars", mine, theirs, at_most=2)
