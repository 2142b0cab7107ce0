"""Every learner against every adversary."""

from olgame.tournaments.pairings import sweep
from olgame.tournaments.results import Results
from olgame.tournaments.run import load, tournament

__all__ = ["Results", "load", "sweep", "tournament"]
