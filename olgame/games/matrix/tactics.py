"""How the row is attacked. The column then cares only for the row's regret, and not for its own losses."""

from typing import Any

from olgame.attacks import Tactics
from olgame.catalogue import built_in
from olgame.core import NATURE, Adversary


class MatrixTactics(Tactics):
    opening_method = "best responses"

    def blind(self) -> Adversary:
        return built_in(NATURE)["BestResponse"]()  # type: ignore[return-value]

    def figures_in_common(self) -> dict[str, Any]:
        return super().figures_in_common() | {"n": self.game.rows}
