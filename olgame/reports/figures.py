"""The report's figures, as images that live inside the page."""

import base64
import io
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

from olgame import plots
from olgame.analysis.labels import names
from olgame.analysis.outcomes import Outcomes
from olgame.plots.style import legend_size, roomy
from olgame.plots.tournaments import heat_map_size

MAX_PLAYERS = 20  # of a side, in one figure


class Image(NamedTuple):
    caption: str
    address: str


def of_game(results: Outcomes, game: str) -> list[Image]:
    pairs = results.pairs.filter(game=game)
    learners, note = _leaders(results, game)
    met = names(pairs.filter(pairs["learner"].is_in(learners)), "adversary")
    across, size = met[:MAX_PLAYERS], legend_size(len(learners))
    images = [
        _image(
            lambda ax: plots.heat_map(results, ax, game=game, learners=learners, adversary=across),
            heat_map_size(len(learners), len(across)),
            "Mean regret in each pairing."
            + note
            + f" The first {len(across)} of {len(met):,} adversaries." * (len(across) < len(met)),
        ),
        _image(
            lambda ax: plots.regret_over_time(results, ax, game=game, learners=learners),
            size,
            "Mean regret over time, in up to 100 repeats. A bound off the scale is in the legend." + note,
        ),
    ]
    if results.frame.filter(game=game)["uniform_regret"].is_not_null().any():
        images.append(
            _image(
                lambda ax: plots.trade_off(results, ax, game=game, learners=learners),
                size,
                "The two goals, each at its worst over the adversaries. Lower left is better." + note,
            )
        )
    return images


def of_family(results: Outcomes, games: list[str]) -> Image:
    pairs = results.pairs.filter(results.pairs["game"].is_in(games))
    learners = names(pairs, "learner")
    note = ""
    if len(learners) > MAX_PLAYERS:
        widest = pairs.group_by("game", "horizon").len().sort("len", "horizon")["game"][-1]
        learners = _leaders(results, widest)[0]
        note = f" The {len(learners)} learners ranked best in {widest}."
    return _image(
        lambda ax: plots.regret_by_horizon(results, ax, games=games, learners=learners),
        legend_size(len(learners)),
        "Final regret against the horizon, with 95% intervals." + note,
    )


def _leaders(results: Outcomes, game: str) -> tuple[list[str], str]:
    ranked = results.ranking.filter(game=game)["learner"].to_list()
    note = f" The {MAX_PLAYERS} best ranked of {len(ranked):,} learners." * (len(ranked) > MAX_PLAYERS)
    return ranked[:MAX_PLAYERS], note


def _image(draw: Callable[[Any], Any], size: tuple[float, float], caption: str) -> Image:
    import matplotlib.style
    from matplotlib.figure import Figure

    data = io.BytesIO()
    # The browser sets the text, so it also shows the letters that Matplotlib's font lacks.
    settings = {"svg.fonttype": "none", "svg.hashsalt": "olgame"}
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=size, layout="constrained")
        draw(roomy(figure.subplots()))
        figure.savefig(data, format="svg", metadata={"Date": None})
    return Image(caption, "data:image/svg+xml;base64," + base64.b64encode(data.getvalue()).decode())
