"""Finds how to beat a learner, and the geometry that an adversary with a margin needs."""

from olgame.attacks import geometry
from olgame.attacks.finder import Finding, blind, search
from olgame.attacks.result import Attack
from olgame.attacks.verdict import attack, checked_budget, worst_adversary

__all__ = ["Attack", "Finding", "attack", "blind", "checked_budget", "geometry", "search", "worst_adversary"]
