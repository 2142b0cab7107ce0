"""Turns Numba's pages of errors into a few lines that point at the user's code."""

import linecache
import re
from types import FunctionType
from typing import Any

from numba.core.errors import TypingError

from olgame.errors import CompileError

_WAYS_ROUND = {
    "Untyped global name": "Compiled code reads globals that are numbers, tuples, arrays or functions.",
    "Cannot unify": "Give a variable or a result one type on every path, as in 0.0 for 0.",
    "Can't unify": "Return one type on every path.",
    "readonly array": "What a player is shown is read-only, as are its parameters: work on a .copy().",
}


def refusal(reason: str, loc: Any = None) -> Exception:
    """A typing error whose reason can be found again inside the errors that Numba wraps it in."""
    return TypingError(f"⟦{reason}⟧", loc=loc)


def explain(name: str, function: FunctionType, error: Exception) -> CompileError:
    """The error to show for `error`, which was raised while compiling `function`."""
    text = re.sub(r"\x1b\[\d+m", "", str(error))
    file, line = function.__code__.co_filename, _line(function, error, text)
    lines = [f"{name} cannot be compiled: {_cause(text)}", f'  File "{file}", line {line}']
    if source := linecache.getline(file, line).strip():
        lines.append(f"    {source}")
    lines.append("Change that line, or remove @compiled to run it as plain Python.")
    return CompileError("\n".join(lines))


def _line(function: FunctionType, error: Exception, text: str) -> int:
    code, loc = function.__code__, getattr(error, "loc", None)
    if loc is not None and loc.filename == code.co_filename and loc.line >= code.co_firstlineno:
        return int(loc.line)
    found = re.search(rf"{re.escape(code.co_filename)} \((\d+)\)|, line (\d+)", text)
    return int(found[1] or found[2]) if found else code.co_firstlineno


def _cause(text: str) -> str:
    if found := re.search("⟦(.*?)⟧", text, re.DOTALL):
        return " ".join(found[1].split())
    if found := re.search(r">>> (.*)", text):
        cause = f"Numba has no version of {found[1]}"
    else:
        lines = [line.strip(" -") for line in text.splitlines() if not line.startswith("Failed in ")]
        cause = next((line for line in lines if line), "Numba gave no reason")
    cause = re.sub(r"Literal\[(\w+)\]\(.*?\)| at 0x\w+|\.[0-9a-f]{32}", lambda m: m[1] or "", cause)
    cause = re.sub(r",? defined at .*", "", cause)[:240].rstrip(". ")
    return " ".join([f"{cause}.", *(advice for sign, advice in _WAYS_ROUND.items() if sign in cause)])
