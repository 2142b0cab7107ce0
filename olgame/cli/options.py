"""The options that commands share, and the games that they describe."""

import contextlib
import dataclasses
import json
import os
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from olgame import names
from olgame.errors import BadInput
from olgame.games import GAMES, Game
from olgame.players import Player

DEFAULT_HORIZON = 1000
_PLAYER = "A name such as {}, or my_file.py:MyClass, or package.module:MyClass."


def _count(text: Any) -> Any:
    """A whole number, which may be written 1e6 or 1_000_000. The game or the verb checks its range."""
    try:
        return int(text)
    except ValueError:
        return float(text)


_diversion = contextlib.ExitStack()


def _divert_prints(context: typer.Context, wanted: bool) -> bool:
    """Until the JSON is ready, send what players print to standard error, from worker processes too."""
    if wanted:
        context.find_root().call_on_close(_diversion.close)
        sys.stdout.flush()
        original = os.dup(1)
        _diversion.callback(os.close, original)
        _diversion.callback(os.dup2, original, 1)
        os.dup2(2, 1)
        _diversion.enter_context(contextlib.redirect_stdout(sys.stderr))
    return wanted


def count_option(*flags: str, help: str) -> Any:
    return typer.Option(*flags, parser=_count, metavar="N", help=help)


LEARNER_HELP, ADVERSARY_HELP = _PLAYER.format('EWA or "EWA(eta=0.1)"'), _PLAYER.format("Oscillating")
GameName = Annotated[
    str | None, typer.Option("--game", help=f"{', '.join(GAMES)}. Default: the players' own.")
]
Width = Annotated[int | None, count_option("--n", "--dim", help="Actions or experts (2), or dimensions (3).")]
Horizon = Annotated[int, count_option("--horizon", help="Rounds in a match.")]
LossName = Annotated[
    str | None,
    typer.Option("--loss", help='Experts game: square, absolute, "Pinball(0.9)" or my_file.py:my_loss.'),
]
Sample = Annotated[
    bool, typer.Option("--sample", help="Hedge game: pay for one action drawn from the weights.")
]
Seed = Annotated[int, count_option("--seed", help="With the repeat, it fixes every draw.")]
Json = Annotated[bool, typer.Option("--json", callback=_divert_prints, help="Print JSON.")]


def game_class(name: str) -> type[Game]:
    if name.lower() not in GAMES:
        raise BadInput(f"unknown game: {name}; choose from {', '.join(GAMES)}")
    return GAMES[name.lower()]


def games(
    name: str | None, n: int | None, horizon: int, loss: str | None, sample: bool, players: Sequence[Player]
) -> list[Game]:
    """The game that was named or else, in order, those that the players and the options fit."""
    rules: dict[str, Any] = {"loss": names.as_loss(loss)} if loss else {}
    rules |= {"sample": True} if sample else {}
    named = list(GAMES.values()) if name is None else [game_class(name)]
    allowed: list[Any] = [cls for cls in named if rules.keys() <= {f.name for f in dataclasses.fields(cls)}]
    if not allowed:
        raise BadInput("--loss belongs to the experts game, and --sample to the Hedge game")
    # If none fits, the first one's error will name a player that cannot play it.
    fitting = [cls for cls in allowed if all(cls in player.games for player in players)] or allowed[:1]
    return [cls((3 if cls.kind == "linear" else 2) if n is None else n, horizon, **rules) for cls in fitting]


def print_json(value: Any) -> None:
    _diversion.close()
    print(json.dumps(value, indent=2, default=lambda array: array.tolist()))
