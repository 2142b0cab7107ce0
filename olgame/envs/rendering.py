"""What a spectator sees of a match in progress, as text or as a frame."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from olgame.arrays import Vector

MAX_LISTED = 10


@dataclass
class Panel:
    """A number for each action, expert or coordinate."""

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
    heading: str
    figures: str
    across: str  # what the panels have a number for
    panels: list[Panel]
    horizon: int
    rounds: Vector
    regrets: Vector


def render(board: Any, mode: str) -> Any:
    """A string for "ansi"; for "rgb_array", an array of 480 x 800 x 3 bytes."""
    scene = _scene(board)
    if mode == "ansi":
        rows = [f"{panel.title + ':':<26} {_listed(panel)}" for panel in scene.panels]
        return "\n".join([scene.heading, *rows, scene.figures, ""])
    from olgame.envs.frames import draw  # Matplotlib is slow to import

    return draw(scene)


def _listed(panel: Panel) -> str:
    values = panel.values
    if not panel.round:
        return "none yet"
    if len(values) <= MAX_LISTED:
        text = " ".join(f"{value:7.3f}" if abs(value) < 1e9 else f"{value:.2e}" for value in values)
    else:
        low, high = np.nanargmin(values), np.nanargmax(values)
        text = f"min {values[low]:.4g} at {low}, mean {np.nanmean(values):.4g}, "
        text += f"max {values[high]:.4g} at {high}"
    return text + "".join(f"  {name} {level:.3f}" for name, level in panel.levels.items())


def _scene(board: Any) -> Scene:
    game, t, best = board.game, board.t, board.best_loss()
    across, panels, figures = _VIEWS[game.kind](board, best)
    return Scene(
        f"{game.kind.capitalize()} game: {t:,} of {game.horizon:,} rounds played",
        f"{figures}   regret {board.loss - best:z,.3f}",
        across,
        panels,
        game.horizon,
        np.concatenate([[0], board.marks[: board.marked], [t]]),
        np.concatenate([[0.0], board.curve[: board.marked], [board.loss - best]]),
    )


def _weights(board: Any, round_: int) -> Panel:
    move = board.learner.move
    return Panel("Weights", round_, move / (move.sum() or 1), least_top=float(len(move) <= MAX_LISTED))


def _totals(board: Any) -> Panel:
    return Panel("Total losses", board.t, board.totals, least_top=1.0)


def _hedge(board: Any, best: float) -> tuple[str, list[Panel], str]:
    losses = Panel("Losses", board.t, board.nature.move, least_top=1.0)
    panels = [_weights(board, board.t + board.turn), losses, _totals(board)]
    return "action", panels, f"loss {board.loss:,.3f}   best action {best:,.3f}"


def _bandit(board: Any, best: float) -> tuple[str, list[Panel], str]:
    across, panels, figures = _hedge(board, best)
    return across, panels, f"last draw {board.action}   {figures}" if board.t else figures


def _experts(board: Any, best: float) -> tuple[str, list[Panel], str]:
    t, turn, scorer = board.t, board.turn, board.scorer
    forecasts = np.where(board.absent * board.absences, np.nan, board.nature.move)
    advice = Panel("Advice", t + (turn > 0), forecasts, least_top=1.0)
    figures = f"loss {board.loss:,.3f}   best expert {best:,.3f}"
    if turn == 2:
        advice.levels = {"prediction": board.nature.given}
    elif t and turn == 0:
        advice.levels = {"prediction": board.nature.given, "outcome": scorer.given}
    elif t:  # the advice is already the next round's
        figures = f"last prediction {board.nature.given:.3f}, outcome {scorer.given:.3f}   {figures}"
    losses = Panel("Losses", t, scorer.move, least_top=1.0)
    middle = _weights(board, t + (turn == 2)) if board.learner.weighs else losses
    return "expert", [advice, middle, _totals(board)], figures


def _linear(board: Any, best: float) -> tuple[str, list[Panel], str]:
    panels = [
        Panel("Weights w", board.t + board.turn, board.learner.move, signed=True),
        Panel("Point x", board.t, board.nature.move, signed=True),
    ]
    label = f"last label {board.learner.given:+.0f}   " if board.t else ""
    return "coordinate", panels, f"{label}mistakes {board.loss:,.0f}   updates {board.updates:,}"


_VIEWS = {"hedge": _hedge, "experts": _experts, "linear": _linear, "bandit": _bandit}
