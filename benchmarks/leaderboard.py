"""Attacks every built-in learner, and writes docs/leaderboard.md: `python benchmarks/leaderboard.py`."""

import sys
from pathlib import Path

import olgame as og
from olgame.catalogue import everyone
from olgame.measures import MixtureRegret, SwitchingRegret
from olgame.text import figure

PAGE = Path(__file__).parent.parent / "docs" / "leaderboard.md"
INTRODUCTION = """\
# Leaderboard

How badly each built-in learner can be beaten, at its default parameters. `python benchmarks/leaderboard.py`
writes this page, with [`og.attack`](attacks.md) at its default budget and seed.

A cell is **the worst regret found / the bound proven for every sequence**, and lower is better. A regret in
bold is proven to be the worst, at least over losses of 0 and 1; any other is a lower bound on the worst.
`±` is the standard error where actions are drawn; there the bound holds in expectation or, for `Exp3IX`, in
95% of the matches. `-` means no bound for every sequence, and an empty cell a game that the learner does
not play. Rows are sorted by the last column of plain regret.

"To the average" attacks the [measure](measures.md) `MixtureRegret()`, and "3 switches" `SwitchingRegret(3)`.
In an "adaptive" column nature reads the weights, which is outside the bandit theorems.

Three learners are attacked outside their theorems. `WeightedMajority` and `Halving` need advice and outcomes
of 0 or 1, and `Winnow` needs a separator with no negative weight. The other linear bounds hold for points in
the unit ball with the margin given.
"""
OPTIONS = {
    "": {},
    "to the average": {"measure": MixtureRegret()},
    "3 switches": {"measure": SwitchingRegret(3)},
    "adaptive": {"adaptive": True},
}


def plain(*games):
    return [(game, "") for game in games]


SECTIONS = {
    "Hedge": [
        *plain(og.HedgeGame(2, 100), og.HedgeGame(2, 1000), og.HedgeGame(10, 1000)),
        (og.HedgeGame(2, 1000), "to the average"),
        (og.HedgeGame(2, 1000), "3 switches"),
    ],
    "Experts": plain(
        og.ExpertsGame(2, 1000), og.ExpertsGame(10, 1000), og.ExpertsGame(10, 1000, loss="absolute")
    ),
    "Bandit": [(og.BanditGame(n, 1000), goal) for goal in ("", "adaptive") for n in (2, 10)],
    "Linear, margin 0.1": plain(og.LinearGame(2, 1000), og.LinearGame(3, 1000), og.LinearGame(100, 1000)),
    "Convex": plain(
        og.ConvexGame(2, 1000, "quadratic"),
        og.ConvexGame(og.spaces.Box(-1, 1, 10), 1000),
        og.ConvexGame(1, 1000),
        og.ConvexGame(10, 1000),
    ),
    "Portfolios": plain(og.PortfolioGame(3, 100), og.PortfolioGame(2, 100), og.PortfolioGame(2, 1000)),
    "Matrix": plain(og.MatrixGame(2, 100), og.MatrixGame(3, 100)),
}


def heading(game, goal):
    if isinstance(game, og.ConvexGame):
        return f"{type(game.domain).__name__}, d = {game.dim}, T = {game.horizon}, {game.loss}"
    if isinstance(game, og.MatrixGame):
        name = {2: "Matching pennies", 3: "Rock, paper, scissors"}[game.rows]
        return f"{name}, T = {game.horizon}"
    size = f"d = {game.dim}" if isinstance(game, og.LinearGame) else f"n = {game.n}"
    loss = game.loss if isinstance(game, og.ExpertsGame) else ""
    return ", ".join(filter(None, [size, f"T = {game.horizon}", loss, goal]))


def cell(found):
    if found is None:
        return ""
    value = f"**{figure(found.value)}**" if found.exact else figure(found.value)
    error = f" ± {found.standard_error:.1f}" if found.standard_error else ""
    return f"{value}{error} / {figure(found.bound)}"


def section(title, attacks):
    columns = [
        {learner.label: og.attack(game, learner, **OPTIONS[goal]) for learner in everyone(game, "learner")}
        for game, goal in attacks
    ]
    for found in (found for column in columns for found in column.values()):
        if found.broken:
            sys.exit(str(found))
    last = [column for column, (_, goal) in zip(columns, attacks, strict=True) if not goal][-1]
    labels = {label for column in columns for label in column}
    order = sorted(labels, key=lambda label: (last[label].regret if label in last else 0, label))
    rows = [[label, *(cell(column.get(label)) for column in columns)] for label in order]
    values = [next(iter(column.values())).minimax for column in columns]
    if any(values):
        floor = [("≥ " * (not value.exact) + figure(value.value)) if value else "" for value in values]
        rows.insert(0, ["*The game's minimax value*", *floor])
    lines = [["Learner", *(heading(*one) for one in attacks)], ["---", *["---:"] * len(attacks)], *rows]
    return f"\n## {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


if __name__ == "__main__":
    PAGE.write_text(INTRODUCTION + "".join(section(*item) for item in SECTIONS.items()), encoding="utf-8")
