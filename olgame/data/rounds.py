"""The rounds of one series, in the data's own units, and how they are scaled to [0, 1]."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from olgame.arrays import Indices, Matrix, Vector
from olgame.errors import BadInput

if TYPE_CHECKING:
    from olgame.data.input_table import InputTable

ENOUGH_ROWS = 8  # fewer rows may rise, or miss the outcomes, by chance
# A cell is wild if it lies this many times the others' range from them. Scaling to it would shrink their
# squared errors a hundredfold.
_WILD = 10


@dataclass(frozen=True)
class Units:
    """Converts between the data's own units and a game's [0, 1]."""

    metric: str
    """The name of the figure that ranks the learners."""
    total: str
    """What totals, regrets and bounds are sums of."""
    low: float = 0.0
    width: float = 1.0
    factor: float = 1.0
    """One of the game's units of loss, in the data's."""
    offset: float = 0.0
    """The loss in each round that scaling took away."""
    sign: int = 1
    """-1 for gains, since a gain is a negative loss."""

    def scale(self, values: Any) -> Any:
        scaled = values - self.low
        scaled /= self.width
        scaled += 0.0  # the largest gain would be a loss of -0.0
        scaled.flags.writeable = False  # so that a player need not copy it
        return scaled

    def unscale(self, values: Any) -> Any:
        return np.asarray(values) * self.width + self.low

    def loss(self, scaled: float, rounds: int) -> float:
        return scaled * self.factor + self.offset * rounds

    def score(self, loss: float, rounds: int) -> float:
        """The metric, for a total loss in the data's units."""
        mean = self.sign * loss / rounds + 0.0
        return math.sqrt(max(mean, 0.0)) if self.metric == "RMSE" else mean


@dataclass
class Rounds:
    """The rows that can be played, in the order of play."""

    table: "InputTable"
    rows: Indices
    """Each round's row in the table."""
    columns: list[str]
    left_out: dict[str, str]
    values: Matrix
    """Forecasts, losses, gains or points."""
    answers: Vector
    """Outcomes, or labels of -1 and +1. A table of losses has none."""
    target: str | None = None
    time: list[str] = field(default_factory=list)
    """The columns that gave the order."""
    order: str = "as given"
    series: str | None = None
    cells: Any = None
    """In long format, the row of each of `values`, or -1."""
    outcomes_table: "tuple[InputTable, Indices] | None" = None
    """The second table that holds the target, and its row for each row of the first."""
    notes: list[str] = field(default_factory=list)
    future: Indices = field(default_factory=lambda: np.zeros(0, np.int64))
    """The table's rows after the last outcome, which are predicted but not scored."""
    ahead: Matrix = field(default_factory=lambda: np.zeros((0, 0)))
    """Their forecasts."""

    def keep(self, which: Indices) -> None:
        """Keep these rounds, in this order."""
        self.rows, self.values = self.rows[which], self.values.take(which, axis=0)
        self.answers = self.answers if self.target is None else self.answers[which]
        self.cells = None if self.cells is None else self.cells[which]

    def set_aside_future(self) -> None:
        end = len(self.answers) - int(np.isnan(self.answers[::-1]).argmin())
        forecast = ~np.isnan(self.values[end:]).all(axis=1)
        self.future, self.ahead = self.rows[end:][forecast], self.values[end:][forecast]
        if len(self.future):
            self.notes.append(f"Rows after the last outcome, which --out predicts: {len(self.future):,}")

    def drop(self, unwanted: Any, reason: str) -> None:
        if unwanted.all():
            raise self.table.error(f"every row has {reason}")
        if unwanted.any():
            self.notes.append(self.table.note_left_out(self.rows[unwanted], reason))
            self.keep(np.flatnonzero(~unwanted))

    def _place(self, faults: Any) -> tuple[int, int, int]:
        """The round and the column of the first fault, and its row in the table."""
        i, column = divmod(int(faults.argmax()), len(self.columns))
        own = -1 if self.cells is None else self.cells[i, column]
        return i, column, int(self.rows[i] if own < 0 else own)

    def refuse_gaps(self, cause: str) -> None:
        if (gaps := np.isnan(self.values)).any():
            _, column, row = self._place(gaps)
            if self.cells is None:
                raise self.table.gap(self.columns[column], row, cause)
            raise self.table.error(f"this round has no value for {self.columns[column]!r}, {cause}", row)

    def refuse(self, faults: Any, cause: str) -> None:
        """Name the first of the `values` that is marked as a fault, if any is."""
        if faults.any():
            i, column, row = self._place(faults)
            raise self.table.error(
                f"column {self.columns[column]!r} holds {self.values[i, column]:.12g}, {cause}", row
            )

    def refuse_outside(self, low: float, high: float, cause: str) -> None:
        self.refuse((self.values < low) | (self.values > high), cause)
        if (faults := (self.answers < low) | (self.answers > high)).any():
            i = int(faults.argmax())
            table, row = self.table, self.rows[i]
            if self.outcomes_table:
                table, pairs = self.outcomes_table
                row = pairs[row]
            raise table.error(f"the outcome is {self.answers[i]:.12g}, {cause}", row)

    def span(self, given: Any) -> tuple[float, float]:
        """The range that is mapped onto [0, 1]: the given one, or [0, 1] itself, or the data's."""
        if given is None:
            return self._own_span()
        try:
            low, high = map(float, given)
        except (TypeError, ValueError):
            raise BadInput(f"the range must be two numbers, low and high, not {given!r}") from None
        if not 0 < high - low < 1e150:
            raise BadInput(f"the range must be finite, with its low end first, not {low:g} to {high:g}")
        self.refuse_outside(low, high, f"outside the range {low:.12g} to {high:.12g}")
        return low, high

    def _own_span(self) -> tuple[float, float]:
        lows, highs = np.fmin.reduce(self.values, axis=1), np.fmax.reduce(self.values, axis=1)
        if self.target is not None:
            lows, highs = np.minimum(lows, self.answers), np.maximum(highs, self.answers)
        low, high = float(lows.min()), float(highs.max())
        if not high - low < 1e150:
            raise self.table.error(f"its range, {low:g} to {high:g}, is too wide to square")
        if low >= 0 and high <= 1:
            return 0.0, 1.0
        least, largest = -_largest_ordinary(-lows, -highs), _largest_ordinary(highs, lows)
        self.refuse_outside(
            least,
            largest,
            f"far from the others, which lie from {least:.12g} to {largest:.12g}, so learners would see no "
            "difference between those; correct it, give it to --missing if it marks a missing value, or "
            f"play it with --range {low!r} {high!r}",
        )
        return low, high if high > low else low + max(1.0, abs(low))


def _largest_ordinary(highs: Vector, lows: Vector) -> float:
    """The largest value below any wide gap that sets a few rounds apart from all the others."""
    few = min(max(2, len(highs) // 10), len(highs) // 3)
    tail, floor = np.sort(np.partition(highs, -few - 1)[-few - 1 :]), np.partition(lows, few)[few]
    wild = (np.diff(tail) > _WILD * (tail[:-1] - floor)) & (tail[:-1] > floor)
    return float(tail[wild.argmax() if wild.any() else -1])


def apart(values: Vector, outcomes: Vector) -> bool:
    """Whether they all lie above the outcomes or all below. Any forecast may, if the outcome is constant."""
    least, largest = np.fmin.reduce(outcomes), np.fmax.reduce(outcomes)
    return bool(least < largest and (np.fmin.reduce(values) > largest or np.fmax.reduce(values) < least))
