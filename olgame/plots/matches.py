"""One match over time: the losses, the weights and the regret."""

import textwrap
from typing import Any

import numpy as np

from olgame.engine import Match
from olgame.errors import BadInput
from olgame.games import ExpertsGame
from olgame.plots import style
from olgame.plots.thinning import condensed
from olgame.text import figure, printable

_MAX_LINES = 6  # actions that can be told apart as lines
_ROUNDS, _ACTIONS = (60, 8), (24, 4)  # an image's groups, and the slots of each: about one to a pixel


def losses(match: Match, ax: Any = None) -> Any:
    """Each action's loss in a recorded match; in the linear game, each point times its label."""
    moves = _moves(match)
    if match.game.kind == "linear":
        return _image(match, moves["points"] * moves["labels"][:, None], "y x", _axes(ax))
    return _image(match, moves["losses"], "loss", _axes(ax), top=1.0)


def weights(match: Match, ax: Any = None) -> Any:
    """The learner's weights in a recorded match, or its predictions if it has no weights."""
    moves, ax = _moves(match), _axes(ax)
    name = "prediction" if "weights" not in moves else "w" if match.game.kind == "linear" else "weight"
    table = moves["weights"] if "weights" in moves else moves["predictions"][:, None]
    if table.shape[1] > _MAX_LINES:
        return _image(match, table, name, ax)
    for i, column in enumerate(table.T):
        _line(ax, np.arange(1, len(column) + 1), column, label=f"{_noun(match)} {i}", alpha=0.8)
    if name != "w":
        ax.set_ylim(-0.04, 1.04)
    if table.shape[1] > 1:
        _legend(ax)
    return _over_rounds(match, ax, name)


def regret(match: Match, ax: Any = None, bound: float | None = None) -> Any:
    """The regret so far, and the bound on its final value: the match's own, unless one is given."""
    ax, bound = _axes(ax), match.bound if bound is None else bound
    ax.axhline(0, color="0.75", linewidth=0.8)
    rounds, curve = match.curve_rounds, match.curve
    if match.moves and len(rounds) < match.game.horizon:  # evenly spaced rounds can all miss a swing
        rounds, curve = np.arange(1, match.game.horizon + 1), _regrets(match)
    _line(ax, rounds, curve, color="black", label=f"regret {figure(match.regret)}")
    if bound is not None:
        kind = f"\n({match.bound_kind})" if match.bound_kind not in (None, "always") else ""
        # A bound far above the curve would flatten it, so it is only named.
        far = bound > 10 * max(float(np.abs(curve).max()), 1)
        label = f"bound {figure(bound)}{kind}" + ("\n(off the scale)" if far else "")
        ends = [] if far else [0.5, match.game.horizon + 0.5]
        ax.plot(ends, [bound] * len(ends), color="tab:red", linestyle="--", label=label)
    _legend(ax)
    _over_rounds(match, ax, "regret").set_xlabel(style.rounds_label(len(rounds), match.game.horizon))
    return ax


def match(match: Match, axes: Any = None, bound: float | None = None) -> Any:
    """The losses, the weights and the regret of a recorded match, on three axes one above another."""
    _moves(match)
    if axes is None:
        from matplotlib import pyplot

        axes = pyplot.subplots(3, sharex=True, figsize=(9, 7), layout="constrained")[1]
    losses(match, axes[0]).set_xlabel("")
    weights(match, axes[1]).set_xlabel("")
    regret(match, axes[2], bound)
    title = printable(f"{match.learner} against {match.adversary} in {match.game!r}")
    axes[0].set_title(textwrap.fill(title, 80, max_lines=3), parse_math=False, usetex=False, fontsize=11)
    return axes


def _moves(match: Match) -> dict[str, Any]:
    if not match.moves:
        raise BadInput("this match kept no moves to draw: play it with record=True")
    return match.moves


def _regrets(match: Match) -> Any:
    """The regret after every round of a recorded match."""
    if match.game.kind == "linear":
        regrets = (match.predictions != match.labels).cumsum()
        if match.separator is None:
            return regrets
        return regrets - ((match.points @ match.separator >= 0) != (match.labels > 0)).cumsum()
    if isinstance(match.game, ExpertsGame):
        paid = match.game.scoring.values(match.predictions, match.outcomes)
    elif "actions" in match.moves:
        paid = match.losses[np.arange(match.game.horizon), match.actions]
    else:
        paid = np.einsum("ti,ti->t", match.weights, match.losses) / match.weights.sum(axis=1)
    return paid.cumsum() - match.losses.cumsum(axis=0).min(axis=1)


def _axes(ax: Any) -> Any:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def _noun(match: Match) -> str:
    return {"linear": "coordinate", "experts": "expert"}.get(match.game.kind, "action")


def _line(ax: Any, rounds: Any, values: Any, **look: Any) -> None:
    ax.plot(rounds, values, marker="o" if len(values) <= 40 else None, markersize=3, linewidth=1.3, **look)


def _legend(ax: Any) -> None:
    ax.legend(loc="center left", bbox_to_anchor=(1.0, 0.5), frameon=False, fontsize="small")


def _over_rounds(match: Match, ax: Any, name: str) -> Any:
    ax.set(xlabel="round", ylabel=name, xlim=(0.5, match.game.horizon + 0.5))
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    return ax


def _image(match: Match, table: Any, name: str, ax: Any, top: float | None = None) -> Any:
    from matplotlib import colors

    rounds, width = table.shape
    cells = condensed(condensed(table, *_ROUNDS).T, *_ACTIONS)
    reach = top or float(np.abs(cells).max()) or 1.0
    if match.game.kind == "linear":
        shades = {"cmap": "RdBu_r", "norm": colors.Normalize(-reach, reach)}
    else:  # a square root keeps weights near 1 / n visible beside one near 1
        shades = {"cmap": "Blues", "norm": colors.PowerNorm(1 if top else 0.5, 0, reach)}
    extent = 0.5, rounds + 0.5, width - 0.5, -0.5
    image = ax.imshow(cells, aspect="auto", interpolation="nearest", extent=extent, **shades)
    groups = [f"{round(rounds / _ROUNDS[0]):,} rounds"] * (cells.shape[1] < rounds)
    groups += [f"{round(width / _ACTIONS[0]):,} {_noun(match)}s"] * (len(cells) < width)
    label = f"{name}, sorted in groups\nof {' and '.join(groups)}" if groups else name
    ax.figure.colorbar(image, cax=ax.inset_axes((1.015, 0, 0.02, 1)), label=label)
    ax.set_ylim(1.03 * width - 0.5, -0.03 * width - 0.5)  # the frame would hide a thin first or last row
    ax.locator_params(axis="y", integer=True, nbins=5, min_n_ticks=1)
    return _over_rounds(match, ax, _noun(match))
