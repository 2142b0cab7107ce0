"""Raises where a local is read before it is assigned. Numba would read a zero, or crash."""

from typing import Any

from numba import types
from numba.core import cgutils, ir
from numba.core.analysis import compute_cfg_from_blocks
from numba.extending import intrinsic

from olgame.native.rewrites import call, expression


@intrinsic(prefer_literal=True)
def _require(typing_context: Any, assigned: Any, name: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        with cgutils.if_unlikely(builder, builder.not_(values[0])):
            message = f"the local variable {name.literal_value!r} is read before it is assigned"
            context.call_conv.return_user_exc(builder, UnboundLocalError, (message,))
        return context.get_dummy_value()

    return (types.none(types.boolean, name), codegen) if isinstance(name, types.StringLiteral) else None


def _copied(statement: Any) -> Any:
    """A copy is no use of a variable: from Python 3.12, a comprehension saves and restores its own."""
    return (
        statement.value if isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Var) else None
    )


def _step(statement: Any, unset: set[str]) -> list[str]:
    """Update the variables that may be unassigned, and return those of them that the statement uses."""
    source = _copied(statement)
    read = statement.value if isinstance(statement, ir.Assign) else statement
    used = [v.name for v in read.list_vars() if v.name in unset] if isinstance(read, ir.Inst) else []
    if isinstance(statement, ir.Assign):
        stays_unset = expression(statement, "undef") or (source is not None and source.name in unset)
        (unset.add if stays_unset else unset.discard)(statement.target.name)
    return used


def _unset_on_entry(blocks: dict[int, Any]) -> dict[int, set[str]]:
    graph, first = compute_cfg_from_blocks(blocks), min(blocks)
    entries: dict[int, set[str]] = {label: set() for label in blocks}
    targets = (a.target for block in blocks.values() for a in block.find_insts(ir.Assign))
    entries[first] = {target.name for target in targets if not target.is_temp}
    pending = sorted(blocks, reverse=True)
    while pending:
        label = pending.pop()
        unset = set(entries[label])
        for statement in blocks[label].body:
            _step(statement, unset)
        for successor, _ in graph.successors(label):
            if not unset <= entries[successor]:
                entries[successor] |= unset
                pending.append(successor)
    return entries


def flag_locals(state: Any) -> None:
    """Give each variable in doubt a flag that says whether it is assigned, and test that at each use."""
    if not state.guarded:
        return
    blocks = state.func_ir.blocks
    first = blocks[min(blocks)]
    uses: dict[Any, list[str]] = {}
    copies = []
    for label, unset in _unset_on_entry(blocks).items():
        for statement in blocks[label].body:
            if (source := _copied(statement)) is not None and source.name in unset:
                copies.append((statement.target.name, source.name))
            uses[id(statement)] = _step(statement, unset)
    doubtful = {name for names in uses.values() for name in names}
    while sources := {source for target, source in copies if target in doubtful} - doubtful:
        doubtful |= sources
    flags = {name: first.scope.redefine("$assigned", first.loc) for name in sorted(doubtful)}

    for block in blocks.values() if flags else ():
        body = [
            ir.Assign(ir.Const(False, block.loc), flag, block.loc)
            for flag in flags.values()
            if block is first
        ]
        for statement in block.body:
            loc = statement.loc
            for name in uses[id(statement)]:
                text, result = (block.scope.redefine("$unassigned", loc) for _ in range(2))
                shown = next((source for target, source in copies if target == name and name[0] == "$"), name)
                body.append(ir.Assign(ir.Const(shown.partition(".")[0], loc), text, loc))
                body += call(block, _require, [flags[name], text], result, loc)
            body.append(statement)
            if isinstance(statement, ir.Assign) and statement.target.name in flags:
                assigned = ir.Const(not expression(statement, "undef"), loc)
                source = getattr(_copied(statement), "name", "")
                body.append(ir.Assign(flags.get(source, assigned), flags[statement.target.name], loc))
        block.body = body
