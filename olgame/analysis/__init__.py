"""Statistics and tables of a tournament's matches."""
