"""A tournament as one HTML page, which needs no other file, no network and no script."""

from olgame.reports.page import write

__all__ = ["write"]
