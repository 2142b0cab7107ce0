"""Names the contracts that a custom player breaks."""

from olgame.checks.contracts import CONTRACTS, check

__all__ = ["CONTRACTS", "check"]
