"""Guards on a user's operators, wherever Numba would silently answer other than Python does."""

import functools
import operator
from typing import Any

import numpy as np
from numba import types
from numba.core import ir
from numba.core.ir_utils import get_definition, guard
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from olgame.native.compiler import inner
from olgame.native.diagnostics import READ_ONLY, refusal
from olgame.native.digest import is_own
from olgame.native.kinds import Listed, Maybe
from olgame.native.rewrites import call, expression, rewrite
from olgame.native.structs import Struct


def _exponent(base: int, exponent: int) -> int:
    if exponent < 0 or abs(float(base)) ** exponent >= 2.0**63:
        raise OverflowError("this power is no 64-bit integer; make its base a float, as in 2.0 ** k")
    return exponent


def _divisor(dividend: int, divisor: int) -> int:
    if divisor == 0:
        raise ZeroDivisionError("integer division or modulo by zero")
    return divisor


def _span(array: Any) -> tuple[Any, Any]:
    low = high = np.int64(array.ctypes.data)
    for axis in range(array.ndim):
        reach = (array.shape[axis] - 1) * array.strides[axis]
        low, high = low + min(reach, 0), high + max(reach, 0)
    return low, high


def _addend(target: Any, values: Any) -> Any:
    """Numba's `target += values` neither compares the shapes nor allows for overlap."""
    for axis in range(1, values.ndim + 1):
        if axis > target.ndim or (values.shape[-axis] != 1 and values.shape[-axis] != target.shape[-axis]):
            raise ValueError("the arrays of an in-place operation, such as +=, differ in shape")
    (low, high), (start, end) = _span(target), _span(values)
    return values.copy() if low <= end and start <= high else values


_WHOLE_NUMBER_GUARDS = {operator.pow: _exponent, operator.floordiv: _divisor, operator.mod: _divisor}


def _present(kind: Any) -> Any:
    return kind.type if isinstance(kind, types.Optional) else kind


@intrinsic
def _target(typing_context: Any, left: Any) -> Any:
    """The left side of an in-place operator. Numba fails obscurely on an optional or read-only array."""
    kind = _present(left)
    if isinstance(kind, types.Array) and not kind.mutable:
        raise refusal(READ_ONLY)
    return kind(kind), _last


def _last(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    context.nrt.incref(builder, signature.return_type, arguments[-1])
    return arguments[-1]


@functools.cache
def _operand(operation: Any, in_place: bool) -> Any:
    """A function of both sides that returns the right one, checked. Most types need no code for it."""

    @intrinsic
    def operand(typing_context: Any, left: Any, right: Any) -> Any:
        sides, check = (_present(left), _present(right)), None
        if all(isinstance(side, types.Integer) for side in sides):
            check = _WHOLE_NUMBER_GUARDS.get(operation)
        elif in_place and isinstance(sides[0], types.Array):
            gives_floats = isinstance(getattr(sides[1], "dtype", sides[1]), types.Float)
            needs_floats = gives_floats or operation is operator.truediv
            if needs_floats and not isinstance(sides[0].dtype, types.Float):
                raise refusal("this would put floats in an array of integers. Make it an array of floats.")
            check = _addend if isinstance(sides[1], types.Array) else None
        if check is None:
            return sides[1](*sides), _last
        function = types.Dispatcher(inner(check, checked=False))
        signature = function.get_call_type(typing_context, sides, {})

        def codegen(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            return context.get_function(function, signature)(builder, arguments)

        return signature.return_type(*signature.args), codegen

    cpu_target.typing_context.refresh()  # or the compilation in progress would not know it
    return operand


@functools.cache
def _guarded(operation: Any) -> Any:
    operand = _operand(operation, False)

    def guarded(left: Any, right: Any) -> Any:
        return operation(left, operand(left, right))

    return guarded


def _constant(state: Any, variable: Any) -> Any:
    definition = guard(get_definition, state.func_ir, variable)
    return definition.value if isinstance(definition, ir.Const) else None


def _list_parameter(state: Any, variable: Any) -> str | None:
    definition, this = guard(get_definition, state.func_ir, variable), state.args[0] if state.args else None
    if isinstance(this, Struct) and isinstance(definition, ir.Expr) and definition.op == "getattr":
        kind = getattr(this.fields.get(definition.attr), "kind", None)
        if isinstance(kind.kind if isinstance(kind, Maybe) else kind, Listed):
            return definition.attr
    return None


@rewrite
def _binary_operators(state: Any, block: Any, statement: Any) -> list[Any] | None:
    binary = expression(statement, "binop")
    if not binary or is_own(state.func_id.func):
        return None
    if binary.fn in (operator.add, operator.mul, operator.eq, operator.ne):
        if name := _list_parameter(state, binary.lhs) or _list_parameter(state, binary.rhs):
            reason = f"self.{name} is a list or tuple, on which this operator means something else. "
            raise refusal(f"{reason}Declare it as `{name}: og.Vector`.", statement.loc)
    right = _constant(state, binary.rhs)
    harmless = isinstance(right, float) or (isinstance(right, int) and right > 0)
    if binary.fn not in _WHOLE_NUMBER_GUARDS or harmless:
        return None
    function = inner(_guarded(binary.fn))
    return call(block, function, [binary.lhs, binary.rhs], statement.target, statement.loc)


@rewrite
def _in_place_operators(state: Any, block: Any, statement: Any) -> list[Any] | None:
    binary, loc = expression(statement, "inplace_binop"), statement.loc
    if not binary or is_own(state.func_id.func):
        return None
    left, right = (block.scope.redefine("$operand", loc) for _ in range(2))
    checks = call(block, _target, [binary.lhs], left, loc)
    checks += call(block, _operand(binary.immutable_fn, True), [left, binary.rhs], right, loc)
    statement.value = ir.Expr.inplace_binop(binary.fn, binary.immutable_fn, left, right, loc)
    return [*checks, statement]
