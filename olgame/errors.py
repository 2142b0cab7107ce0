"""The errors that olgame raises."""

import os
import sysconfig
import traceback


class OlgameError(Exception):
    """An error whose message says all that the user needs, with no traceback."""

    def _render_traceback_(self) -> list[str]:
        """What IPython and Jupyter show: the user's own line, and the message."""
        lines = [*traceback.format_list(_user_frames(self)[-1:]), *traceback.format_exception_only(self)]
        return [line.rstrip("\n") for line in lines]


class BadInput(OlgameError, ValueError):
    """A parameter, name, size or file that cannot be used."""


class BadArguments(BadInput, TypeError):
    """Arguments that a player's class does not take."""


class IllegalMove(OlgameError, ValueError):
    """A move against the rules. The message names the player, the round and the value."""


class NotPlaying(OlgameError, RuntimeError):
    """A move in an environment, or in your own loop, when the match has ended or has not begun."""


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
    """Any error in a line or two, with the notes that say who raised it, and the user's line."""
    text = str(error) if isinstance(error, OlgameError) else f"{type(error).__name__}: {error}"
    frames = [] if isinstance(error, OlgameError) else _user_frames(error)[-1:]
    place = [f" at {os.path.basename(frame.filename)}, line {frame.lineno}" for frame in frames]
    return "".join([text, *(f" ({note})" for note in getattr(error, "__notes__", ())), *place])


def _user_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """The frames that are neither olgame's, Python's nor an installed library's, innermost last."""
    libraries = tuple(sysconfig.get_path(name) + os.sep for name in ("stdlib", "purelib", "platlib"))
    return [
        traceback.FrameSummary(frame.f_code.co_filename, line, frame.f_code.co_name)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if str(frame.f_globals.get("__name__")).partition(".")[0] != "olgame"
        and not frame.f_code.co_filename.startswith((*libraries, "<frozen "))
        and not frame.f_code.co_filename.endswith((".pyx", ".pxd"))  # Cython's paths are relative
        and "__create_fn__" not in frame.f_code.co_qualname  # what `dataclass` wrote
    ]
