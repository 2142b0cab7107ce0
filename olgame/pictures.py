"""What plots and rendered frames show of a game. The defaults work from its spaces alone."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from olgame.arrays import Matrix, Vector
from olgame.core import LEARNER, NATURE, Summary
from olgame.errors import BadInput

MAX_LISTED = 10


@dataclass
class Panel:
    """A row of numbers in a frame."""

    name: str
    round: int  # the round they belong to, or 0 if there are none yet
    values: Vector
    signed: bool = False
    least_top: float = 0.0  # its axis reaches at least this high
    levels: dict[str, float] = field(default_factory=dict)  # single numbers on the same scale

    @property
    def title(self) -> str:
        return f"{self.name}, round {self.round}" if self.round else self.name


@dataclass
class Scene:
    """A frame of a match in progress."""

    heading: str
    figures: str
    across: str  # what the panels have a number for
    panels: list[Panel]
    horizon: int
    rounds: Vector
    regrets: Vector


class Series(NamedTuple):
    """One side's moves over a match, with a row for each round."""

    name: str
    table: Matrix
    low: float = -np.inf
    high: float = np.inf


class Picture:
    """A game that knows better sets its `Picture` to a subclass. Each method is optional."""

    across: ClassVar[str] = "index"
    """What a row has a number for."""
    comparator: ClassVar[str] = "best loss"
    Narrator: ClassVar[Any] = None
    """A subclass of `olgame.attacks.Narrator`, which explains an attack in the game's own words."""

    def __init__(self, game: Any) -> None:
        self.game = game

    @property
    def title(self) -> str:
        name = type(self.game).__name__
        return f"{name.removesuffix('Game')} game"

    def natures(self, match: Any) -> Series:
        """What `plots.losses` draws of a recorded match."""
        return self._widest(match, NATURE)

    def learners(self, match: Any) -> Series:
        """What `plots.weights` draws of a recorded match."""
        return self._widest(match, LEARNER)

    def plane(self, match: Any, ax: Any) -> Any:
        """What `plots.perceptron` draws of a recorded match."""
        raise BadInput(
            f"this plot draws labelled points in two dimensions, which {self.game!r} does not have"
        )

    def gaps(self, match: Any) -> dict[str, Vector]:
        """What `plots.gap` draws of a recorded match: by label, a gap for each round."""
        raise BadInput(f"this plot draws the gap to an equilibrium, which {self.game!r} does not have")

    def frontier(self, limits: Vector) -> Vector | None:
        """What `plots.trade_off` draws under the learners, if it is known.

        It is the least regret that a learner can guarantee, within each limit on its regret to the average.
        """
        return None

    def panels(self, board: Any, summary: Summary) -> list[Panel]:
        """The rows of a frame."""
        return [
            self.panel(board, name) for side in (LEARNER, NATURE) for name in self.game.protocol.moves(side)
        ][:3]

    def figures(self, board: Any, summary: Summary) -> str:
        """The line of a frame that comes before the regret."""
        return f"loss {summary.loss:,.3f}   {self.comparator} {summary.best_loss:,.3f}"

    def panel(self, board: Any, name: str, title: str | None = None) -> Panel:
        """A move as it was last played, or a part of the state as it was last shown."""
        slot, made = board.values[name], (name in step.turn.plays for step in board.steps[: board.turn])
        low, high = slot.space.bounds
        top = max(-low, high) if slot.space.reach == slot.space.bounds else 0.0
        return Panel(title or name.capitalize(), board.t + any(made), slot.values, low < 0, top)

    def _widest(self, match: Any, side: str) -> Series:
        spaces = self.game.protocol.spaces
        name = max(reversed(self.game.protocol.moves(side)), key=lambda name: spaces[name].size)
        space = spaces[name]
        ends = space.bounds if space.reach == space.bounds else ()
        return Series(space.noun or name, match.moves[name].reshape(-1, space.size), *ends)


def picture_of(game: Any) -> Picture:
    return (game.Picture or Picture)(game)
