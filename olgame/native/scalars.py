"""Everyday calls on single numbers that Numba lacks: `float(x > 0)` and `np.clip(x, 0, 1)`."""

from typing import Any

import numpy as np
from numba import types
from numba.core import ir
from numba.core.ir_utils import get_definition, guard
from numba.extending import intrinsic, overload

from olgame.native.compiler import inlined
from olgame.native.origins import present
from olgame.native.rewrites import call, expression, known, rewrite


@intrinsic
def _widened(typing_context: Any, value: Any) -> Any:
    """A truth value or a narrow float as a float64, and anything else as it is."""

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        context.nrt.incref(builder, signature.return_type, arguments[0])
        return arguments[0]

    kind = types.float64 if isinstance(present(value), types.Boolean | types.Float) else value
    return kind(kind), codegen


@rewrite
def floats(state: Any, block: Any, statement: Any) -> list[Any] | None:
    made = expression(statement, "call")
    if not (made and state.guarded and len(made.args) == 1 and known(state.func_ir, made.func) is float):
        return None
    source = guard(get_definition, state.func_ir, made.args[0])
    if isinstance(source, ir.Const | ir.Global | ir.FreeVar) and isinstance(source.value, str):
        return None  # "inf" must stay a literal
    given, made.args = made.args, [block.scope.redefine("$widened", statement.loc)]
    return [*call(block, _widened, given, made.args[0], statement.loc), statement]


@overload(np.clip, jit_options=inlined())
def _clip(a, a_min, a_max):  # type: ignore[no-untyped-def]
    if all(isinstance(kind, types.Integer | types.Float) for kind in (a, a_min, a_max)):
        return lambda a, a_min, a_max: np.minimum(np.maximum(a, a_min), a_max)
    return None
