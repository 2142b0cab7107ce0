"""What is drawn of the bandit game."""

from typing import Any

from olgame.core import Summary
from olgame.games.hedge.picture import HedgePicture


class BanditPicture(HedgePicture):
    def figures(self, board: Any, summary: Summary) -> str:
        return f"last draw {board.values['actions'].read()}   " * (board.t > 0) + super().figures(
            board, summary
        )
