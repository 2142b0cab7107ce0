"""Writes the function through which a seat's steps become calls to its occupant's methods.

It is compiled for a compiled class, and run as it stands for a plain one. For the Hedge learner it reads:

    def serve(player, step, operation):
        if operation == 2:
            step.move(0).put_tested(player.act(), 1)
        elif operation == 3:
            player.update(lend(step.shown(0).values))
        else:
            set_up(player, operation)
"""

import functools
import re
import textwrap
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from olgame import native
from olgame.core.schedule import BEST, PAID, TOTALS, Schedule
from olgame.core.seat import CLEAR, FIRST_TURN, RESET
from olgame.core.slots import quick_test
from olgame.core.spaces import WHOLE, Space
from olgame.core.turns import GAME, Turn
from olgame.native import lend, parts  # noqa: F401 (the written code uses them)

Call = Callable[[Turn, list[str]], str | None]  # writes a turn's call, given the code of its arguments


def set_up(player: Any, operation: int) -> None:
    if operation == CLEAR:
        native.clear(player)
    elif operation == RESET:
        player.reset()


# For a player of any game, which has one method for all turns.
ANY_TURN = native.Written(
    """def serve(player, step, operation):
    if operation >= FIRST_TURN:
        player.serve(step)
    else:
        set_up(player, operation)""",
    __name__,
)


def for_player(
    turns: Sequence[Turn],
    spaces: Mapping[str, Space],
    optional: Collection[str],
    call: Call,
    is_compiled: bool,
) -> native.Written:
    """A turn for which `call` writes nothing is passed over."""
    bodies = {}
    for operation, turn in enumerate(turns, start=FIRST_TURN):
        if code := call(turn, _arguments(turn, spaces, optional)):
            bodies[operation] = list(_playing(turn, spaces, code))
        elif turn.plays:
            bodies[operation] = ["step.move(0).is_given(None)"]
    return _written(bodies, is_compiled)


def for_game(schedule: Schedule, call: Call, is_compiled: bool, derived: Mapping[str, str]) -> native.Written:
    """The game's turns play the state that it shows, after the result of their method if they have one."""
    turns, spaces, optional, publishing = schedule.turns[GAME], schedule.spaces, schedule.optional, []

    def value(name: str) -> str:
        return f"player.{derived[name]}()" if name in derived else f"player.{name}"

    for place, (_, name) in enumerate(schedule.readings):
        publishing += [f"if step.reading({place}).is_read:", f"    step.reading({place}).hold({value(name)})"]
    bodies = {RESET: ["player.reset()", *publishing]}
    for operation, turn in enumerate(turns, start=FIRST_TURN):
        code = call(turn, arguments := _arguments(turn, spaces, optional))
        seen = dict(zip(turn.sees, arguments, strict=True))
        results = [
            code if name in (PAID, BEST) else seen.get(derived.get(name, "")) or value(name)
            for name in turn.plays
        ]
        body = [_put(place, spaces[name], str(results[place])) for place, name in enumerate(turn.plays)]
        for place in (place for place, name in enumerate(turn.plays) if name in schedule.only_kept):
            body[place] = f"if step.move({place}).is_read: {body[place]}"
        if BEST in turn.plays:  # NaN is a comparator that is unknown
            totals = ["if step.move(1).is_read: step.move(1).hold(player.totals)"] * (TOTALS in turn.plays)
            body = [f"step.move(0).hold_number({code})", *totals]
        changes_state = code and turn.method != "best_loss"
        bodies[operation] = (
            [str(code)] * bool(code and code not in results) + body + publishing * bool(changes_state)
        )
    return _written(bodies, is_compiled)


def in_turns(serve: native.Written) -> native.Written:
    """The same function, for the step in `step.matches` matches."""
    body = textwrap.indent(serve.text.partition("\n")[2], "    ")
    return native.Written(_IN_TURNS.format(body), __name__)


_IN_TURNS = """def serve(player, step, operation):
    for _ in range(step.matches):
        step.is_busy, player = True, native.cast_like(player, step.player)
{}
        step.is_busy, step = False, step.following()"""


def _arguments(turn: Turn, spaces: Mapping[str, Space], optional: Collection[str]) -> list[str]:
    arguments = []
    for place, name in enumerate(turn.sees):
        space, values = spaces[name], f"step.shown({place}).values"
        code = (
            f"{'int' if space.form == WHOLE else 'float'}({values}[0])"
            if space.is_number
            else f"lend({values})"
        )
        arguments.append(f"None if step.shown({place}).is_absent else {code}" if name in optional else code)
    return arguments


def _playing(turn: Turn, spaces: Mapping[str, Space], code: str) -> Iterator[str]:
    if len(turn.plays) > 1:
        yield f"move = {code}"
        yield "count, each = parts(move)"
        yield f"step.move(0).put_first_of(move, count, {len(turn.plays)})"
        yield from (_put(place, spaces[name], f"each[{place}]") for place, name in enumerate(turn.plays))
    elif turn.optional and turn.plays:
        yield f"move = {code}"
        yield "if step.move(0).is_given(move):"
        yield f"    {_put(0, spaces[turn.plays[0]], 'move')}"
    else:
        yield _put(0, spaces[turn.plays[0]], code) if turn.plays else code


def _put(place: int, space: Space, code: str) -> str:
    call = f"put_number({code})" if space.is_number else f"put_tested({code}, {quick_test(space)})"
    return f"step.move({place}).{call}"


def _written(bodies: dict[int, list[str]], is_compiled: bool) -> native.Written:
    return _function(tuple((operation, *body) for operation, body in bodies.items()), is_compiled)


@functools.cache
def _function(bodies: tuple[tuple[Any, ...], ...], is_compiled: bool) -> native.Written:
    lines = ["def serve(player, step, operation):"]
    for operation, *body in bodies:
        lines.append(f"    {'el' * (len(lines) > 1)}if operation == {operation}:")
        if is_compiled and operation >= FIRST_TURN:
            body = [re.sub(r"\bplayer\.", "native.borrowing(player).", line) for line in body]
        # Compiled code gives each variable one type, so each turn has variables of its own.
        lines += [
            re.sub(r"(?<![.\w])(move|each)\b", rf"\g<1>{operation}", f"        {line}") for line in body
        ]
    text = "\n".join([*lines, "    else:", "        set_up(player, operation)"])
    if not is_compiled:  # Python finds the slots in lists, which is quicker than by a call
        lists = {"shown": "inbox", "move": "moves", "reading": "readings"}
        text = re.sub(r"step\.(\w+)\((\d+)\)", lambda found: f"step.{lists[found[1]]}[{found[2]}]", text)
    return native.Written(text, __name__)
