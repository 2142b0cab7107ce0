"""A round's turns, and the protocol that they make with a game's spaces."""

import dataclasses
import functools
import keyword
from collections.abc import Collection, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from olgame.core.spaces import Space
from olgame.errors import BadInput
from olgame.native import MAX_PARTS

LEARNER, NATURE, GAME = SIDES = "learner", "nature", "game"
OPPONENT = {LEARNER: NATURE, NATURE: LEARNER}


@dataclass(frozen=True)
class Turn:
    """One call to one side, in each round.

    Parameters
    ----------
    side
        "learner" or "nature". With "game", the game's own method is called, to change its state in mid-round.
    method
        The name of the method that is called.
    sees
        Its arguments, in order: earlier moves of the round, or state fields of the game.
    plays
        The name of the move that it returns, or the names of a tuple of them.
    reads
        Arrays in the game's state that the side may read at any time, as attributes of `self`.
    when
        A state field of the game. The turn is skipped while that is false.
    once
        Whether it is taken only once, before the first round.
    optional
        Whether a player may leave the method out, or return None. Those that see its move then get None.
    late
        Whether it tells the player of the last round, so that `self.t` and `self.history` are as in that one.
        It plays nothing, and needs a `when` that is false in the first round.
    """

    side: str
    method: str
    _: KW_ONLY
    sees: Any = ()
    plays: Any = ()
    reads: Any = ()
    when: str | None = None
    once: bool = False
    optional: bool = False
    late: bool = False

    def __post_init__(self) -> None:
        if self.side not in SIDES:
            raise BadInput(f"a turn's side is 'learner', 'nature' or 'game', not {self.side!r}")
        for field in "sees", "plays", "reads":
            names = getattr(self, field)
            if isinstance(names, set | frozenset):
                raise BadInput(f"{field} of {self} is a set, which has no order; give a list")
            names = [names] if isinstance(names, str) or not isinstance(names, Iterable) else names
            object.__setattr__(self, field, tuple(name for name in names if name is not None))
        for name in self.method, *self.sees, *self.plays, *self.reads, *filter(None, [self.when]):
            if not (isinstance(name, str) and name.isidentifier() and not keyword.iskeyword(name)):
                raise BadInput(f"a turn's method and moves are names, such as 'act', not {name!r}")

    def __str__(self) -> str:
        return f"the {self.side}'s turn {self.method}".replace("the nature", "nature")


class Protocol:
    """A game's turns, with the space of each value that they name. Making one checks the declaration."""

    def __init__(self, title: str, turns: Any, spaces: Any, state: Collection[str]) -> None:
        """`title` names the game in errors, and `state` holds the names of its state fields."""
        self.title = title
        if not isinstance(turns, tuple | list) or not turns or not all(isinstance(t, Turn) for t in turns):
            raise self.error(f"turns must be a tuple of og.Turn, not {turns!r}")
        if not isinstance(spaces, Mapping):
            raise self.error(f"spaces() must return a dictionary from names to spaces, not {spaces!r}")
        self.turns: tuple[Turn, ...] = tuple(turns)
        self.spaces: dict[str, Space] = dict(spaces)
        self.movers = {name: turn for turn in self.turns for name in turn.plays}
        plays = [name for turn in self.turns for name in turn.plays]
        if twice := [name for name in self.movers if plays.count(name) > 1]:
            raise self.error(f"{twice[0]} is played twice; give each move a name of its own")
        self._check_spaces(state)
        self._check_turns(state)

    def error(self, fault: str) -> BadInput:
        return BadInput(f"{self.title}: {fault}")

    def _check_spaces(self, state: Collection[str]) -> None:
        for name, space in self.spaces.items():
            if not isinstance(space, Space):
                raise self.error(f"the space of {name} must be one of og.spaces, not {space!r}")
            if name not in self.movers and name not in state:
                raise self.error(
                    f"spaces() names {name!r}, which no turn plays and which is no og.state() field"
                )

    def _check_turns(self, state: Collection[str]) -> None:
        played: set[str] = set()
        for place, turn in enumerate(self.turns):
            if any((other.side, other.method) == (turn.side, turn.method) for other in self.turns[:place]):
                raise self.error(f"{turn} comes twice; give each of a side's turns a method of its own")
            if turn.once and not all(other.once for other in self.turns[:place]):
                raise self.error(
                    f"{turn} is taken once, before the first round, so list it before the others"
                )
            if turn.late and (turn.plays or not turn.when):
                raise self.error(f"{turn} is late, so it cannot play, and needs a `when` to skip round 1")
            if turn.side == GAME and turn.plays:
                raise self.error(f"{turn} cannot play; set a state field in it, for later turns to see")
            if len(turn.plays) > MAX_PARTS or (turn.optional and len(turn.plays) > 1):
                raise self.error(
                    f"{turn} has too many moves: the most is {MAX_PARTS}, or 1 if it is optional"
                )
            for name in turn.sees:
                if name in self.movers and name not in played:
                    raise self.error(f"{turn} sees {name}, which is played only later in the round")
                if name not in self.movers and name not in state:
                    raise self.error(f"{turn} sees {name}, which is neither a move nor an og.state() field")
            for name in *turn.reads, *filter(None, [turn.when]):
                if name not in state or name in self.movers:
                    raise self.error(f"{turn} needs {name} to be an og.state() field of the game")
            for name in turn.plays:
                if name in ("name", "self"):
                    raise self.error(f"{turn} plays {name}, which every player has; choose another name")
                played.add(name)
            for name in *turn.sees, *turn.plays, *turn.reads:
                if name not in self.spaces:
                    raise self.error(f"spaces() gives no space for {name}, which {turn} names")
                if name in turn.reads and self.spaces[name].is_number:
                    raise self.error(f"{turn} reads {name}, which is one number; let it see that instead")
        for side in LEARNER, NATURE:
            if not any(turn.plays and not turn.once for turn in self.of(side)):
                raise self.error(f"no turn of {side!r} plays a move in each round")

    def of(self, side: str) -> tuple[Turn, ...]:
        """That side's turns."""
        return tuple(turn for turn in self.turns if turn.side == side)

    def moves(self, side: str) -> list[str]:
        """The names of the moves that a side must make in each round."""
        return [name for turn in self.of(side) if not (turn.once or turn.optional) for name in turn.plays]

    def seen(self, side: str) -> list[str]:
        """The names of all that a side's turns see."""
        return list(dict.fromkeys(name for turn in self.of(side) for name in turn.sees))

    def sees_every_move(self, side: str) -> bool:
        """Whether a side is shown all the other's moves in every round."""
        seen = {name for turn in self.of(side) if not turn.when for name in turn.sees}
        return set(self.moves(OPPONENT[side])) <= seen

    @functools.cached_property
    def recorded(self) -> list[str]:
        """What a recorded match keeps: each value with a space, but for private ones and those only read."""
        unkept = {name for turn in self.turns for name in (*turn.reads, *(turn.plays if turn.once else ()))}
        natures = self.moves(NATURE)
        return [name for name in self.spaces if name not in unkept and (name[0] != "_" or name in natures)]

    @functools.cached_property
    def width(self) -> int:
        """The length of the longest move, or the number of choices."""
        sizes = (getattr(self.spaces[name], "k", self.spaces[name].size) for name in self.movers)
        return max(sizes)

    def looks_like(self, other: "Protocol", side: str) -> bool:
        """Whether a side has the same methods in both, with the same spaces."""

        def outline(protocol: Protocol) -> list[Any]:
            turns, spaces = protocol.of(side), protocol.spaces
            return [
                (turn.method, [spaces[name] for name in turn.sees], [spaces[name] for name in turn.plays])
                for turn in turns
                if not turn.optional
            ]

        return outline(self) == outline(other)

    def relayed(self, side: str) -> "Protocol":
        """The same turns for one side, where its opponent simply tells it all that it is to see."""
        relay: Protocol = object.__new__(Protocol)
        turns: list[Turn] = []
        for turn in self.of(side):
            known = {name for earlier in turns for name in earlier.plays}
            told = [name for name in turn.sees if name not in known]
            if not turn.once:  # the opponent also says whether the turn is taken
                turn = dataclasses.replace(turn, when=f"_due_{turn.method}")
                told.append(f"_due_{turn.method}")
            if told:
                turns.append(Turn(OPPONENT[side], f"before_{turn.method}", plays=told, once=turn.once))
            turns.append(turn)
        relay.title, relay.turns = self.title, tuple(turns)
        relay.movers = {name: turn for turn in turns for name in turn.plays}
        relay.spaces = {
            name: self.spaces[name]
            for turn in turns
            for name in (*turn.plays, *turn.reads)
            if name in self.spaces
        }
        return relay
