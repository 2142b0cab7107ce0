"""Whether a Hedge adversary can react to the learner. It is read from the code, and never declared."""

import dis
import inspect
from collections.abc import Collection
from types import FunctionType

from olgame.players.base import Player
from olgame.players.parameters import cached
from olgame.players.roles import HedgeAdversary

# The ways to reach an argument without naming it.
_INDIRECT = {"locals", "vars", "eval", "exec", "_getframe", "currentframe", "f_locals", "_seat", "seat"}


def is_oblivious(player: Player, trusted: Collection[str] = ()) -> bool:
    """Whether its `respond` never touches the weights, which are all that it is shown of the learner.

    It may hand them to the adversaries in its `trusted` parameters, as `self.inner.respond(weights)`.
    """
    if not isinstance(player, HedgeAdversary) or "respond" in vars(player):
        return False
    shown = _shown_to(type(player))
    return shown is not None and shown.issubset(trusted)


@cached
def _shown_to(cls: type[HedgeAdversary]) -> frozenset[str] | None:
    """The attributes that it hands the weights to. None if it may do anything else with them."""
    respond = inspect.getattr_static(cls, "respond")
    if cls._reads_seat or not isinstance(respond, FunctionType):
        return None
    code = respond.__code__
    if code.co_argcount < 2 or _INDIRECT.intersection(code.co_names):
        return None
    (own, weights), shown = code.co_varnames[:2], set()
    steps = [step for step in dis.get_instructions(code) if step.opname not in ("EXTENDED_ARG", "PRECALL")]
    for place, step in enumerate(steps):
        if weights in _variables(step):
            if place < 3 or not _hands_on(steps[place - 3 : place + 2], own):
                return None
            shown.add(steps[place - 2].argval)
    rebound = any(step.opname.startswith("STORE") and _variables(step)[:1] == (own,) for step in steps)
    return None if shown and rebound else frozenset(shown)


def _variables(step: dis.Instruction) -> tuple[str, ...]:
    if step.opcode not in dis.haslocal and step.opcode not in dis.hasfree:
        return ()
    return step.argval if isinstance(step.argval, tuple) else (step.argval,)


def _hands_on(steps: list[dis.Instruction], own: str) -> bool:
    """Whether the five steps are those of `self.<attribute>.respond(weights)`."""
    owner, attribute, method, argument, call = steps
    return (
        _variables(owner)[-1:] == (own,)
        and attribute.opname == "LOAD_ATTR"
        and (method.opname in ("LOAD_ATTR", "LOAD_METHOD") and method.argval == "respond")
        and (argument.opname.startswith("LOAD") and len(_variables(argument)) == 1)
        and (call.opname, call.arg) == ("CALL", 1)
        and not any(step.is_jump_target for step in steps[1:])
    )
