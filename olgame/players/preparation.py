"""Starts a held adversary that has a `prepare`, which may name another to play in its place."""

import copy
from typing import TYPE_CHECKING, Any

from olgame import native
from olgame.errors import BadInput
from olgame.games.seat import CLEAR, Seat

if TYPE_CHECKING:
    from olgame.players.occupant import Occupant

MAX_STAND_INS = 20
_STREAMS = 256  # for each held adversary's family, apart from its holder's


def endless_stand_ins(name: str) -> BadInput:
    return BadInput(f"{name}: each stand-in's prepare() returns another, and none plays")


class Preparation:
    """Its seat is told to start in the adversary's place, so a restart in compiled code reaches Python."""

    def __init__(self, held: Any) -> None:
        self.held, self.host = held, held.occupant
        self.seat = Seat(held.seat.name, 0, held.seat.rng)
        self.facts = self.seat.facts = held.seat.game.facts()
        self.seat.call_back(self._serve)
        self.seat.family = [*held.seat.family, self.seat]
        self.found: dict[int, Occupant] = {}  # by horizon, where olgame's own search would find it again

    def _serve(self, operation: int) -> None:
        if operation == CLEAR:
            self.seat.family = [self.seat]
            self._seat(self.host)
            return
        occupant, repeatable = self.found.get(self.facts.horizon, self.host), True
        for _ in range(MAX_STAND_INS):
            if occupant is not self.host:
                self._seat(occupant)
            stand_in = occupant.prepare(copy.deepcopy(occupant.against)) if occupant.prepares else None
            if stand_in is None or stand_in is occupant.running:
                if repeatable:
                    self.found[self.facts.horizon] = occupant
                occupant.seat.tell_family(operation)
                occupant.review()
                return
            repeatable = repeatable and native.is_own(type(occupant.player))
            occupant = occupant.replaced_by(stand_in)
        raise endless_stand_ins(self.seat.name)

    def _seat(self, occupant: "Occupant") -> None:
        self.held.occupant, self.held.seat, occupant.starter = occupant, occupant.seat, self.seat
        occupant.list_family()
        seat = self.seat
        occupant.seat.tell_seed(seat.seed, seat.repeat, _STREAMS * (seat.stream + 1), seat.starts - 1)
        occupant.seat.set_horizon(self.facts.horizon)
        occupant.seat.tell_family(CLEAR)
        occupant.follow_horizon()
