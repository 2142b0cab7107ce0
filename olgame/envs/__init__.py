"""The games as Gymnasium and PettingZoo environments. Importing this package registers them."""

import gymnasium
import pettingzoo

from olgame.envs.autopilot import Autopilot
from olgame.envs.policy import Policy
from olgame.envs.vector_wrapper import RecordVectorRegret
from olgame.envs.wrappers import RecordRegret
from olgame.envs.zoo import aec_env, parallel_env
from olgame.games import GAMES

for _kind in GAMES:
    _name = f"olgame/{_kind.capitalize()}"
    for _suffix, _seat in ("", "learner"), ("Nature", "nature"):
        gymnasium.register(
            f"{_name}{_suffix}-v0",
            entry_point="olgame.envs.single:GameEnv",
            vector_entry_point="olgame.envs.vector:GameVectorEnv",
            kwargs={"kind": _kind, "seat": _seat},
        )
    pettingzoo.register("aec", f"{_name}-v0", "olgame.envs.zoo:GameAECEnv", kwargs={"kind": _kind})
    pettingzoo.register("parallel", f"{_name}-v0", "olgame.envs.zoo:GameParallelEnv", kwargs={"kind": _kind})

__all__ = ["Autopilot", "Policy", "RecordRegret", "RecordVectorRegret", "aec_env", "parallel_env"]
