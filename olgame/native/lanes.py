"""Several floats at once, as one value that builds machine instructions when it is computed with."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils

DOUBLE, WORD = ir.DoubleType(), ir.IntType(64)


def _binary(instruction: str, *leading: str, flipped: bool = False) -> Any:
    def apply(self: "Lanes", other: Any) -> "Lanes":
        operands = (self.value, self.like(other).value)[:: -1 if flipped else 1]
        return Lanes(self.builder, getattr(self.builder, instruction)(*leading, *operands))

    return apply


class Lanes:
    """Arithmetic and comparisons work lane by lane, and round the same at every width."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value

    __add__ = __radd__ = _binary("fadd")
    __mul__ = __rmul__ = _binary("fmul")
    __sub__, __rsub__ = _binary("fsub"), _binary("fsub", flipped=True)
    __truediv__, __rtruediv__ = _binary("fdiv"), _binary("fdiv", flipped=True)
    __lt__, __le__ = _binary("fcmp_ordered", "<"), _binary("fcmp_ordered", "<=")
    __gt__, __ge__ = _binary("fcmp_ordered", ">"), _binary("fcmp_ordered", ">=")
    __eq__ = _binary("fcmp_ordered", "==")
    __and__ = _binary("and_")
    __hash__ = None  # type: ignore[assignment]

    def __bool__(self) -> bool:
        raise TypeError("lanes have no single truth value: use where()")

    @property
    def width(self) -> int:
        return self.value.type.count

    def like(self, other: Any) -> "Lanes":
        return other if isinstance(other, Lanes) else splat(self.builder, DOUBLE(float(other)), self.width)

    def part(self, start: int, count: int) -> "Lanes":
        picks = ir.Constant(ir.VectorType(ir.IntType(32), count), list(range(start, start + count)))
        return Lanes(self.builder, self.builder.shuffle_vector(self.value, self.value, picks))


def splat(builder: Any, number: Any, width: int) -> Lanes:
    vector = ir.VectorType(DOUBLE, width)
    if isinstance(number, ir.Constant):
        return Lanes(builder, ir.Constant(vector, [number] * width))
    first = builder.insert_element(ir.Constant(vector, None), number, WORD(0))
    return Lanes(builder, builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), width)(None)))


def _among(*values: Any) -> list[Lanes]:
    model = next(value for value in values if isinstance(value, Lanes))
    return [model.like(value) for value in values]


def where(condition: Lanes, yes: Any, no: Any) -> Lanes:
    builder = condition.builder
    return Lanes(
        builder, builder.select(condition.value, condition.like(yes).value, condition.like(no).value)
    )


def smaller(a: Any, b: Any) -> Lanes:
    """`a if a < b else b`: one instruction, which `min` is not."""
    a, b = _among(a, b)
    return where(a < b, a, b)


def larger(a: Any, b: Any) -> Lanes:
    a, b = _among(a, b)
    return where(a > b, a, b)


def multiply_add(a: Any, b: Any, c: Any) -> Lanes:
    """`a * b + c`, fused where the processor can."""
    a, b, c = _among(a, b, c)
    shape = ir.FunctionType(a.value.type, [a.value.type] * 3)
    function = cgutils.get_or_insert_function(a.builder.module, shape, f"llvm.fmuladd.v{a.width}f64")
    return Lanes(a.builder, a.builder.call(function, [a.value, b.value, c.value]))


def raise_exponent(x: Lanes, by: Lanes) -> Lanes:
    """`x * 2**k`, where the whole number k is in the low bits of `by`. The result must be a normal number."""
    builder, words = x.builder, ir.VectorType(WORD, x.width)
    step = builder.shl(builder.bitcast(by.value, words), ir.Constant(words, [52] * x.width))
    return Lanes(builder, builder.bitcast(builder.add(builder.bitcast(x.value, words), step), x.value.type))


def unless_all(condition: Lanes, known: Lanes, compute: Callable[[], Lanes]) -> Lanes:
    """`known` if the condition holds in every lane, and otherwise `compute()`, which is only then run."""
    builder, mask = condition.builder, ir.IntType(condition.width)
    result = cgutils.alloca_once_value(builder, known.value)
    with builder.if_then(builder.icmp_signed("!=", builder.bitcast(condition.value, mask), mask(-1))):
        builder.store(compute().value, result)
    return Lanes(builder, builder.load(result))
