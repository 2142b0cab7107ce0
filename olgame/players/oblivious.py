"""Whether a Hedge adversary can react to the learner. It is read from the code, and never declared."""

import dis
import inspect
from types import FunctionType

from olgame.players.base import Player
from olgame.players.parameters import cached
from olgame.players.roles import HedgeAdversary

# The ways to reach an argument without naming it.
_INDIRECT = {"locals", "vars", "eval", "exec", "_getframe", "currentframe", "f_locals", "_seat"}


def is_oblivious(player: Player) -> bool:
    """Whether its `respond` never touches the weights, which are all that it is shown of the learner."""
    return isinstance(player, HedgeAdversary) and "respond" not in vars(player) and _ignores(type(player))


@cached
def _ignores(cls: type[HedgeAdversary]) -> bool:
    respond = inspect.getattr_static(cls, "respond")
    if cls._reads_seat or not isinstance(respond, FunctionType):
        return False
    code = respond.__code__
    if code.co_argcount < 2 or _INDIRECT.intersection(code.co_names):
        return False
    weights = code.co_varnames[1]
    for step in dis.get_instructions(code):
        if step.opcode in dis.haslocal or step.opcode in dis.hasfree:
            if weights in (step.argval if isinstance(step.argval, tuple) else [step.argval]):
                return False
    return True
