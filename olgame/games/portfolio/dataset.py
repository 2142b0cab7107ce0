"""A table of prices or returns, in the portfolio game."""

from typing import Any

import numpy as np

from olgame.arrays import Indices, Matrix
from olgame.core import Learner
from olgame.core.spaces import MAX_COORDINATE
from olgame.data import Comparison, Dataset, Rounds, Units
from olgame.data.rounds import ENOUGH_ROWS
from olgame.errors import BadInput
from olgame.games.portfolio.comparator import best_portfolio
from olgame.games.portfolio.summary import wealth_after

# How each reading writes a rise of 2%, and the least number that it allows.
_READINGS = {
    "prices": ("100, then 102", 0.0),
    "ratios": ("1.02", 0.0),
    "changes": ("0.02 or 2%", -1.0),
    "percent": ("2", -100.0),
    "logs": ("0.0198", -np.inf),
}
_CHOICES = ", ".join(f"{name} ({example})" for name, (example, _) in _READINGS.items())
_NO_RETURN = 20  # even in percent, in a table that never shows a loss


class _Wealth(Units):
    def score(self, loss: float, rounds: int) -> float:
        return wealth_after(loss)


class PortfolioDataset(Dataset):
    holds, columns, best_column = "returns", "Assets", "best asset"

    def prepare(self, parts: list[Rounds]) -> str:
        if self.read_as is None and (volumes := [n for n in parts[0].columns if "volume" in n.lower()]):
            raise parts[0].table.error(
                f"column {volumes[0]!r} looks like no asset's price; choose the assets with --columns, "
                "or give --read-as to play them all"
            )
        if self.read_as is None and not all(_are_prices(part.values) for part in parts):
            raise parts[0].table.error(
                "the numbers do not show whether they are prices or returns, and of which kind; give "
                f"--read-as with the way that it writes a rise of 2%: {_CHOICES}"
            )
        reading = "prices" if self.read_as is None else str(self.read_as)
        if reading not in _READINGS:
            raise BadInput(f"--read-as must name the way that a rise of 2% is written: {_CHOICES}")
        if reading in ("prices", "percent"):
            _refuse_percent_signs(parts[0])
        for part in parts:
            _turn_into_ratios(part, reading)
        low, high = min(part.values.min() for part in parts), max(part.values.max() for part in parts)
        moves = f"moves of {100 * (low - 1):+.3g}% to {100 * (high - 1):+.3g}% a round"
        return f"Read as {reading}, with {moves}" + "; --read-as changes that" * (self.read_as is None)

    def compare(self, rounds: Rounds) -> Comparison:
        returns, units = rounds.values, _Wealth("wealth", "the logarithms of each day's growth", sign=-1)
        found = self.comparison(self.game(*returns.shape[::-1]), rounds, units, None, returns=returns)
        with np.errstate(divide="ignore"):  # an asset may be ruined
            totals = -np.log(returns).sum(axis=0)
        found.add_comparator("best asset", totals.min(), rounds.columns[totals.argmin()])
        found.add_comparator("uniform portfolio", -np.log(returns.mean(axis=1)).sum())
        weights, loss = best_portfolio(returns)
        found.add_comparator("best constant portfolio", loss, weights=weights)
        return found

    def history(
        self, found: Comparison, learner: Learner, moves: dict[str, Any], order: Indices
    ) -> tuple[dict[str, Any], Matrix]:
        growth = np.einsum("ti,ti->t", moves["weights"], moves["returns"])
        with np.errstate(divide="ignore", over="ignore"):
            return {"growth": growth, "wealth": np.exp(np.log(growth).cumsum())}, moves["weights"]


def _are_prices(values: Matrix) -> bool:
    """Whether they are too large and too steady for returns. Any returns could be prices that are pegged."""
    if len(values) < 2 or values.min() <= 0 or values.max() <= _NO_RETURN:
        return False
    logs = np.log(values)
    is_steady = ((np.diff(logs, axis=0) ** 2).mean(axis=0) <= (logs**2).mean(axis=0) / 10).all()
    return bool(is_steady and (len(values) >= ENOUGH_ROWS or values.min() > _NO_RETURN))


def _refuse_percent_signs(rounds: Rounds) -> None:
    """The table has already read 2% as 0.02."""
    table = rounds.table
    for name in table.columns:
        if name not in rounds.left_out and table.has_percent_signs(name):
            raise table.error(f"column {name!r} has percent signs; if 2% is a rise, give --read-as changes")


def _turn_into_ratios(rounds: Rounds, reading: str) -> None:
    values, least = rounds.values, _READINGS[reading][1]
    rounds.refuse_outside(least, np.inf, f"but {reading} are at least {least:g}; correct it, or --read-as")
    with np.errstate(over="ignore"):
        if reading == "prices":
            if len(values) < 2:
                raise rounds.table.error("it takes two rows of prices to make one return")
            rounds.keep(np.arange(1, len(values)))
            before, after = values[:-1], values[1:]
            rounds.refuse((before == 0) & (after > 0), "after a price of 0, from which no asset recovers")
            values = np.divide(after, before, out=np.zeros_like(after), where=before > 0)
        elif reading == "logs":
            values = np.exp(values)
        elif reading != "ratios":
            values = 1 + values / -least
    rounds.refuse(values > MAX_COORDINATE, "which is a rise by a factor of more than 1e150")
    is_lost = np.broadcast_to(~values.any(axis=1, keepdims=True), values.shape)
    rounds.refuse(is_lost, "and no other asset keeps a value either; correct the row, or delete it")
    rounds.values = values
