"""Looks for a bad sequence by replaying the learner, which gives a lower bound on its worst case."""
