"""Plays learners on a table, beside the comparators."""

from typing import Any

import numpy as np

from olgame.arrays import Matrix, Vector
from olgame.catalogue import built_in, everyone
from olgame.data.columns import SURELY, apart
from olgame.data.comparison import Comparison, Standing
from olgame.data.files import read_table
from olgame.data.gather import gather
from olgame.data.margin import widest_separator
from olgame.data.options import Roles, several
from olgame.data.panel import Panel
from olgame.data.rounds import Rounds
from olgame.data.table import MAX_CELLS, listed
from olgame.data.units import Units
from olgame.engine import play
from olgame.engine.comparators import best_mixture
from olgame.errors import BadInput, describe
from olgame.games import BanditGame, ExpertsGame, Game, HedgeGame, LinearGame
from olgame.names import as_player
from olgame.players import Adversary, HedgeLearner, Learner
from olgame.players.occupant import cast_for
from olgame.players.table import checked_seed
from olgame.tournaments.pairings import distinct

_ON_LOSSES = {"hedge": HedgeGame, "bandit": BanditGame}


def replay(
    data: Any,
    target: str | None = None,
    *,
    outcomes: Any = None,
    game: str | None = None,
    learners: Any = None,
    columns: Any = None,
    ignore: Any = None,
    range: tuple[float, float] | None = None,
    loss: Any = None,
    positive: Any = None,
    bias: bool = False,
    passes: int = 1,
    gains: bool = False,
    time: Any = None,
    keep_order: bool = False,
    allow_ties: bool = False,
    shuffle: bool = False,
    series: Any = None,
    model: str | None = None,
    value: str | None = None,
    on: Any = None,
    by_position: bool = False,
    decimal: str | None = None,
    header: bool | None = None,
    separator: str | None = None,
    missing: Any = None,
    date_order: str | None = None,
    sheet: str | None = None,
    outcomes_sheet: str | None = None,
    seed: int = 0,
) -> Comparison | Panel:
    """Rank learners on real data, beside the best expert, the uniform mixture and the best mixture.

    Parameters
    ----------
    data, outcomes
        The path of a text file, a workbook, or a Parquet or LIBSVM file; a pandas or Polars frame; or an
        array. A row is a round.
    target
        The column of outcomes or labels, in `outcomes` if that is given.
    game
        "experts" for forecasts, "hedge" or "bandit" for losses, "linear" for labelled points. By default,
        data with a target or outcomes is forecasts, a LIBSVM file is points, and any other is losses.
    learners
        Players or their names. By default every built-in one, and the one that does best on the gradient.
    columns, ignore
        The columns to use, or to leave out: names, or patterns such as "*-lo-*". By default, all numbers
        that are no index or time are used. In long format they choose among the models.
    range
        The values that become 0 and 1. By default the least and the largest, unless all lie in [0, 1].
    loss
        As in `ExpertsGame`.
    positive
        The label that is +1 for points, or the outcome that is 1 for forecasts of an event.
    bias, passes
        For points: whether to add a coordinate of 1, and how often to play them.
    gains
        Whether a table with no target holds gains, of which more is better, in place of losses.
    time
        The column, or the columns from coarse to fine, to sort the rows by. By default it is found.
    keep_order, shuffle
        Play the rows from the top, or in an order drawn from `seed`, whatever their times.
    allow_ties
        Play rows of the same time in the order given. By default they are an error.
    series
        The columns that separate series. Each series is played apart.
    model, value
        For long format, with a row for each model and round: the column of the models' names, and the
        column of their numbers if there are several.
    on, by_position
        How rows meet their `outcomes`: by these columns, each a name or "name=its name there", or row for
        row. By default by the time and the labels that both tables have.
    decimal, header, separator, date_order
        For a file that leaves them in doubt: the decimal mark, whether there is a header, the character
        between cells, and "dmy", "mdy" or "ymd".
    missing
        More marks for a missing value, such as -999 or "M".
    sheet, outcomes_sheet
        The sheets to read, of workbooks that hold several tables.
    seed
        It fixes the learners' draws, and the shuffle.

    Returns
    -------
    Comparison or Panel
        The ranking. For data with series it is a `Panel`, whose `series` holds a `Comparison` for each.

    Examples
    --------
    >>> found = replay({"low": [10, 20], "high": [30, 40], "sales": [15, 25]}, "sales", learners="EWA")
    >>> found["best expert"].score, found["best mixture"].weights.round(6).tolist()
    (5.0, [0.75, 0.25])
    """
    seed = checked_seed("seed", seed)
    players = [as_player(player, Learner) for player in several(learners)]
    dialect: dict[str, Any] = {"decimal": decimal, "header": header, "date_order": date_order}
    dialect |= {"separator": separator, "missing": tuple(map(str, several(missing)))}
    table = read_table(data, sheet=sheet, **dialect)
    has_target = target is not None or outcomes is not None
    usual = "linear" if table.label else "experts" if has_target or loss is not None else "hedge"
    kind = str(game).lower() if game else usual
    if kind not in ("experts", "hedge", "bandit", "linear"):
        raise BadInput(f"data is replayed in the experts, hedge, bandit or linear game, not {game!r}")
    for misplaced, message in (
        (kind in _ON_LOSSES and has_target, "a table of losses has no --target and no --outcomes"),
        (kind in _ON_LOSSES and positive is not None, "--positive needs --target or --outcomes"),
        (kind not in _ON_LOSSES and gains, "--gains belongs to a table with no --target and no --outcomes"),
        (kind != "experts" and loss is not None, "--loss belongs to the experts game"),
        (kind == "linear" and range is not None, "points are not scaled, so they take no --range"),
        (kind != "linear" and (bias or passes != 1), "--bias and --passes need --game linear"),
        (keep_order and shuffle, "give --keep-order or --shuffle, not both"),
        (value is not None and model is None, "--value needs --model"),
        (on is not None and by_position, "give --on or --by-position, not both"),
        (
            outcomes is None and (on is not None or by_position or outcomes_sheet is not None),
            "--on, --by-position and --outcomes-sheet need --outcomes",
        ),
        (not isinstance(passes, int) or passes < 1, f"--passes must be 1 or more, not {passes!r}"),
    ):
        if misplaced:
            raise BadInput(message)

    second = (
        None if outcomes is None else read_table(outcomes, name="outcomes", sheet=outcomes_sheet, **dialect)
    )
    roles = Roles(
        target,
        columns,
        ignore,
        positive,
        time,
        series,
        model,
        value,
        on,
        by_position,
        keep_order,
        allow_ties,
        shuffle,
    )
    whole, parts = gather(kind, table, second, roles)
    sources, rng = [table.source, *([second.source] if second else [])], np.random.default_rng(seed)
    comparisons = []
    for rounds in parts:
        if shuffle:
            rounds.keep(rng.permutation(len(rounds.rows)))
            rounds.order = whole.order = f"shuffled with seed {seed}"
        if kind == "linear":
            comparisons.append(_on_points(rounds, bias, passes, seed))
        else:
            comparisons.append(
                _on_numbers(rounds, kind, range, "square" if loss is None else loss, gains, seed)
            )
        comparisons[-1].sources = sources
    found: Comparison | Panel = comparisons[0]
    if parts[0].series is not None:
        names = distinct([str(rounds.series) for rounds in parts])
        found = Panel(
            rounds=whole, seed=seed, sources=sources, series=dict(zip(names, comparisons, strict=True))
        )
    _enter(found, players)
    return found


def _replay(**data: Any) -> Any:
    return built_in(Adversary)["Replay"](**data)


def _on_numbers(rounds: Rounds, kind: str, given: Any, loss: Any, gains: bool, seed: int) -> Comparison:
    (horizon, n), span = rounds.values.shape, rounds.span(given)
    game: Game = _ON_LOSSES[kind](n, horizon) if kind in _ON_LOSSES else ExpertsGame(n, horizon, loss)
    units = Units.of(game, span, gains)
    values, outcomes = units.scale(rounds.values), units.scale(rounds.answers)
    nature = _replay(losses=values) if kind in _ON_LOSSES else _replay(advice=values, outcomes=outcomes)
    found = Comparison(game=game, adversary=nature, rounds=rounds, units=units, range=span, seed=seed)
    if isinstance(game, ExpertsGame):
        _add_forecasters(found, game, values, outcomes)
    else:
        totals = values.sum(axis=0)
        found.add_comparator("best action", totals.min(), rounds.columns[totals.argmin()])
        found.add_comparator("uniform mixture", totals.mean())
    return found


def _add_forecasters(found: Comparison, game: ExpertsGame, advice: Matrix, outcomes: Vector) -> None:
    absent, score = np.isnan(advice), game.scoring.values
    names = [name for name, column in zip(found.columns, advice.T, strict=True) if apart(column, outcomes)]
    if names and (found.rounds.series is None or game.horizon >= SURELY):
        found.notes.append(f"Never within the outcomes' range: {listed(names)}; --ignore what is no forecast")
    mean = np.nanmean(advice, axis=1) if absent.any() else advice.mean(axis=1)
    # Skipping an expert's gaps would reward it for sitting out the hard rounds.
    totals = [score(np.where(absent[:, i], mean, advice[:, i]), outcomes).sum() for i in range(game.n)]
    found.add_comparator("best expert", min(totals), found.columns[int(np.argmin(totals))])
    found.add_comparator("uniform mixture", score(mean, outcomes).sum())
    weights, loss = best_mixture(advice, outcomes, game.scoring)
    found.add_comparator("best mixture", loss, weights=weights)
    if gaps := int(absent.sum()):
        found.notes.append(
            f"Empty forecasts, which abstain: {gaps:,}. In its gaps the best expert is scored as the uniform "
            "mixture, and in a learner's regret as that learner. The best mixture is the best one found"
        )


def _on_points(rounds: Rounds, bias: bool, passes: int, seed: int) -> Comparison:
    points, labels = rounds.values, rounds.answers
    if bias:
        points = np.column_stack([points, np.ones(len(points))])
        rounds.notes.append("A last coordinate of 1 is added, as a bias")
    if passes > 1 and points.size * passes > MAX_CELLS:
        raise BadInput(f"{passes:,} passes make more than {MAX_CELLS:,} coordinates; play fewer")
    rounds.refuse_outside(-1e150, 1e150, "but a coordinate is at most 1e150 in size")
    changes, share = int(np.count_nonzero(np.diff(labels))), np.mean(labels > 0)
    if 0 < 3 * changes <= 2 * share * (1 - share) * len(labels):  # a third of what chance would give
        rounds.notes.append(
            f"The rows are sorted by label, or nearly: it changes {changes:,} time{'s' * (changes > 1)}, "
            "so repeating the last label scores well. --shuffle plays them in a random order"
        )
    separator = widest_separator(points, labels)
    game = LinearGame(points.shape[1], len(points) * passes)
    nature = _replay(points=np.tile(points, (passes, 1)), labels=np.tile(labels, passes), separator=separator)
    found = Comparison(game=game, adversary=nature, rounds=rounds, units=Units.of(game, None), seed=seed)
    found.radius = float(np.linalg.norm(points, axis=1).max())
    if separator is None:
        advice = "" if bias else "; --bias lets it leave the origin"
        found.notes.append(f"No plane separates the points, so there is no margin{advice}")
    else:
        found.margin = float((labels * (points @ separator)).min())
        found.add_comparator("widest separator", 0.0, weights=separator)
    return found


def _enter(found: Comparison | Panel, named: list[Any]) -> None:
    """Play the same learners on every series, and rank them there and over all."""
    parts = found.parts()
    games = list({repr(part.game): part.game for part in parts}.values())
    for game in games:
        for player in named:
            cast_for(game, player, Learner)  # one that cannot play is bad input, not a failed match
    players, wrapped = named, []
    if not named:
        rosters = [everyone(game, Learner) for game in games]
        common = set.intersection(*({type(player) for player in roster} for roster in rosters))
        gradient: Any = built_in(Learner)["Gradient"]
        players = [player for player in rosters[0] if type(player) in common - {gradient}]
        if gradient in common:
            wrapped = [gradient(learner=p) for p in players if isinstance(p, HedgeLearner)]

    def entry(rows: list[Standing]) -> list[Standing]:
        """The result over all, then in each series."""
        return [found.pooled(rows) if isinstance(found, Panel) else rows[0], *rows]

    def played(label: str, player: Learner) -> list[Standing]:
        return entry([_play(part, label, player) for part in parts])

    comparators = list(dict.fromkeys(row.name for part in parts for row in part.standings))
    labels = distinct([*comparators, *(player.label for player in players)])[len(comparators) :]
    entries = list(map(played, labels, players))
    rivals = sorted((played(f"Gradient({p.learner.label})", p) for p in wrapped), key=lambda e: e[0].order())
    if rivals:
        found.notes.append(
            f"{rivals[0][0].name} is the best of {len(rivals)} learners on the loss's gradient"
        )
    entries += [*rivals[:1], *(rows for rows in rivals[1:] if rows[0].broken or rows[0].error)]
    if isinstance(found, Panel):
        rows = ([row for part in parts for row in part.standings if row.name == name] for name in comparators)
        found.standings = [found.pooled(each) for each in rows if len(each) == len(parts)]
        found.standings = sorted([*found.standings, *(rows[0] for rows in entries)], key=Standing.order)
    for i, part in enumerate(parts, start=1):
        part.standings = sorted([*part.standings, *(rows[i] for rows in entries)], key=Standing.order)


def _play(found: Comparison, label: str, player: Learner) -> Standing:
    try:
        match = play(found.game, player, found.adversary, seed=found.seed)
    except Exception as error:  # the other learners' results are kept
        return Standing(label, player=player, error=describe(error))
    units, horizon = found.units, found.game.horizon
    loss = units.loss(match.loss, horizon)
    return Standing(
        label,
        units.score(loss, horizon),
        loss,
        regret=match.regret * units.factor,
        bound=None if match.bound is None else match.bound * units.factor,
        bound_kind=match.bound_kind,
        broken=match.broken,
        updates=match.updates,
        player=player,
    )
