"""Plays learners on a table, beside the comparators."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from olgame.arrays import Matrix, Vector
from olgame.catalogue import built_in, everyone
from olgame.data.comparison import Comparison, Standing
from olgame.data.files import read_table
from olgame.data.margin import widest_separator
from olgame.data.rounds import Rounds, gather
from olgame.data.table import check_same_index, listed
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

MAX_REPEATED = 2**29  # coordinates over all passes: 4 GiB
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
    decimal: str | None = None,
    header: bool | None = None,
    seed: int = 0,
) -> Comparison:
    """Rank learners on real data, beside the best expert, the uniform mixture and the best mixture.

    Parameters
    ----------
    data, outcomes
        The path of a CSV or Parquet file, a pandas or Polars frame, or an array. A row is a round.
    target
        The column of outcomes or labels, in `outcomes` if that is given.
    game
        "experts" for forecasts, "hedge" or "bandit" for losses, "linear" for labelled points. By default,
        data with a target or outcomes is forecasts, and any other is losses.
    learners
        Players or their names. By default every built-in one, and the one that does best on the gradient.
    columns, ignore
        The columns to use, or to leave out. By default, all numbers that are no index or date are used.
    range
        The values that become 0 and 1. By default the least and the largest, unless all lie in [0, 1].
    loss
        As in `ExpertsGame`.
    positive, bias, passes
        For points: the label that is +1, whether to add a coordinate of 1, and how often to play them.
    decimal, header
        The decimal mark, and whether there is a header, for a file that leaves them in doubt.

    Examples
    --------
    >>> found = replay({"low": [10, 20], "high": [30, 40], "sales": [15, 25]}, "sales", learners="EWA")
    >>> found["best expert"].score, found["best mixture"].weights.round(6).tolist()
    (5.0, [0.75, 0.25])
    """
    has_target = target is not None or outcomes is not None
    kind = str(game).lower() if game else "experts" if has_target or loss is not None else "hedge"
    if kind not in ("experts", "hedge", "bandit", "linear"):
        raise BadInput(f"data is replayed in the experts, hedge, bandit or linear game, not {game!r}")
    for misplaced, message in (
        (kind in _ON_LOSSES and has_target, "a table of losses has no --target and no --outcomes"),
        (kind != "experts" and loss is not None, "--loss belongs to the experts game"),
        (kind == "linear" and range is not None, "points are not scaled, so they take no --range"),
        (
            kind != "linear" and (bias or positive is not None or passes != 1),
            "--bias, --positive and --passes need --game linear",
        ),
        (not isinstance(passes, int) or passes < 1, f"--passes must be 1 or more, not {passes!r}"),
    ):
        if misplaced:
            raise BadInput(message)
    seed = checked_seed("seed", seed)
    given = [] if learners is None else learners
    given = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    players = [as_player(player, Learner) for player in given]

    check_same_index(data, outcomes)
    table = read_table(data, decimal=decimal, header=header)
    second = (
        None if outcomes is None else read_table(outcomes, decimal=decimal, header=header, name="outcomes")
    )
    rounds = gather(kind, table, second, target, columns, ignore, positive)
    if kind == "linear":
        found = _on_points(rounds, bias, passes, seed)
    else:
        found = _on_numbers(rounds, kind, range, "square" if loss is None else loss, seed)
    found.sources = [table.source, *([second.source] if second else [])]
    _enter(found, players)
    return found


def _replay(**data: Any) -> Any:
    return built_in(Adversary)["Replay"](**data)


def _on_numbers(rounds: Rounds, kind: str, given: Any, loss: Any, seed: int) -> Comparison:
    (horizon, n), span = rounds.values.shape, rounds.span(given)
    game: Game = _ON_LOSSES[kind](n, horizon) if kind in _ON_LOSSES else ExpertsGame(n, horizon, loss)
    units = Units.of(game, span)
    values, outcomes = units.scale(rounds.values), units.scale(rounds.answers)
    nature = _replay(losses=values) if kind in _ON_LOSSES else _replay(advice=values, outcomes=outcomes)
    found = Comparison(game, nature, rounds, units, span, seed)
    if isinstance(game, ExpertsGame):
        _add_forecasters(found, game, values, outcomes)
    else:
        totals = values.sum(axis=0)
        found.add_comparator("best action", totals.min(), rounds.columns[totals.argmin()])
        found.add_comparator("uniform mixture", totals.mean())
    return found


def _add_forecasters(found: Comparison, game: ExpertsGame, advice: Matrix, outcomes: Vector) -> None:
    absent, score = np.isnan(advice), game.scoring.values
    apart = (np.nanmin(advice, axis=0, initial=1) > outcomes.max()) | (
        np.nanmax(advice, axis=0, initial=0) < outcomes.min()
    )
    if names := [name for name, far in zip(found.columns, apart & ~absent.all(axis=0), strict=True) if far]:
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
    if passes > 1 and points.size * passes > MAX_REPEATED:
        raise BadInput(f"{passes:,} passes make more than {MAX_REPEATED:,} coordinates; play fewer")
    rounds.refuse(np.abs(rounds.values) > 1e150, "but a coordinate is at most 1e150 in size")
    separator = widest_separator(points, labels)
    game = LinearGame(points.shape[1], len(points) * passes)
    nature = _replay(points=np.tile(points, (passes, 1)), labels=np.tile(labels, passes), separator=separator)
    found = Comparison(game, nature, rounds, Units.of(game, None), None, seed)
    found.radius = float(np.linalg.norm(points, axis=1).max())
    if separator is None:
        advice = "" if bias else "; --bias lets it leave the origin"
        found.notes.append(f"No plane separates the points, so there is no margin{advice}")
    else:
        found.margin = float((labels * (points @ separator)).min())
        found.add_comparator("widest separator", 0.0, weights=separator)
    return found


def _enter(found: Comparison, named: list[Any]) -> None:
    game = found.game
    for player in named:
        cast_for(game, player, Learner)  # one that cannot play is bad input, not a failed match
    players = named or everyone(game, Learner)
    gradient: Any = built_in(Learner)["Gradient"]
    wrapped = []
    if not named and any(isinstance(player, gradient) for player in players):
        players = [player for player in players if not isinstance(player, gradient)]
        wrapped = [gradient(learner=player) for player in players if isinstance(player, HedgeLearner)]
    labels = distinct([*(row.name for row in found.standings), *(player.label for player in players)])
    entries = zip(labels[len(found.standings) :], players, strict=True)
    standings = [_play(found, label, player) for label, player in entries]
    rivals = sorted((_play(found, f"Gradient({p.learner.label})", p) for p in wrapped), key=Standing.order)
    if rivals:
        found.notes.append(f"{rivals[0].name} is the best of {len(rivals)} learners on the loss's gradient")
    alarming = [row for row in rivals[1:] if row.broken or row.error]
    found.standings = sorted([*found.standings, *standings, *rivals[:1], *alarming], key=Standing.order)


def _play(found: Comparison, label: str, player: Learner) -> Standing:
    try:
        match = play(found.game, player, found.adversary, seed=found.seed)
    except Exception as error:  # the other learners' results are kept
        return Standing(label, player=player, error=describe(error))
    units, horizon = found.units, found.game.horizon
    return Standing(
        label,
        units.score(match.loss, horizon),
        units.loss(match.loss, horizon),
        regret=match.regret * units.factor,
        bound=None if match.bound is None else match.bound * units.factor,
        bound_kind=match.bound_kind,
        broken=match.broken,
        updates=match.updates,
        player=player,
    )
