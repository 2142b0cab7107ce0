"""NumPy calls that most players make, in forms that compile and run several times faster than Numba's."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils, ir
from numba.core.ir_utils import get_definition, guard
from numba.extending import intrinsic, overload
from numba.np.arrayobj import populate_array

from olgame.arrays import Vector
from olgame.native.compiler import function, inlined
from olgame.native.kinds import WORD
from olgame.native.lanes import where
from olgame.native.origins import AS_NUMPY
from olgame.native.rewrites import call, expression, known, rewrite
from olgame.native.sweeps import sweep

_VECTOR = types.float64[::1]


def _numbas_zeros(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.compile_internal(builder, lambda shape: np.zeros(shape), signature, values)


@intrinsic
def _zeros(typing_context: Any, shape: Any) -> Any:
    if not isinstance(shape, types.Integer):
        numbas = typing_context.resolve_value_type(np.zeros).get_call_type(typing_context, (shape,), {})
        return numbas.return_type(shape), _numbas_zeros

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        [length] = values
        with cgutils.if_unlikely(builder, builder.icmp_unsigned(">", length, WORD(2**56))):
            context.call_conv.return_user_exc(builder, ValueError, ("an array's length is negative or huge",))
        size = builder.mul(length, WORD(8))
        count = context.nrt.meminfo_alloc_aligned(builder, size, 32)
        data = context.nrt.meminfo_data(builder, count)
        cgutils.memset(builder, data, size, 0)
        array = context.make_array(_VECTOR)(context, builder)
        populate_array(array, builder.bitcast(data, array.data.type), [length], [WORD(8)], 8, count)
        return array._getvalue()

    return _VECTOR(types.int64), codegen


@sweep(reduces=["min", "max", "sum"])
def _extremes(values: Any) -> Any:
    return values, values, values


@sweep(reduces=["min"])
def first_at(values: Any, value: float, missing: float, *, index: Any) -> Any:
    return where(values == value, index, missing)


@function()
def _place(values: Vector, of_largest: bool) -> int:
    least, greatest, total = _extremes(values)
    if total != total or not len(values):  # NumPy's answer is the first NaN
        for i in range(len(values)):
            if values[i] != values[i]:
                return i
        if not len(values):
            raise ValueError("an empty array has no smallest or largest value")
    return int(first_at(values, greatest if of_largest else least, len(values)))


def _arg_extreme(values: Any, of_largest: bool) -> Any:
    raise NotImplementedError  # for compiled code only


@overload(_arg_extreme, jit_options=inlined(), strict=False)
def _compiled_arg_extreme(values: Any, of_largest: Any) -> Any:
    if isinstance(values, types.Array) and (values.dtype, values.ndim) == (types.float64, 1):
        return lambda values, of_largest: _place(values, of_largest)
    return lambda values, of_largest: np.argmax(values) if of_largest else np.argmin(values)


AS_NUMPY.append(_arg_extreme)


@rewrite
def shortcuts(state: Any, block: Any, statement: Any) -> list[Any] | None:
    made, loc = expression(statement, "call"), statement.loc
    if not made or made.kws or made.vararg or state.func_id.func.__module__ == __name__:
        return None
    callee, arguments = known(state.func_ir, made.func), list(made.args)
    if callee is np.zeros and len(arguments) == 1:
        return call(block, _zeros, arguments, statement.target, loc)
    name = "argmin" if callee is np.argmin else "argmax" if callee is np.argmax else None
    method = guard(get_definition, state.func_ir, made.func)
    if callee is None and not arguments and getattr(method, "op", None) == "getattr":
        if method.attr in ("argmin", "argmax") and method.value.name != "self":
            name, arguments = method.attr, [method.value]
    if name is None or len(arguments) != 1:
        return None
    flag = block.scope.redefine("$largest", loc)
    chosen = ir.Assign(ir.Const(name == "argmax", loc), flag, loc)
    return [chosen, *call(block, _arg_extreme, [*arguments, flag], statement.target, loc)]
