"""Loops over vectors, eight floats at a time.

LLVM's own vectoriser leaves `min` and `exp` scalar, and spends more on setting a loop up than a small game
spends inside it. Here a formula for one element is traced at widths 8, 4, 2 and 1, with no set-up at all.
Sums are added in the same order on every processor.
"""

import inspect
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, typeof_impl

from olgame.native.compiler import Function, outer
from olgame.native.diagnostics import refusal
from olgame.native.digest import digest
from olgame.native.lanes import DOUBLE, WORD, Lanes, larger, smaller, splat

_REDUCTIONS = {"sum": (-0.0, operator.add), "min": (math.inf, smaller), "max": (-math.inf, larger)}


class Sweep(Function):
    def __init__(self, formula: Any, writes: Sequence[str], reduces: Sequence[str], width: int) -> None:
        super().__init__(formula)
        self.targetoptions = {"writes": tuple(writes), "reduces": tuple(reduces), "width": width}
        self.width = width
        self.writes, self.reductions = writes, [_REDUCTIONS[name] for name in reduces]
        parameters = inspect.signature(formula).parameters.values()
        self.indexed = any(parameter.kind is parameter.KEYWORD_ONLY for parameter in parameters)
        self.signature = inspect.Signature([p for p in parameters if p.kind is not p.KEYWORD_ONLY])

        def typer(typing_context: Any, *args: Any, **kwargs: Any) -> Any:
            return self._typed(self._bind(args, kwargs))

        context = inspect.Parameter("typing_context", inspect.Parameter.POSITIONAL_OR_KEYWORD)
        typer.__signature__ = inspect.Signature([context, *self.signature.parameters.values()])  # type: ignore[attr-defined]
        typer.__name__ = typer.__qualname__ = formula.__name__
        self.intrinsic = intrinsic(typer)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._fixed is None:
            sweep = self.intrinsic
            self._fixed = outer(lambda *values: sweep(*values), self.py_func.__name__, digest(self).key)
        return self._fixed(*(self._bind(args, kwargs) if kwargs else args))

    def _bind(self, args: Any, kwargs: Any) -> list[Any]:
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return list(bound.args)

    def _typed(self, arguments: list[Any]) -> Any:
        named = dict(zip(self.signature.parameters, arguments, strict=True))
        for name, kind in named.items():
            what = f"{name} of {self.py_func.__name__}()"
            kind = kind.type if isinstance(kind, types.Optional) else kind
            if self.signature.parameters[name].annotation is float:
                named[name] = types.float64 if isinstance(kind, types.Type) else types.Omitted(kind)
            elif not (isinstance(kind, types.Array) and kind.ndim == 1):
                raise refusal(f"{what} must be a 1-D array, not {kind}.")
            elif name in self.writes and not (kind.mutable and kind.dtype == types.float64):
                raise refusal(f"{what} must be a writable array of float64, not {kind}.")
            else:
                named[name] = kind
        count = len(self.reductions)
        result = types.UniTuple(types.float64, count) if count > 1 else types.float64
        return (result if count else named[self.writes[0]])(*named.values()), self._generate

    def _generate(self, context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = dict(
            zip(self.signature.parameters, zip(signature.args, values, strict=True), strict=True)
        )
        columns = {
            k: _Column(context, builder, *v) for k, v in arguments.items() if isinstance(v[0], types.Array)
        }
        length, *others = (column.length for column in columns.values())
        for other in others:
            with cgutils.if_unlikely(builder, builder.icmp_signed("!=", length, other)):
                message = f"the vectors given to {self.py_func.__name__}() differ in length"
                context.call_conv.return_user_exc(builder, ValueError, (message,))

        def step(start: Any, width: int, cells: list[Any]) -> None:
            inputs = {name: column.load(start, width) for name, column in columns.items()}
            for name, (kind, value) in arguments.items():
                if name not in columns:
                    number = DOUBLE(kind.value) if isinstance(kind, types.Omitted) else value
                    inputs[name] = splat(builder, number, width)
            if self.indexed:
                offsets = Lanes(builder, ir.VectorType(DOUBLE, width)([float(i) for i in range(width)]))
                inputs["index"] = splat(builder, builder.sitofp(start, DOUBLE), width) + offsets
            results = self.py_func(**inputs)
            results = results if isinstance(results, tuple) else (results,)
            for name, result in zip(self.writes, results, strict=False):
                columns[name].store(start, result)
            for cell, (_, combine), result in zip(
                cells, self.reductions, results[len(self.writes) :], strict=True
            ):
                builder.store(combine(result, Lanes(builder, builder.load(cell))).value, cell)

        def fold(cells: list[Any], into: list[Any]) -> None:
            for cell, narrower, (_, combine) in zip(cells, into, self.reductions, strict=True):
                wide = Lanes(builder, builder.load(cell))
                half = wide.width // 2
                builder.store(combine(wide.part(0, half), wide.part(half, half)).value, narrower)

        # Each width folds its running results into the next, and is skipped whole by a shorter vector.
        cells = {
            width: [
                cgutils.alloca_once_value(builder, splat(builder, DOUBLE(v), width).value)
                for v, _ in self.reductions
            ]
            for width in (16, 8, 4, 2, 1)
        }

        def run(width: int) -> None:
            if width == self.width:
                with cgutils.for_range_slice(
                    builder, WORD(0), builder.and_(length, WORD(-width)), WORD(width)
                ) as (start, _):
                    step(start, width, cells[width])
                return
            with builder.if_then(builder.icmp_signed(">=", length, WORD(2 * width))):
                run(2 * width)
                fold(cells[2 * width], cells[width])
            with builder.if_then(cgutils.is_true(builder, builder.and_(length, WORD(width)))):
                step(builder.and_(length, WORD(-2 * width)), width, cells[width])

        run(1)
        totals = [builder.extract_element(builder.load(cell), WORD(0)) for cell in cells[1]]
        if totals:
            return (
                totals[0] if len(totals) == 1 else context.make_tuple(builder, signature.return_type, totals)
            )
        context.nrt.incref(builder, *arguments[self.writes[0]])
        return arguments[self.writes[0]][1]


class _Column:
    """An array argument. One that is strided, or not float64, is moved an element at a time."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        self.context, self.builder, self.kind = context, builder, kind
        self.array = context.make_array(kind)(context, builder, value)
        self.length = builder.extract_value(self.array.shape, 0)
        self.dense = kind.layout == "C" and kind.dtype == types.float64

    def _pointer(self, start: Any, offset: int) -> Any:
        index = self.builder.add(start, WORD(offset))
        return cgutils.get_item_pointer(self.context, self.builder, self.kind, self.array, [index])

    def load(self, start: Any, width: int) -> Lanes:
        builder, vector = self.builder, ir.VectorType(DOUBLE, width)
        if self.dense:
            return Lanes(
                builder, builder.load(builder.bitcast(self._pointer(start, 0), vector.as_pointer()), align=8)
            )
        value = vector(None)
        for offset in range(width):
            item = self.context.unpack_value(builder, self.kind.dtype, self._pointer(start, offset))
            number = self.context.cast(builder, item, self.kind.dtype, types.float64)
            value = builder.insert_element(value, number, WORD(offset))
        return Lanes(builder, value)

    def store(self, start: Any, lanes: Lanes) -> None:
        builder = self.builder
        if self.dense:
            builder.store(
                lanes.value, builder.bitcast(self._pointer(start, 0), lanes.value.type.as_pointer()), align=8
            )
        else:
            for offset in range(lanes.width):
                builder.store(
                    builder.extract_element(lanes.value, WORD(offset)), self._pointer(start, offset)
                )


@typeof_impl.register(Sweep)
def _typeof_sweep(sweep: Sweep, context: Any) -> Any:
    typing_context = cpu_target.typing_context
    typing_context.refresh()
    return typing_context.resolve_value_type(sweep.intrinsic)


def sweep(
    *, writes: Sequence[str] = (), reduces: Sequence[str] = (), width: int = 8
) -> Callable[[Any], Callable[..., Any]]:
    """Turn a formula for one element into a compiled loop over vectors of one length.

    Parameters annotated `float` are numbers, and the rest are vectors; a keyword-only `index` is the
    element's place. The formula returns the new element of each vector that it `writes`, then a term for each
    of `reduces` ("sum", "min" or "max"). The loop returns the reductions, or else the first vector written.
    A long formula runs faster at `width=16`, where more of it overlaps.
    """
    return lambda formula: Sweep(formula, writes, reduces, width)
