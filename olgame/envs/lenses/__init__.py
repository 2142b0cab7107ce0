"""The observations and actions of each seat of each game."""

from olgame.envs.lens import Lens
from olgame.envs.lenses.experts import ExpertsLearnerLens, ExpertsNatureLens
from olgame.envs.lenses.hedge import BanditLearnerLens, HedgeLearnerLens, HedgeNatureLens
from olgame.envs.lenses.linear import LinearLearnerLens, LinearNatureLens

LENSES: dict[tuple[str, str], type[Lens]] = {
    ("hedge", "learner"): HedgeLearnerLens,
    ("hedge", "nature"): HedgeNatureLens,
    ("bandit", "learner"): BanditLearnerLens,
    ("bandit", "nature"): HedgeNatureLens,
    ("experts", "learner"): ExpertsLearnerLens,
    ("experts", "nature"): ExpertsNatureLens,
    ("linear", "learner"): LinearLearnerLens,
    ("linear", "nature"): LinearNatureLens,
}
