"""Names the contracts that a custom player or game breaks."""

from olgame.checks.contracts import CONTRACTS, check

__all__ = ["CONTRACTS", "check"]
