"""Five pollsters predict FiveThirtyEight's approval rating. The data ships with River: pip install river."""

import polars as pl
from river import datasets

import olgame as og

# The file has a date column too, which sets the order of the rounds.
found = og.replay(datasets.TrumpApproval().path, target="five_thirty_eight")
print(found)

best = next(row for row in found.standings if row.player)
print(f"\nThe last weights of {best.name}:")
for name, weight in found.history(best.name).select(pl.col("^weight_.*$")).row(-1, named=True).items():
    print(f"  {name.removeprefix('weight_'):<16}{weight:.3f}")
