"""Keeps a value that is both stored and used, as in `if (x := f()) > 0`.

Numba takes a temporary to have one use: it turns `$1 = f(); x = $1` into `x = f()`, and fuses an array's
expression into the one that uses it. From Python 3.11, a temporary can have more.
"""

import collections
import contextlib
from collections.abc import Iterator
from typing import Any

from numba.core import ir
from numba.core.interpreter import Interpreter

_usual = Interpreter._remove_unused_temporaries


def _remove_unshared(interpreter: Any) -> None:
    block, definitions = interpreter.current_block, interpreter.definitions
    mentions = collections.Counter(v.name for statement in block.body for v in statement.list_vars())
    mentions.update(interpreter.dfainfo.outgoing_phis.values())
    gap = ir.Print([], None, block.loc)  # Numba joins only two statements that are adjacent
    body: list[Any] = []
    for statement in block.body:
        shared = statement.value if isinstance(statement, ir.Assign) else None
        if isinstance(shared, ir.Var) and shared.is_temp and mentions[shared.name] > 2:
            if body and isinstance(body[-1], ir.Assign) and body[-1].target.name == shared.name:
                named = body[-1].target = block.scope.redefine("_shared_", shared.loc)  # so it is never fused
                definitions[named.name], definitions[shared.name] = definitions[shared.name], [named]
                body.append(ir.Assign(named, shared, shared.loc))
            body.append(gap)
        body.append(statement)
    block.body = body
    _usual(interpreter)
    block.body = [statement for statement in block.body if statement is not gap]


@contextlib.contextmanager
def keeping_temporaries() -> Iterator[None]:
    """For use under the compiler's lock, so that no other compilation sees it."""
    before, Interpreter._remove_unused_temporaries = Interpreter._remove_unused_temporaries, _remove_unshared
    try:
        yield
    finally:
        Interpreter._remove_unused_temporaries = before
