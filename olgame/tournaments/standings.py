"""The regret table, as text."""

from typing import TYPE_CHECKING, Any

from olgame.engine.verdicts import MIN_REPEATS
from olgame.text import figure, printable, table

if TYPE_CHECKING:
    import polars as pl

Row = dict[str, Any]
_KINDS = {"expected": " (expected)", "high_probability": " (likely)"}


def as_text(pairs: "pl.DataFrame", failures: "pl.DataFrame") -> str:
    games = [_game(game) for game in pairs.partition_by("game", maintain_order=True)]
    alarms = [alarm(row) for row in pairs.filter("broken").iter_rows(named=True)]
    alarms += [_doubt(row) for row in pairs.iter_rows(named=True) if _is_unjudged(row)]
    return "\n\n".join(filter(None, [*games, "\n".join(alarms), "\n".join(failed(failures))]))


def _game(pairs: "pl.DataFrame") -> str:
    learners = [rows.to_dicts() for rows in pairs.partition_by("learner", maintain_order=True)]
    header = ["learner", *(printable(row["adversary"]) for row in learners[0]), "worst", "bound"]
    body = [[printable(rows[0]["learner"]), *map(_cell, rows), *_worst(rows)] for rows in learners]
    first = learners[0][0]
    repeats = first["repeats"]
    what = "regret" if repeats == 1 else f"mean regret over {repeats:,} repeats, with 95% intervals"

    goals = [_second_goal(rows) for rows in learners]
    return "\n".join([f"{printable(first['game'])}: {what}", table(header, body), *filter(None, goals)])


def _cell(row: Row) -> str:
    if row["failed"]:
        return "failed"
    spread = f"\n[{figure(row['low'])}, {figure(row['high'])}]" if row["low"] != row["high"] else ""
    return figure(row["regret"]) + "!" * row["broken"] + spread


def _worst(rows: list[Row]) -> tuple[str, str]:
    """The learner's largest regret, and its bound in that pairing."""
    alarm = " BROKEN" * any(row["broken"] for row in rows)
    if any(row["failed"] for row in rows):  # its worst may be the match that was not played
        return "unknown", "-" + alarm
    worst = max(rows, key=lambda row: row["regret"])
    kind = _KINDS.get(worst["bound_kind"], "") if worst["bound"] is not None else ""
    return figure(worst["regret"]), figure(worst["bound"]) + kind + alarm


def _second_goal(rows: list[Row]) -> str | None:
    measured = [row for row in rows if row["mixture_regret"] is not None]
    if not measured:
        return None
    worst = max(measured, key=lambda row: row["mixture_regret"])
    regret, bound = figure(worst["mixture_regret"]), figure(worst["mixture_bound"])
    return f"{printable(worst['learner'])}'s worst regret to its own mixture: {regret}, bound {bound}"


def alarm(row: Row) -> str:
    return printable(
        f"BOUND BROKEN: {row['learner']} against {row['adversary']} in {row['game']}: {row['evidence']}"
    )


def _is_unjudged(row: Row) -> bool:
    """Whether it is far above a bound that holds only on average, with too few repeats to tell."""
    if row["bound_kind"] != "expected" or row["bound"] is None or row["repeats"] >= MIN_REPEATS:
        return False
    return bool((row["regret"] if row["low"] is None else row["low"]) > row["bound"])


def _doubt(row: Row) -> str:
    return printable(
        f"Not judged: {row['learner']} against {row['adversary']} is above its expected bound, "
        f"which may be chance; it takes {MIN_REPEATS} repeats to tell"
    )


def failed(failures: "pl.DataFrame") -> list[str]:
    """A line for each pairing with a failed match, with its first error."""
    lines = []
    for matches in failures.partition_by("game", "learner", "adversary", maintain_order=True):
        first = matches.row(0, named=True)
        which = f"repeat {first['repeat']}" + f" and {len(matches) - 1:,} more" * (len(matches) > 1)
        who = printable(f"{first['learner']} against {first['adversary']} in {first['game']}")
        error = "\n  ".join(map(printable, first["error"].splitlines()))
        lines.append(f"FAILED: {who}, {which}: {error}")
    return lines
