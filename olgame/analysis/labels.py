"""The labels of games and players in results."""

import re
from typing import Any

from olgame.core import Game
from olgame.errors import BadInput

PAIR = ["game", "learner", "adversary"]  # the columns whose labels name a pairing
Row = dict[str, Any]


def names(frame: Any, column: str) -> list[str]:
    """The labels in a column, in the order in which they first appear."""
    return frame[column].drop_nulls().unique(maintain_order=True).to_list()


def label_among(part: Any, labels: list[str]) -> str:
    """The label of a game or a player. An object whose label others share might be any of them."""
    if isinstance(part, str):
        return part
    label = repr(part) if isinstance(part, Game) else str(getattr(part, "label", part))
    alike = [other for other in labels if re.fullmatch(re.escape(label) + r"( #\d+)?", other)]
    if len(alike) > 1:
        raise BadInput(f"{label!r} could be any of {alike}; pass one of these labels")
    return label
