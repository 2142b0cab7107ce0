"""What wrappers do to observations and actions, apart from any environment.

A transform takes a stack, with a row for each match, and its own state. It returns both anew.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from olgame.errors import BadInput

Transform = Callable[[Any, Any], tuple[Any, Any]]


@dataclass
class FrameStack:
    size: int
    padding: Any  # what came before the first observation; None for that observation itself
    axis: int | None  # along which the frames are joined; None for a new one

    def __call__(self, stack: Any, frames: Any) -> tuple[Any, Any]:
        if frames is None:
            before = stack if self.padding is None else np.broadcast_to(self.padding, stack.shape)
            frames = (before,) * self.size
        frames = (*frames[1:], stack)
        return np.stack(frames, 1) if self.axis is None else np.concatenate(frames, self.axis), frames


@dataclass
class Normalise:
    mean: Any
    deviation: Any
    limit: float
    is_fitted: bool

    def __call__(self, stack: Any, state: None) -> tuple[Any, None]:
        return np.clip((stack - self.mean) / self.deviation, -self.limit, self.limit).astype(np.float32), None


@dataclass
class Cast:
    """As when values are written to an array that was made for their space."""

    dtype: str

    def __call__(self, stack: Any, state: None) -> tuple[Any, None]:
        return np.asarray(stack, self.dtype), None


@dataclass
class Apply:
    """A wrapper's own function, of a whole stack or of each row."""

    function: Callable[[Any], Any]
    is_batched: bool

    def __call__(self, stack: Any, state: None) -> tuple[Any, None]:
        if self.is_batched:
            return self.function(stack), None
        return stacked([self.function(row) for row in rows_of(stack)]), None


def stacked(rows: list[Any]) -> Any:
    """Dictionaries and tuples are stacked part by part, as in a vector environment."""
    if isinstance(first := rows[0], dict):
        return {key: stacked([row[key] for row in rows]) for key in first}
    if isinstance(first, tuple) and not all(map(np.isscalar, first)):
        return tuple(stacked(list(parts)) for parts in zip(*rows, strict=True))
    return np.array(rows)


def rows_of(stack: Any) -> list[Any]:
    if isinstance(stack, dict):
        return [dict(zip(stack, row, strict=True)) for row in rows_of(tuple(stack.values()))]
    if isinstance(stack, tuple):
        return list(zip(*map(rows_of, stack), strict=True))
    return list(np.array(stack))  # a copy, since a wrapper may write to it, and a frame stack may hold it


def wrapped(
    policy: Any, observing: list[Transform], acting: list[Transform], observation: Any, state: Any = None
) -> tuple[Any, Any]:
    """Call a policy's function from beneath its wrappers. The state is theirs and the function's."""
    *kept, memory = state or [None] * (len(observing) + 1)
    stack = observation if policy.batched else observation[None]
    for place, transform in enumerate(observing):
        stack, kept[place] = transform(stack, kept[place])
    seen = stack if policy.batched else rows_of(stack)[0]
    result = policy.function(seen, memory) if policy.recurrent else policy.function(seen)
    action, memory = action_and_state(result, policy.recurrent, policy.label)
    if acting:
        stack = action if policy.batched else stacked([action])
        for transform in acting:
            stack, _ = transform(stack if isinstance(stack, dict | tuple) else np.array(stack), None)
        action = stack if policy.batched else stack[0]
    has_state = policy.recurrent or any(part is not None for part in kept)
    return action, (*kept, memory) if has_state else None


def action_and_state(result: Any, is_recurrent: bool, name: str) -> tuple[Any, Any]:
    """From what a policy's function returned."""
    is_pair = isinstance(result, tuple) and len(result) == 2
    if is_recurrent and not is_pair:
        raise BadInput(f"{name} is recurrent, so it must return (action, state)")
    action, state = result if is_recurrent or (is_pair and not np.isscalar(result[1])) else (result, None)
    if state is not None and not is_recurrent:
        raise BadInput(
            f"{name} returned a state, which would be dropped. Pass recurrent=True, with "
            "a function of (observation, state); or use Policy.from_sb3; or return the action alone"
        )
    # NumPy cannot read a PyTorch tensor that has a gradient, or is on another device.
    return action.numpy(force=True) if hasattr(action, "requires_grad") else action, state
