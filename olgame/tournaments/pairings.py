"""Who plays whom, in which game, and under what labels."""

import collections
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from olgame.errors import BadInput
from olgame.games import Game
from olgame.names import as_player
from olgame.players import Adversary, Learner, Player
from olgame.players.occupant import cast_for


class Pairing(NamedTuple):
    game: Game
    learner: Learner
    adversary: Adversary
    labels: tuple[str, str, str]  # of the three above


def pair_up(game: Any, learners: Any, adversaries: Any) -> list[Pairing]:
    """Every pairing, once all the players are found able to play."""
    sides = _roster(learners, Learner, game), _roster(adversaries, Adversary, game)
    return [
        Pairing(game, learner, adversary, (repr(game), learner_label, adversary_label))
        for learner_label, learner in sides[0].items()
        for adversary_label, adversary in sides[1].items()
    ]


def _roster(given: Any, side: type[Player], game: Game) -> dict[str, Any]:
    if isinstance(given, Mapping):
        raise BadInput("pass the players as a list; give one a label with name=, as in EWA(name='mine')")
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    players = [as_player(player, side) for player in listed]
    if not players:
        raise BadInput(f"a tournament needs at least one {side.__name__.lower()}")
    for player in players:
        cast_for(game, player, side)
    return dict(zip(distinct([player.label for player in players]), players, strict=True))


def distinct(labels: list[str]) -> list[str]:
    """The labels, with "#2" and so on added where one repeats, so that two players never merge."""
    taken, seen, result = set(labels), collections.Counter[str](), []
    for label in labels:
        seen[label] += 1
        while seen[label] > 1 and f"{label} #{seen[label]}" in taken:
            seen[label] += 1
        result.append(label if seen[label] == 1 else f"{label} #{seen[label]}")
    return result
