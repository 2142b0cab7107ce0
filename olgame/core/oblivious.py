"""Whether an adversary can react to the learner. It is read from the code, unless it is declared."""

import dis
import inspect
from types import FunctionType
from typing import Any

from olgame.core.functions import FunctionPlayer
from olgame.core.parameters import cached
from olgame.core.roles import Adversary, Universal
from olgame.core.seat import Seat

# The ways to reach an argument without naming it.
_INDIRECT = {"locals", "vars", "eval", "exec", "_getframe", "currentframe", "f_locals", "_seat", "seat"}


def shown_to(adversary: Any, seat: Seat, game: Any) -> frozenset[str] | None:
    """The held adversaries that it hands what it sees to, as in `self.inner.respond(weights)`.

    None if it may do anything else with a value that it sees and did not play itself.
    """
    if not isinstance(adversary, Adversary) or (seat.readings and not game.reads_are_oblivious):
        return None
    if adversary.oblivious is True:
        return frozenset()
    if isinstance(adversary, Universal) or adversary.keeps_history:
        return None
    told: frozenset[str] = frozenset()
    for turn in (step.turn for step in seat.steps):
        for place in (place for place, name in enumerate(turn.sees) if name not in seat.moves):
            if not isinstance(adversary, FunctionPlayer):
                method = inspect.getattr_static(type(adversary), turn.method, None)
                found = None if turn.method in vars(adversary) else _uses(method, place + 1)
            elif turn.method == adversary.method and place < len(adversary.keywords):
                function = getattr(adversary.function, "py_func", adversary.function)
                found = _uses(function, adversary.keywords[place] or place)
            else:
                continue
            if found is None:
                return None
            told |= found
    return told


def _uses(function: Any, argument: int | str) -> frozenset[str] | None:
    return _uses_in(function, argument) if isinstance(function, FunctionType) else None


@cached
def _uses_in(function: FunctionType, argument: int | str) -> frozenset[str] | None:
    """The attributes that a function hands an argument to. None if it may do anything else with it."""
    code = function.__code__
    if (isinstance(argument, int) and argument >= code.co_argcount) or _INDIRECT.intersection(code.co_names):
        return None
    own, shown = code.co_varnames[0], set()
    argument = code.co_varnames[argument] if isinstance(argument, int) else argument
    steps = [step for step in dis.get_instructions(code) if step.opname not in ("EXTENDED_ARG", "PRECALL")]
    for place, step in enumerate(steps):
        if argument in _variables(step):
            if place < 3 or not _hands_on(steps[place - 3 : place + 2], own, function.__name__):
                return None
            shown.add(steps[place - 2].argval)
    rebound = any(step.opname.startswith("STORE") and _variables(step)[:1] == (own,) for step in steps)
    return None if shown and rebound else frozenset(shown)


def _variables(step: dis.Instruction) -> tuple[str, ...]:
    if step.opcode not in dis.haslocal and step.opcode not in dis.hasfree:
        return ()
    return step.argval if isinstance(step.argval, tuple) else (step.argval,)


def _hands_on(steps: list[dis.Instruction], own: str, name: str) -> bool:
    """Whether the five steps are those of `self.<attribute>.<name>(argument)`."""
    owner, attribute, method, argument, call = steps
    return (
        _variables(owner)[-1:] == (own,)
        and attribute.opname == "LOAD_ATTR"
        and (method.opname in ("LOAD_ATTR", "LOAD_METHOD") and method.argval == name)
        and (argument.opname.startswith("LOAD") and len(_variables(argument)) == 1)
        and (call.opname, call.arg) == ("CALL", 1)
        and not any(step.is_jump_target for step in steps[1:])
    )
