"""Plays a match to its end, and holds it against the learner's theorem."""

from olgame.engine.match import Match, play, run

__all__ = ["Match", "play", "run"]
