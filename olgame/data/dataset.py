"""How a table is played in a game."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from olgame.arrays import Indices, Matrix
from olgame.catalogue import built_in
from olgame.core import NATURE, Learner
from olgame.data.comparison import Comparison
from olgame.data.rounds import Rounds, Units


@dataclass
class Dataset:
    """A game that `replay` can play sets its `Dataset` to a subclass. The fields are `replay`'s options."""

    holds: ClassVar[str]
    """What its table holds: "losses", "returns", "forecasts" with outcomes, or "points" with labels."""
    columns: ClassVar[str]
    """What the columns are, as a heading."""
    answer: ClassVar[str | None] = None
    """What the target is."""
    best_column: ClassVar[str | None] = None
    """The name of the comparator that is one column."""

    game: Any  # the game's class
    range: Any = None
    loss: Any = None
    gains: bool = False
    bias: bool = False
    passes: int = 1
    seed: int = 0
    read_as: str | None = None

    def prepare(self, parts: list[Rounds]) -> str | None:
        """Optional: change each series' rounds while they are in the order of time, and return a note."""
        return None

    def compare(self, rounds: Rounds) -> Comparison:
        """The game, the adversary that plays the rounds, and the comparators' standings."""
        raise NotImplementedError

    def history(
        self, found: Comparison, learner: Learner, moves: dict[str, Any], order: Indices
    ) -> tuple[dict[str, Any], Matrix]:
        """A learner's own columns for each round, and its weights. `order` has each round's row."""
        weights = moves.get("weights", np.full((found.game.horizon, found.game.width), np.nan))
        return {"prediction": found.units.unscale(moves["predictions"])}, weights

    def rivals(self, players: list[Any]) -> tuple[list[Any], dict[str, Any]]:
        """The built-in learners to rank, and further candidates by label, of which only the best is shown."""
        return players, {}

    def comparison(self, game: Any, rounds: Rounds, units: Units, span: Any, **moves: Any) -> Comparison:
        """A comparison with no standings yet, whose adversary replays these moves."""
        adversary: Any = built_in(NATURE)["Replay"](**moves)
        return Comparison(game, adversary, self, units, span, rounds=rounds, seed=self.seed)
