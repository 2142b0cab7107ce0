"""Single machine instructions that let LLVM vectorise loops which Numba's own functions keep scalar."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_DOUBLE, _WORD = ir.DoubleType(), ir.IntType(64)


def _llvm(name: str, arity: int, flags: tuple[str, ...] = ()) -> tuple[Any, Any]:
    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        shape = ir.FunctionType(_DOUBLE, [_DOUBLE] * arity)
        return builder.call(builder.module.declare_intrinsic(name, [_DOUBLE], shape), arguments, fastmath=flags)

    return types.float64(*[types.float64] * arity), codegen


@intrinsic
def smaller(typing_context: Any, a: Any, b: Any) -> Any:
    """`min` of two numbers that are not NaN."""
    return _llvm("llvm.minnum", 2, ("nnan", "nsz"))


@intrinsic
def larger(typing_context: Any, a: Any, b: Any) -> Any:
    """`max` of two numbers that are not NaN."""
    return _llvm("llvm.maxnum", 2, ("nnan", "nsz"))


@intrinsic
def multiply_add(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, rounded the same way in a vector loop and in its scalar tail."""
    return _llvm("llvm.fmuladd", 3)


@intrinsic
def bits_of(typing_context: Any, x: Any) -> Any:
    return types.int64(types.float64), lambda context, builder, _, values: builder.bitcast(values[0], _WORD)


@intrinsic
def from_bits(typing_context: Any, bits: Any) -> Any:
    return types.float64(types.int64), lambda context, builder, _, values: builder.bitcast(values[0], _DOUBLE)
