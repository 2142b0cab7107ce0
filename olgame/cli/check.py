"""`olgame check`."""

from typing import Annotated

import typer

from olgame.checks import check
from olgame.cli import options
from olgame.errors import BadInput, BrokenContract
from olgame.names import as_player
from olgame.players import Adversary, Learner
from olgame.text import printable


def command(
    player: Annotated[
        str | None, typer.Argument(help="my_file.py:MyClass or package.module:MyClass.")
    ] = None,
    learner: Annotated[str | None, typer.Option(help="The player, if it is a learner.")] = None,
    adversary: Annotated[str | None, typer.Option(help="The player, if it is an adversary.")] = None,
    game: options.GameName = None,
    n: options.Width = None,
    horizon: options.Horizon = 200,
    loss: options.LossName = None,
    sample: options.Sample = False,
    json: options.Json = False,
) -> None:
    """Name the contracts that a custom player breaks."""
    named = [as_player(player), as_player(learner, Learner), as_player(adversary, Adversary)]
    players = [one for one in named if one is not None]
    if len(players) != 1:
        raise BadInput("name one player, as in: olgame check my_file.py:MyClass")
    rules = options.games(game, n, horizon, loss, sample, players)[0]
    failures, verdict = {}, f"{players[0].label} keeps every contract in {rules!r}"
    try:
        check(players[0], rules)
    except BrokenContract as error:
        failures, verdict = error.failures, str(error)
    if json:
        options.print_json({"player": players[0].label, "game": repr(rules), "failures": failures})
    else:
        print(*map(printable, verdict.splitlines()), sep="\n")
    raise typer.Exit(int(bool(failures)))
