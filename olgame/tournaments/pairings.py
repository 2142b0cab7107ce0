"""Who plays whom, in which game, and under what labels."""

import collections
import itertools
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from olgame.errors import BadInput
from olgame.games import Game
from olgame.names import as_player
from olgame.players import Adversary, Learner, Player
from olgame.players.occupant import cast_for

T = TypeVar("T")
MAX_PAIRINGS = 10**6


class Pairing(NamedTuple):
    game: Game
    learner: Learner
    adversary: Adversary
    labels: tuple[str, str, str]  # of the three above


def sweep(make: Callable[..., T], **values: Any) -> list[T]:
    """A game or a player for every combination of the values. A value that is no list is held fixed.

    >>> from olgame import HedgeGame
    >>> sweep(HedgeGame, n=2, horizon=[10, 100])
    [HedgeGame(n=2, horizon=10), HedgeGame(n=2, horizon=100)]
    """
    axes = [list(value) if _is_many(value) else [value] for value in values.values()]
    return [make(**dict(zip(values, point, strict=True))) for point in itertools.product(*axes)]


def _is_many(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _flat(given: Any) -> list[Any]:
    if isinstance(given, Mapping):
        raise BadInput("pass the players as a list; give one a label with name=, as in EWA(name='mine')")
    return [item for part in given for item in _flat(part)] if _is_many(given) else [given]


def pair_up(games: Any, learners: Any, adversaries: Any) -> list[Pairing]:
    """Every pairing, once all are found playable. Among games of several kinds, a player plays its own."""
    games = _flat(games)
    if not games:
        raise BadInput("a tournament needs at least one game")
    sides = _roster(learners, Learner, games), _roster(adversaries, Adversary, games)
    if len(games) * len(sides[0]) * len(sides[1]) > MAX_PAIRINGS:
        raise BadInput(f"a tournament has at most {MAX_PAIRINGS:,} pairings")
    pairings = []
    for label, game in zip(distinct([repr(game) for game in games]), games, strict=True):
        learning, opposing = _able(game, sides[0], Learner), _able(game, sides[1], Adversary)
        pairings += [
            Pairing(game, learner, adversary, (label, learner_label, adversary_label))
            for learner_label, learner in learning.items()
            for adversary_label, adversary in opposing.items()
        ]
    return pairings


def _roster(given: Any, side: type[Player], games: list[Any]) -> dict[str, Any]:
    players = [as_player(player, side) for player in _flat(given)]
    if not players:
        raise BadInput(f"a tournament needs at least one {side.__name__.lower()}")
    for player in players:
        own: list[Any] = [game for game in games if isinstance(game, getattr(player, "games", ()))]
        for game in own or games[:1]:  # with none of its own, this raises
            cast_for(game, player, side)
    return dict(zip(distinct([player.label for player in players]), players, strict=True))


def _able(game: Any, roster: dict[str, Any], side: type[Player]) -> dict[str, Any]:
    able = {label: player for label, player in roster.items() if isinstance(game, player.games)}
    if not able:
        cast_for(game, next(iter(roster.values())), side)  # raises, and says why
    return able


def label_among(part: Any, labels: list[str]) -> str:
    """The label of a game or a player. An object whose label others share might be any of them."""
    if isinstance(part, str):
        return part
    label = repr(part) if isinstance(part, Game) else str(getattr(part, "label", part))
    alike = [other for other in labels if re.fullmatch(re.escape(label) + r"( #\d+)?", other)]
    if len(alike) > 1:
        raise BadInput(f"{label!r} could be any of {alike}; pass one of these labels")
    return label


def distinct(labels: list[str]) -> list[str]:
    """The labels, with "#2" and so on added where one repeats, so that two players never merge."""
    taken, seen, result = set(labels), collections.Counter[str](), []
    for label in labels:
        seen[label] += 1
        while seen[label] > 1 and f"{label} #{seen[label]}" in taken:
            seen[label] += 1
        result.append(label if seen[label] == 1 else f"{label} #{seen[label]}")
    return result
