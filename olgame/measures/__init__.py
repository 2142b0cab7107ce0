"""Numbers about a match. Each can be an attack's goal or limit, a tournament's column, or a reward."""

from olgame.core.measure import Measure
from olgame.measures.sequences import BestLoss, PathLength
from olgame.measures.swaps import InternalRegret, SwapRegret
from olgame.measures.theorems import BoundExcess
from olgame.measures.totals import MixtureRegret, QuantileRegret, Regret
from olgame.measures.tracking import DynamicRegret, IntervalRegret, SwitchingRegret

__all__ = [
    "BestLoss",
    "BoundExcess",
    "DynamicRegret",
    "InternalRegret",
    "IntervalRegret",
    "Measure",
    "MixtureRegret",
    "PathLength",
    "QuantileRegret",
    "Regret",
    "SwapRegret",
    "SwitchingRegret",
]
