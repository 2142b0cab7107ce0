"""Small buffers, cut from one block so that a match's records lie together in the processor's cache."""

import threading
from typing import Any

import numpy as np

_BLOCK = 4096  # words
_SMALL = 64
_LINE = 8


class _Block(threading.local):
    """One for each thread, so that two threads' matches share no cache line."""

    words: Any = None
    address = 0
    used = _BLOCK


_block = _Block()


def _aligned(length: int) -> tuple[Any, int]:
    memory = np.zeros(length + _LINE, np.int64)
    address = memory.__array_interface__["data"][0]
    skip = -address % 64 // 8
    return memory[skip : skip + length], address + 8 * skip


def allocate(length: int, step: int = 1) -> tuple[Any, int]:
    """Zeroed 64-bit words that start at a multiple of `step` words, and their address."""
    if length > _SMALL:
        return _aligned(length)
    block = _block
    start = block.used + -block.used % step
    if start + length > _BLOCK:
        (block.words, block.address), start = _aligned(_BLOCK), 0
    block.used = start + length
    return block.words[start : start + length], block.address + 8 * start


def zeros(length: int) -> Any:
    """A vector of floats. One of several has its cache lines to itself, since it is stored in whole lanes."""
    words = allocate(1)[0] if length == 1 else allocate(length + -length % _LINE, _LINE)[0]
    return words[:length].view(float)
