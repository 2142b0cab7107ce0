"""Matches on disk, and the fingerprints that tell whether they still hold."""
