"""Any game as a Gymnasium or a PettingZoo environment."""

from olgame.envs.autopilot import Autopilot
from olgame.envs.encoding import Encoding
from olgame.envs.making import make, make_vec, register
from olgame.envs.policy import Policy
from olgame.envs.vector_wrapper import RecordVectorRegret
from olgame.envs.wrappers import RecordRegret
from olgame.envs.zoo import aec_env, parallel_env

__all__ = [
    "Autopilot",
    "Encoding",
    "Policy",
    "RecordRegret",
    "RecordVectorRegret",
    "aec_env",
    "make",
    "make_vec",
    "parallel_env",
    "register",
]
