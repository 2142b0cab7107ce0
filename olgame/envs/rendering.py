"""What a spectator sees of a match in progress, as text or as a frame."""

from typing import Any

import numpy as np

from olgame.core.table import Table
from olgame.pictures import MAX_LISTED, Panel, Scene, picture_of


def render(table: Table, mode: str) -> Any:
    """A string for "ansi"; for "rgb_array", an array of 480 x 800 x 3 bytes."""
    scene = _scene(table)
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


def _scene(table: Table) -> Scene:
    board, summary, picture = table.board, table.summary(), picture_of(table.game)
    return Scene(
        f"{picture.title}: {board.t:,} of {board.horizon:,} rounds played",
        f"{picture.figures(board, summary)}   regret {summary.regret:z,.3f}",
        picture.across,
        picture.panels(board, summary),
        board.horizon,
        np.concatenate([[0], board.marks[: board.marked], [board.t]]),
        np.concatenate([[0.0], board.curve[: board.marked], [summary.regret]]),
    )
