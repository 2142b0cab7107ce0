"""The options that decide what a seat's observations and actions mean."""

from typing import Any

from olgame.core import LEARNER, Game
from olgame.core.spaces import SUMS_TO_ONE
from olgame.envs.encoding import Encoding
from olgame.errors import BadInput

OBSERVATIONS = "summary", "moves"
ACTIONS = "weights", "logits", "discrete"  # in the order of the encoding's AS_DECODED, LOGITS and ONE_HOT


def encoding_of(game: Game, side: str) -> type[Encoding]:
    return (game.LearnerEncoding if side == LEARNER else game.NatureEncoding) or Encoding


def options_of(game: Game, side: str) -> dict[str, Any]:
    """The options that a seat has, with their defaults."""
    forms = [game.protocol.spaces[name].form for name in game.protocol.moves(side)]
    action = {"action": ACTIONS[0]} if forms == [SUMS_TO_ONE] else {}
    return {"observe": OBSERVATIONS[0]} | action | encoding_of(game, side).options


def checked_word(name: str, value: Any, words: tuple[str, ...]) -> int:
    """Its place among the words."""
    if not (isinstance(value, str) and value in words):
        raise BadInput(f"{name} must be {' or '.join(map(repr, words))}, not {value!r}")
    return words.index(value)


def outline_of(game: Game, side: str, observe: str, action: str) -> str:
    """What a seat sees and plays, in words that are the same for seats that one policy can take."""
    protocol, home = game.protocol, game.seen_as(game.Learner, side)
    encoding = encoding_of(game, side)
    if home and observe == OBSERVATIONS[0] and encoding is encoding_of(game, LEARNER):
        protocol, side = home.protocol, LEARNER  # it observes what a guest would

    def listed(names: list[str]) -> str:
        spaces = (protocol.spaces[name] for name in names)
        each = (f"{type(s).__name__}({s.size} in [{s.bounds[0]:g}, {s.bounds[1]:g}])" for s in spaces)
        return ", ".join(each) or "nothing"

    outline = f"sees {listed(protocol.seen(side))} and plays {listed(protocol.moves(side))}"
    if observe == OBSERVATIONS[0] or action == ACTIONS[0]:  # the encoding decides what these two mean
        return f"{outline} through {vars(encoding).get('stands_for', encoding).__name__}"
    return outline
