"""Turns the moves of a match into an adversary that plays them again."""

from typing import Any

from olgame.catalogue import built_in
from olgame.engine import Match
from olgame.games import Game
from olgame.players import Adversary

MAX_KEPT = 2 * 10**7  # rounds times actions; a larger sequence stays a rule that generates it
_NATURES_MOVES = {"experts": ("advice", "outcomes"), "linear": ("points", "labels")}


def replay_of(game: Game, rows: Any, numbers: Any = None, separator: Any = None) -> Adversary:
    """A `Replay` of losses, of advice and outcomes, or of points and labels."""
    data = dict(zip(_NATURES_MOVES.get(game.kind, ("losses",)), (rows, numbers), strict=False))
    replay: Any = built_in(Adversary)["Replay"]  # a plug-in, so it is looked up
    return replay(**data, separator=separator, name="the attack")


def moves_of(match: Match) -> tuple[Any, Any, Any]:
    """The arguments of `replay_of` for a recorded match."""
    return *natures_moves(match.game, match.moves), match.separator


def natures_moves(game: Game, moves: dict[str, Any]) -> tuple[Any, Any]:
    """Of the recorded moves, nature's rows, and its outcomes or labels if the game has them."""
    rows, *numbers = _NATURES_MOVES.get(game.kind, ("losses",))
    return moves[rows], moves[numbers[0]] if numbers else None
