"""The built-in learners. Each file in this folder is found without being listed."""

from typing import TYPE_CHECKING, Any

if __name__ != "olgame.agents":  # a second name would make a second copy of every class
    raise ImportError(f"import this package as olgame.agents, not as {__name__}")

from olgame.catalogue import discover

_found = discover(__name__)
globals().update(_found)
__all__ = list(_found)

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...
