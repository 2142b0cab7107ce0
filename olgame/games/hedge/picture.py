"""What is drawn of the Hedge game."""

from typing import Any

from olgame.core import Summary
from olgame.pictures import MAX_LISTED, Panel, Picture


class HedgePicture(Picture):
    across, comparator = "action", "best action"

    def panels(self, board: Any, summary: Summary) -> list[Panel]:
        return [self.weights(board), self.panel(board, "losses"), self.totals(summary)]

    def weights(self, board: Any, name: str = "weights") -> Panel:
        panel = self.panel(board, name, "Weights")
        panel.least_top = float(self.game.n <= MAX_LISTED)
        return panel

    def totals(self, summary: Summary) -> Panel:
        return Panel("Total losses", summary.horizon, summary.totals, least_top=1.0)
