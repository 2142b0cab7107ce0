"""The errors that olgame raises."""


class OlgameError(Exception):
    """An error whose message says all that the user needs, with no traceback."""


class BadInput(OlgameError, ValueError):
    """A parameter, name, size or file that cannot be used."""


class IllegalMove(OlgameError, ValueError):
    """A move against the rules. The message names the player, the round and the value."""


class CompileError(OlgameError, TypeError):
    """Code under `@compiled` that Numba cannot compile. The message points at the line."""


def describe(error: BaseException) -> str:
    """Any error in a line or two, with the notes that say who raised it."""
    text = str(error) if isinstance(error, OlgameError) else f"{type(error).__name__}: {error}"
    return "".join([text, *(f" ({note})" for note in getattr(error, "__notes__", ()))])
