"""`olgame list`."""

import inspect
from typing import Any

from olgame.catalogue import built_in
from olgame.cli import options
from olgame.games import GAMES
from olgame.players import Adversary, Learner, Player
from olgame.text import table


def command(game: options.GameName = None, json: options.Json = False) -> None:
    """List the built-in players, or those of one game."""
    kind = game and options.game_class(game).kind
    sides = {"learners": Learner, "adversaries": Adversary}
    listed = {title: [_entry(cls) for cls in built_in(side).values()] for title, side in sides.items()}
    listed = {
        title: [e for e in entries if not kind or kind in e["games"]] for title, entries in listed.items()
    }
    if json:
        options.print_json({"games": list(GAMES), **listed})
        return
    for title, entries in listed.items():
        rows = [
            [f"{e['name']}({', '.join(e['parameters'])})", ", ".join(e["games"]), e["summary"]]
            for e in entries
        ]
        print(table([title, "games", "description"], rows, left=3, prose=True), end="\n\n")


def _entry(cls: type[Player]) -> dict[str, Any]:
    return {
        "name": cls.__name__,
        "parameters": [name for name in inspect.signature(cls).parameters if name != "name"],
        "games": [game.kind for game in cls.games],
        "summary": (inspect.getdoc(cls) or "").partition("\n")[0],
    }
