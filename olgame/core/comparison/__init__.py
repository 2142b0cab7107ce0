"""The net under the compiler: a user's compiled class is compared with its plain self."""

from olgame.core.comparison.verdict import require_same_play

__all__ = ["require_same_play"]
