"""Finds how to beat a learner, in any game."""

from olgame.attacks.explanations import Narrator
from olgame.attacks.goal import checked_goal
from olgame.attacks.response import Response, best_response
from olgame.attacks.result import Attack
from olgame.attacks.run import attack, checked_budget, minimax_value, worst_adversary
from olgame.attacks.search.switching import best_switches
from olgame.attacks.tactics import Tactics, Value
from olgame.attacks.target import Finding, Target

__all__ = [
    "Attack",
    "Finding",
    "Narrator",
    "Response",
    "Tactics",
    "Target",
    "Value",
    "attack",
    "best_response",
    "best_switches",
    "checked_budget",
    "checked_goal",
    "minimax_value",
    "worst_adversary",
]
