"""Online learners against adversaries: regret, worst cases and proven bounds."""

import importlib
import typing

from olgame import numerics, plots
from olgame.arrays import Indices, Matrix, Vector
from olgame.attacks import Attack, attack
from olgame.attacks.minimax import value as minimax_value
from olgame.checks import check
from olgame.data import Comparison, replay
from olgame.engine import Match, play
from olgame.engine.comparators import best_mixture, best_switching
from olgame.envs import Autopilot, Policy, RecordRegret, RecordVectorRegret, aec_env, parallel_env
from olgame.errors import BadInput, BrokenContract, CompileError, IllegalMove, NotPlaying, OlgameError
from olgame.games import BanditGame, ExpertsGame, Game, HedgeGame, LinearGame, Pinball, Summary
from olgame.players import (
    Adversary,
    BanditLearner,
    ExpertsAdversary,
    ExpertsLearner,
    HedgeAdversary,
    HedgeLearner,
    Learner,
    LinearAdversary,
    LinearLearner,
    Player,
    compiled,
    state,
)
from olgame.tournaments import Results, load, sweep, tournament

__all__ = [
    "Adversary",
    "Attack",
    "Autopilot",
    "BadInput",
    "BanditGame",
    "BanditLearner",
    "BrokenContract",
    "Comparison",
    "CompileError",
    "ExpertsAdversary",
    "ExpertsGame",
    "ExpertsLearner",
    "Game",
    "HedgeAdversary",
    "HedgeGame",
    "HedgeLearner",
    "IllegalMove",
    "Indices",
    "Learner",
    "LinearAdversary",
    "LinearGame",
    "LinearLearner",
    "Match",
    "Matrix",
    "NotPlaying",
    "OlgameError",
    "Pinball",
    "Player",
    "Policy",
    "RecordRegret",
    "RecordVectorRegret",
    "Results",
    "Summary",
    "Vector",
    "aec_env",
    "attack",
    "best_mixture",
    "best_switching",
    "check",
    "compiled",
    "load",
    "minimax_value",
    "numerics",
    "parallel_env",
    "play",
    "plots",
    "replay",
    "state",
    "sweep",
    "tournament",
]

if not typing.TYPE_CHECKING:  # which would take any misspelt name for an attribute

    def __getattr__(name: str) -> object:
        """`og.agents` and `og.adversaries` import this package, so they load on first use."""
        if name in ("agents", "adversaries"):
            return importlib.import_module(f"olgame.{name}")
        raise AttributeError(f"module 'olgame' has no attribute {name!r}")
