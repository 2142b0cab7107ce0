"""The proven worst case over losses of 0 and 1."""
