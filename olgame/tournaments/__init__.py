"""Every learner against every adversary."""

from olgame.tournaments.results import Results
from olgame.tournaments.run import tournament

__all__ = ["Results", "tournament"]
