"""A Gymnasium vector environment as Stable-Baselines3's `VecEnv`. It needs the `rl` extra."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.wrappers.vector import DictInfoToList
from stable_baselines3.common.vec_env import VecEnv

from olgame.envs.wrappers import KEY
from olgame.errors import BadInput


class SB3VecEnv(VecEnv):
    """Wraps `gymnasium.make_vec(id, num_envs, autoreset_mode="SameStep")`, which steps all in one call.

    The environments are one object, so an attribute or a method is that of all of them.
    """

    def __init__(self, envs: VectorEnv[Any, Any, Any]) -> None:
        if not isinstance(envs, VectorEnv) or envs.metadata.get("autoreset_mode") != AutoresetMode.SAME_STEP:
            raise BadInput(f"SB3VecEnv needs gym.make_vec(..., autoreset_mode='SameStep'), not {envs!r}")
        self.envs = envs
        self._listed: Any = DictInfoToList(envs)
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        first = self._seeds[0]  # both libraries count up from it
        observations, self.reset_infos = self._listed.reset(seed=first, options=self._options[0] or None)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observations, rewards, terminated, truncated, infos = self._listed.step(self._actions)
        done = terminated | truncated
        for index in np.flatnonzero(done):
            # Gymnasium nests the last step in the next reset's info. SB3 keeps the two apart.
            info = self.reset_infos[index] = infos[index]
            last = info.pop("final_info") | {"terminal_observation": info.pop("final_obs")}
            infos[index] = info | last | info.get(KEY, {})  # monitors look for their keywords at the top
        for info, cut_short in zip(infos, (truncated & ~terminated).tolist(), strict=True):
            info["TimeLimit.truncated"] = cut_short
        return observations, rewards.astype(np.float32), done, infos

    def close(self) -> None:
        self.envs.close()

    def get_images(self) -> Any:
        return self.envs.render()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._owner(attr_name), attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        self._require_all(indices)
        setattr(self._owner(attr_name), attr_name, value)

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **named: Any) -> list[Any]:
        self._require_all(indices)
        return [getattr(self._owner(method_name), method_name)(*arguments, **named)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _owner(self, name: str) -> Any:
        """The outermost wrapper that has this attribute, or else the environment itself."""
        layer: Any = self.envs
        while not hasattr(layer, name) and layer is not layer.unwrapped:
            layer = layer.env
        return layer

    def _require_all(self, indices: Any) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise BadInput(f"the environments are one object, so indices must be all of them, not {indices}")
