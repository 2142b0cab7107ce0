"""Edits to a function's IR, so that natural Python compiles and unsafe Python does not."""

import inspect
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import njit, types
from numba.core import ir
from numba.core.dispatcher import Dispatcher
from numba.core.ir_utils import get_definition, guard
from numba.core.registry import cpu_target
from numba.extending import overload

from olgame.native.compiler import REWRITES, inlined, inner
from olgame.native.diagnostics import refusal
from olgame.native.digest import is_library
from olgame.native.structs import Struct, above, store


def _flat(array: Any) -> Any:
    return array.flat


_numbas_flat = njit(_flat)


@overload(_flat, jit_options=inlined())
def _flat_that_respects_read_only(array):  # type: ignore[no-untyped-def]
    if isinstance(array, types.Array):
        return (lambda array: _numbas_flat(array)) if array.mutable else lambda array: array.ravel()


def _contiguous_copy(array: Any) -> Any:
    return np.asarray(array).copy()


def _known(function_ir: Any, variable: Any) -> Any:
    """The Python object behind a global, or behind an attribute of a module or class; else None."""
    definition = guard(get_definition, function_ir, variable)
    if isinstance(definition, ir.Global | ir.FreeVar):
        return definition.value
    if isinstance(definition, ir.Expr) and definition.op == "getattr":
        owner = _known(function_ir, definition.value)
        if isinstance(owner, ModuleType | type):
            return inspect.getattr_static(owner, definition.attr, None)
    return None


def _replacement(value: Any) -> Any:
    """What compiled code calls in place of `value`, or None to leave it to Numba."""
    if value is np.ascontiguousarray:  # Numba's returns a writable view of a read-only array
        return inner(_contiguous_copy)
    if isinstance(value, staticmethod):
        value = value.__func__
    if isinstance(value, Dispatcher) and not is_library(value.py_func) and value is not _numbas_flat:
        # Compiled again: its own code may hold globals that have changed since, and checks no bounds.
        return inner(value.py_func, reorder=value.targetoptions.get("fastmath") is True)
    if isinstance(value, FunctionType) and not is_library(value):
        overloaded = cpu_target.typing_context._lookup_global(value)
        return None if overloaded else inner(value)
    return None


def _call(block: Any, function: Any, arguments: list[Any], target: Any, loc: Any) -> list[Any]:
    name = block.scope.redefine("$function", loc)
    return [
        ir.Assign(ir.Global(function.__name__, function, loc), name, loc),
        ir.Assign(ir.Expr.call(name, arguments, (), loc), target, loc),
    ]


def _rewrite(edit: Callable[[Any, Any, Any], list[Any] | None]) -> None:
    """Register an edit, which returns the statements that replace one, or None to keep it."""

    def apply(state: Any) -> None:
        for block in state.func_ir.blocks.values():
            edited = [(statement, edit(state, block, statement)) for statement in block.body]
            block.body = [s for old, new in edited for s in ([old] if new is None else new)]

    REWRITES.append(apply)


def _expression(statement: Any, op: str) -> Any:
    value = statement.value if isinstance(statement, ir.Assign) else None
    return value if isinstance(value, ir.Expr) and value.op == op else None


def _is_super(state: Any, variable: Any) -> bool:
    call = guard(get_definition, state.func_ir, variable)
    return isinstance(call, ir.Expr) and call.op == "call" and _known(state.func_ir, call.func) is super


@_rewrite
def _super_methods(state: Any, block: Any, statement: Any) -> list[Any] | None:
    """`super().name` becomes `self.name`, looked up above the class that defines this method."""
    attribute = _expression(statement, "getattr")
    if attribute and _is_super(state, attribute.value):
        function = state.func_id.func
        this = state.args[0] if state.args else None
        owners = this.owner.__mro__ if isinstance(this, Struct) else ()
        depths = [depth for depth, cls in enumerate(owners) if function in vars(cls).values()]
        if not depths:
            raise refusal("super() works only directly inside a method.", statement.loc)
        self = block.scope.get_exact(state.func_ir.arg_names[0])
        statement.value = ir.Expr.getattr(self, above(depths[0], attribute.attr), statement.loc)
    return None


@_rewrite
def _super_calls(state: Any, block: Any, statement: Any) -> list[Any] | None:
    if isinstance(statement, ir.Assign):
        unused = _is_super(state, statement.target) or _known(state.func_ir, statement.target) is super
        if unused:
            return [ir.Assign(ir.Const(None, statement.loc), statement.target, statement.loc)]
    return None


@_rewrite
def _helper_functions(state: Any, block: Any, statement: Any) -> list[Any] | None:
    """A plain function that compiled code calls is compiled with it."""
    if isinstance(statement, ir.Assign) and not isinstance(statement.value, ir.Var):
        replacement = _replacement(_known(state.func_ir, statement.target))
        if replacement is not None:
            value = ir.Global(replacement.__name__, replacement, statement.loc)
            return [ir.Assign(value, statement.target, statement.loc)]
    return None


@_rewrite
def _classes(state: Any, block: Any, statement: Any) -> list[Any] | None:
    """Drop the `Base` of `Base.method(self)`, which the last edit left unused and Numba cannot type."""
    if isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Global | ir.FreeVar):
        this = state.args[0] if state.args else None
        if isinstance(this, Struct) and not this.trusted and isinstance(statement.value.value, type):
            if statement.value.value in this.owner.__mro__:
                return [ir.Assign(ir.Const(None, statement.loc), statement.target, statement.loc)]
    return None


@_rewrite
def _stores(state: Any, block: Any, statement: Any) -> list[Any] | None:
    """Numba casts a value before any hook sees the store, which turns 2.7 into 2 and drops read-only."""
    if not isinstance(statement, ir.SetAttr):
        return None
    name, result = (block.scope.redefine("$store", statement.loc) for _ in range(2))
    call = _call(block, store, [statement.target, name, statement.value], result, statement.loc)
    return [ir.Assign(ir.Const(statement.attr, statement.loc), name, statement.loc), *call]


@_rewrite
def _flat_views(state: Any, block: Any, statement: Any) -> list[Any] | None:
    """Numba lets `.flat[i] = x` write to a read-only array."""
    attribute = _expression(statement, "getattr")
    if attribute and attribute.attr == "flat":
        return _call(block, _flat, [attribute.value], statement.target, statement.loc)
    return None
