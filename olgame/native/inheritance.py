"""Makes `super()` and the names of base classes compile, on every version of Python."""

from typing import Any

import numpy as np
from numba.core import ir
from numba.core.byteflow import TraceRunner
from numba.core.interpreter import Interpreter
from numba.core.ir_utils import get_definition, guard
from numba.core.utils import PYVERSION

from olgame.native.diagnostics import refusal
from olgame.native.rewrites import expression, known, rewrite
from olgame.native.structs import Struct, above


def _trace_super_attribute(runner: Any, state: Any, instruction: Any) -> None:
    this, owner, function = state.pop(), state.pop(), state.pop()
    proxy, result = state.make_temp(), state.make_temp()
    null = [state.make_null()] if instruction.arg & 1 else []  # a method call follows
    for item in [*null, result] if PYVERSION == (3, 12) else [result, *null]:
        state.push(item)
    state.append(instruction, call=(function, owner, this), proxy=proxy, result=result)


def _interpret_super_attribute(self: Any, instruction: Any, call: Any, proxy: str, result: str) -> None:
    function, *arguments = map(self.get, call)
    self.store(ir.Expr.call(function, arguments, (), loc=self.loc), proxy)
    self.store(ir.Expr.getattr(self.get(proxy), self.code_names[instruction.arg >> 2], loc=self.loc), result)


# From Python 3.12, `super().name` is one instruction, which Numba does not know. It is read as the call and
# the attribute that it stands for. Numba goes on refusing `super` in code that others compile.
if not hasattr(Interpreter, "op_LOAD_SUPER_ATTR"):
    TraceRunner.op_LOAD_SUPER_ATTR = _trace_super_attribute
    Interpreter.op_LOAD_SUPER_ATTR = _interpret_super_attribute


def _super_call(state: Any, variable: Any) -> Any:
    made = guard(get_definition, state.func_ir, variable)
    is_call = isinstance(made, ir.Expr) and made.op == "call"
    return made if is_call and known(state.func_ir, made.func) is super else None


def _class_to_skip(state: Any, arguments: list[Any]) -> Any:
    if not arguments:
        function = state.func_id.func
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        return cells["__class__"].cell_contents if "__class__" in cells else None
    this = guard(get_definition, state.func_ir, arguments[-1])
    is_self = len(arguments) == 2 and isinstance(this, ir.Arg) and this.index == 0
    return known(state.func_ir, arguments[0]) if is_self else None


@rewrite
def super_methods(state: Any, block: Any, statement: Any) -> list[Any] | None:
    """`super(cls, self).name` becomes `self.name`, looked up above `cls`."""
    attribute = expression(statement, "getattr")
    if attribute and (made := _super_call(state, attribute.value)):
        this, skipped = state.args[0] if state.args else None, _class_to_skip(state, made.args)
        if not isinstance(this, Struct) or skipped not in this.owner.__mro__:
            raise refusal("super() works only in a method, on self and one of its classes.", statement.loc)
        self = block.scope.get_exact(state.func_ir.arg_names[0])
        name = above(this.owner.__mro__.index(skipped), attribute.attr)
        statement.value = ir.Expr.getattr(self, name, statement.loc)
    return None


@rewrite
def super_calls(state: Any, block: Any, statement: Any) -> list[Any] | None:
    if isinstance(statement, ir.Assign):
        if _super_call(state, statement.target) or known(state.func_ir, statement.target) is super:
            return [ir.Assign(ir.Const(None, statement.loc), statement.target, statement.loc)]
    return None


def _is_own_class(state: Any, value: Any) -> bool:
    this = state.args[0] if state.args else None
    return isinstance(this, Struct) and not this.trusted and any(value is cls for cls in this.owner.__mro__)


@rewrite
def class_constants(state: Any, block: Any, statement: Any) -> list[Any] | None:
    """`Base.LIMIT` becomes its value."""
    attribute = expression(statement, "getattr")
    if attribute and _is_own_class(state, known(state.func_ir, attribute.value)):
        value = known(state.func_ir, statement.target)
        if not isinstance(value, int | float | str | tuple | np.ndarray | np.generic):
            raise refusal(f"{attribute.attr} is no constant or method of the class.", statement.loc)
        return [ir.Assign(ir.Global(attribute.attr, value, statement.loc), statement.target, statement.loc)]
    return None


@rewrite
def classes(state: Any, block: Any, statement: Any) -> list[Any] | None:
    """Drop the `Base` of `Base.method(self)`, which the other edits left unused and Numba cannot type."""
    if isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Global | ir.FreeVar):
        if _is_own_class(state, statement.value.value):
            return [ir.Assign(ir.Const(None, statement.loc), statement.target, statement.loc)]
    return None
