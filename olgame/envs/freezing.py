"""Copies a wrapper or a network without its environment, and checks that a wrapper can do without it."""

import copy
import io
import pickle
from collections.abc import Callable
from typing import Any

import cloudpickle
import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Space

from olgame import native
from olgame.core.randomness import Reach
from olgame.core.randomness.generators import as_generator, global_generators
from olgame.envs.transforms import Apply, rows_of, stacked
from olgame.errors import BadInput
from olgame.storage.fingerprints import fingerprint

_SPACES = "observation_space", "action_space", "single_observation_space", "single_action_space"
_SAMPLES = 16


def is_a(value: Any, *names: str) -> bool:
    """Whether it is of a class with one of these names. Importing the class may import PyTorch."""
    return any(cls.__name__ in names for cls in type(value).__mro__)


def is_environment(value: Any) -> bool:
    return issubclass(type(value), gymnasium.Env | gymnasium.vector.VectorEnv) or is_a(value, "VecEnv")


def refusal(layer: Any, reason: str) -> BadInput:
    name = layer if isinstance(layer, str) else type(layer).__name__
    return BadInput(
        f"a policy cannot play as it does under {name}, which {reason}. Do that wrapper's work in your own "
        "function, with recurrent=True if it needs a state, and give from_env the environment without it"
    )


class _Spaces:
    """All that a copy keeps of an environment."""

    def __init__(self, env: Any, holder: Any) -> None:
        self.holder = type(holder).__name__
        vars(self).update({name: frozen(getattr(env, name)) for name in _SPACES if hasattr(env, name)})

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        raise refusal(self.holder, f"reaches into the environment for its {name}")


def frozen(root: Any, without: type | tuple[type, ...] = ()) -> Any:
    """A deep copy, of closures too, in which None takes the place of any object of the classes `without`."""
    kept: dict[int, tuple[Any, Any]] = {}

    def replacement(value: Any) -> Any:
        if isinstance(value, Space):
            value = copy.deepcopy(value)
            value.seed()  # how far training has drawn from it is no part of a policy
            return value
        if is_environment(value):
            return _Spaces(value, root)
        return value if isinstance(value, type) else None

    class Pickler(cloudpickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            is_special = isinstance(value, (type, Space, EnvSpec, without))
            if not (is_special or (value is not root and is_environment(value))):
                return None
            if id(value) not in kept:
                kept[id(value)] = value, replacement(value)
            return id(value)

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, key: int) -> Any:
            return kept[key][1]

    Pickler(file := io.BytesIO()).dump(root)
    return Unpickler(io.BytesIO(file.getvalue())).load()


def pure_method(layer: Any, method: str, space: Space[Any], is_batched: bool) -> Apply:
    """A wrapper's method, on a copy, if its result depends only on its argument, which lies in the space."""
    try:
        twin = frozen(layer)
        transform = Apply(getattr(twin, method), is_batched)
        reason = _impurity(twin, transform, frozen(space))
    except BadInput:
        raise
    except Exception as error:
        raise refusal(layer, f"fails apart from its environment, with {error!r}") from error
    if reason:
        raise refusal(layer, reason)
    return transform


def _impurity(wrapper: Any, transform: Apply, space: Space[Any]) -> str | None:
    function: Callable[..., Any] = transform.function
    reach = Reach(function)  # type: ignore[arg-type]
    if any(is_environment(value) and value is not wrapper for _, value in reach.values.values()):
        return "reaches into an environment"
    code = getattr(function, "__code__", None)
    if code and native.summary_of(code).opnames & {"STORE_ATTR", "STORE_GLOBAL"}:
        return "keeps a state"
    generators = [
        *global_generators(),
        *filter(None, (as_generator(*pair) for pair in reach.values.values())),
    ]
    positions, before = [one.position(one.read()) for one in generators], fingerprint(function)
    if before.unreadable:
        return f"holds {before.unreadable} that may keep a state"
    space.seed(0)
    samples = [space.sample() for _ in range(_SAMPLES)]
    with np.errstate(all="ignore"):
        together = rows_of(transform(stacked(samples), None)[0])
        alone = [rows_of(transform(stacked([sample]), None)[0])[0] for sample in reversed(samples)]
    if positions != [one.position(one.read()) for one in generators]:
        return "draws at random"
    if fingerprint(function) != before:
        return "keeps a state"
    return None if _are_close(together, alone[::-1]) else "depends on more than the value that it is given"


def _are_close(one: Any, other: Any) -> bool:
    """A product of matrices may round differently in a stack."""
    if isinstance(one, dict):
        return _are_close(list(one.values()), list(other.values()))
    if isinstance(one, list | tuple):
        return len(one) == len(other) and all(map(_are_close, one, other))
    return bool(np.allclose(one, other, rtol=1e-4, atol=1e-5, equal_nan=True))
