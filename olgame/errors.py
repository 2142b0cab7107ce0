"""The errors that olgame raises."""


class OlgameError(Exception):
    """An error whose message says all that the user needs, with no traceback."""


class BadInput(OlgameError, ValueError):
    """A parameter, name, size or file that cannot be used."""


class IllegalMove(OlgameError, ValueError):
    """A move against the rules. The message names the player, the round and the value."""


class NotPlaying(OlgameError, RuntimeError):
    """A step in an environment whose match has ended, or has not begun."""


class CompileError(OlgameError, TypeError):
    """Code under `@compiled` that Numba cannot compile. The message points at the line."""


class BrokenContract(OlgameError, AssertionError):
    """What `check` raises. `failures` holds the evidence for each contract broken, by name."""

    def __init__(self, player: str, failures: dict[str, str]) -> None:
        super().__init__(player, failures)
        self.player, self.failures = player, failures

    def __str__(self) -> str:
        lines = [f"- {name}: {evidence}".replace("\n", "\n  ") for name, evidence in self.failures.items()]
        return "\n".join([f"{self.player} breaks {len(lines)} contract{'s' * (len(lines) > 1)}:", *lines])


def describe(error: BaseException) -> str:
    """Any error in a line or two, with the notes that say who raised it."""
    text = str(error) if isinstance(error, OlgameError) else f"{type(error).__name__}: {error}"
    return "".join([text, *(f" ({note})" for note in getattr(error, "__notes__", ()))])
