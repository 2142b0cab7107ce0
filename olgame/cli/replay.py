"""`olgame replay`."""

import sys
from typing import Annotated

import typer

from olgame import names
from olgame.cli import options
from olgame.data import replay
from olgame.data.history import checked_path
from olgame.text import printable

_MANY = " Repeat it, or list them with commas."


def command(
    file: Annotated[str, typer.Argument(metavar="FILE", help="CSV or Parquet, with a row for each round.")],
    target: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The outcomes or labels. Without, FILE holds losses.")
    ] = None,
    outcomes: Annotated[
        str | None, typer.Option(metavar="FILE", help="The file that holds the target.")
    ] = None,
    game: Annotated[
        str | None,
        typer.Option(help="experts (forecasts), hedge or bandit (losses) or linear (labelled points)."),
    ] = None,
    columns: Annotated[list[str] | None, typer.Option(help="The columns to use." + _MANY)] = None,
    ignore: Annotated[list[str] | None, typer.Option(help="Columns to leave out." + _MANY)] = None,
    span: Annotated[
        tuple[float, float] | None,
        typer.Option("--range", metavar="LOW HIGH", help="What is scaled to 0 and 1. Default: the data's."),
    ] = None,
    loss: options.LossName = None,
    learner: Annotated[
        list[str] | None,
        typer.Option(help=options.LEARNER_HELP + " Repeat it for more. Default: every built-in one."),
    ] = None,
    positive: Annotated[
        str | None, typer.Option(metavar="LABEL", help="Points: the label that is +1.")
    ] = None,
    bias: Annotated[bool, typer.Option("--bias", help="Points: add a coordinate of 1.")] = False,
    passes: Annotated[int, options.count_option("--passes", help="Points: how often to play them.")] = 1,
    decimal: Annotated[
        str | None, typer.Option(metavar="MARK", help="The decimal mark, . or , where it is in doubt.")
    ] = None,
    header: Annotated[
        bool | None, typer.Option("--header/--no-header", help="Whether the first row names the columns.")
    ] = None,
    seed: options.Seed = 0,
    out: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write each round's predictions and weights.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Rank learners on real forecasts, losses or labelled points."""
    if out is not None:
        checked_path(out, filter(None, (file, outcomes)))
    found = replay(
        file,
        target,
        outcomes=outcomes,
        game=game,
        learners=learner,
        columns=columns or None,
        ignore=ignore,
        range=span,
        loss=names.as_loss(loss) if loss else None,
        positive=positive,
        bias=bias,
        passes=passes,
        decimal=decimal,
        header=header,
        seed=seed,
    )
    if json:
        options.print_json(found.facts())
    else:
        print(found)
    if out is not None:
        found.save(out)
        print(printable(f"Saved {out}"), file=sys.stderr)
    raise typer.Exit(int(not found.ok))
