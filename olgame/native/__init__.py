"""The one package that touches Numba's internals.

It offers three things: functions that compile once and are cached on disk (`function`), objects whose
fields live in memory that Python and compiled code share (`Record`), and calls through a function pointer
to code that was compiled separately, or to plain Python (`Entry`, `call_entry`, `call_python`).
"""

from olgame.native import kinds
from olgame.native.calls import Entry, call_entry, call_python
from olgame.native.compiler import Function, function, when_compiling
from olgame.native.digest import digest
from olgame.native.generators import Stream, has_drawn, new_generator, reseed
from olgame.native.moves import NOT_NUMBERS, lend, number, pair, take
from olgame.native.records import Record, exported, record_class
from olgame.native.structs import Field, clear, record_at

__all__ = [
    "Field",
    "NOT_NUMBERS",
    "Entry",
    "Function",
    "Record",
    "Stream",
    "call_entry",
    "call_python",
    "clear",
    "digest",
    "exported",
    "function",
    "kinds",
    "lend",
    "new_generator",
    "number",
    "pair",
    "record_class",
    "reseed",
    "has_drawn",
    "take",
    "record_at",
    "when_compiling",
]
