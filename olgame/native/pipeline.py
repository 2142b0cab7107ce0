"""The rewrites that compiled code goes through before it is typed, in order."""

from olgame.native import draws, inheritance, operators, rewrites, scalars, shortcuts, unassigned
from olgame.native.passes import REWRITES

REWRITES[:] = [
    rewrites.helper_functions,
    rewrites.numpy_calls,
    rewrites.ravelled,
    rewrites.stores,
    draws.global_generators,
    inheritance.super_methods,
    inheritance.super_calls,
    inheritance.class_constants,
    inheritance.classes,
    operators.operators_by_name,
    operators.binary_operators,
    operators.in_place_operators,
    operators.outputs,
    scalars.floats,
    shortcuts.shortcuts,
    unassigned.flag_locals,
]
