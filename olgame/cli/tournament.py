"""`olgame tournament`."""

from typing import Annotated

import typer

from olgame.catalogue import everyone
from olgame.cli import options
from olgame.names import as_player
from olgame.players import Adversary, Learner
from olgame.tournaments import tournament

_MANY = " Repeat it for more. Default: every built-in one."


def command(
    learner: Annotated[list[str] | None, typer.Option(help=options.LEARNER_HELP + _MANY)] = None,
    adversary: Annotated[list[str] | None, typer.Option(help=options.ADVERSARY_HELP + _MANY)] = None,
    game: options.GameName = None,
    n: options.Width = None,
    horizon: options.Horizon = options.DEFAULT_HORIZON,
    loss: options.LossName = None,
    sample: options.Sample = False,
    repeats: Annotated[int, options.count_option("--repeats", help="Matches for each pair.")] = 1,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Play every learner against every adversary, and print the regret table.

    With no game and no player named, it does so in every game.
    """
    learners = [as_player(name, Learner) for name in learner or ()]
    adversaries = [as_player(name, Adversary) for name in adversary or ()]
    games = options.games(game, n, horizon, loss, sample, learners + adversaries)
    played = [
        tournament(
            rules,
            learners or everyone(rules, Learner),
            adversaries or everyone(rules, Adversary),
            repeats=repeats,
            seed=seed,
        )
        for rules in (games[:1] if learners or adversaries else games)
    ]
    if json:
        options.print_json([row for results in played for row in results.frame.to_dicts()])
    else:
        print(*played, sep="\n\n")
    raise typer.Exit(int(not all(results.ok for results in played)))
