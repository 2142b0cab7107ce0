"""Tells from a wrapper's source that it hands observations and actions on as they are."""

import ast
import builtins
import inspect
import textwrap
from typing import Any

STEPS = "step", "reset", "step_async", "step_wait", "observe", "last"
_INNER = "self.env", "self.venv", "super()"
_READERS = "np.", "numpy.", "math."
_WRITERS = "copyto", "put", "place", "putmask", "shuffle", "fill", "sort", "pop", "update", "clear", "at"


def only_forwards(method: Any) -> bool:
    """Whether it calls the same method beneath it once, and changes no action or observation."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(method))).body[0]
    except (OSError, TypeError, SyntaxError):
        return False
    if not isinstance(tree, ast.FunctionDef) or tree.decorator_list:
        return False
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    calls = [n for n in parents if isinstance(n, ast.Call) and getattr(n.func, "attr", "") in STEPS]
    if len(calls) != 1 or ast.unparse(calls[0].func) not in [f"{inner}.{tree.name}" for inner in _INNER]:
        return False
    [call], statement = calls, parents[calls[0]]
    given = [argument.arg for argument in tree.args.args[1:]] if tree.name != "reset" else []
    if statement not in tree.body or (tree.name != "reset" and [*map(ast.unparse, call.args)] != given):
        return False

    target = statement.targets[0] if isinstance(statement, ast.Assign) else None
    observation = _first(target)
    for node in parents:
        if isinstance(node, ast.Return) and node is not statement:
            is_same = type(node.value) is type(target) and isinstance(observation, ast.Name)
            if not (is_same and getattr(_first(node.value), "id", None) == observation.id):
                return False
    watched = {*given, getattr(observation, "id", None)}
    uses = [n for n in parents if isinstance(n, ast.Name) and n.id in watched and n is not observation]
    return not any(_may_change(use, parents) for use in uses if parents[use] is not call)


def _first(node: Any) -> Any:
    return node.elts[0] if isinstance(node, ast.Tuple) else node


def _may_change(use: Any, parents: dict[ast.AST, ast.AST]) -> bool:
    """Whether a name is assigned to, or its array is written to or given to code that may write to it."""
    while isinstance(parents[use], ast.Subscript | ast.Attribute) and vars(parents[use])["value"] is use:
        use = parents[use]
    parent = parents[use]
    if not isinstance(use.ctx, ast.Load) or isinstance(parent, ast.keyword):
        return True
    if isinstance(parent, ast.Assign):  # under another name, it could be changed unseen
        return isinstance(parent.targets[0], ast.Name)
    if not isinstance(parent, ast.Call):
        return False
    name = ast.unparse(parent.func)
    if name.rpartition(".")[2] in _WRITERS or use in parent.args[2:]:  # NumPy's `out` may go by position
        return True
    return not (
        use is parent.func or name.startswith(_READERS) or name.endswith(".append") or name in vars(builtins)
    )
