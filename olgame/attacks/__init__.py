"""Finds how to beat a learner, and the geometry that an adversary with a margin needs."""

from olgame.attacks import geometry
from olgame.attacks.finder import Finding, blind, search

__all__ = ["Finding", "blind", "geometry", "search"]
