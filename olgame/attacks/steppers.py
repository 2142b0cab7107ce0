"""Makes a learner act or update in each of many saved states."""

import sys
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from olgame.arrays import Matrix, Shape
from olgame.attacks.readings import attributes_read
from olgame.attacks.snapshots import Attributes, Memory, Uncopyable
from olgame.attacks.surroundings import Surroundings
from olgame.games.seat import CLEAR, MOVE, REPLY, RESET, Seat
from olgame.native import Record, exported
from olgame.numerics import assign
from olgame.players.base import is_compiled
from olgame.players.occupant import Occupant

Rows = Annotated[NDArray[np.int64], Shape("int64", 2)]
_IRREGULAR = "its arrays change their shapes, or share memory"


class Stepper(Record):
    """For a family that is all compiled. A state is a row of words, of which `is_float` marks the floats."""

    seat: Seat
    memory: Memory
    moves: Matrix
    horizon: int
    done: int  # the rows written, which after an error tells where it was raised

    def __init__(self, occupant: Occupant, moves: Matrix) -> None:
        super().__init__(seat=occupant.seat, moves=moves, horizon=occupant.seat.game.horizon)
        self.occupant, self.read = occupant, attributes_read(type(occupant.player))
        self.is_float: list[bool] = []
        self.effort = 1.0  # of a call, against one for a small state

    def first_round(self) -> Rows:
        """The states after each of the moves. They are played from a reset, which may leave arrays unset."""
        rows: list[Any] = []
        for move in self.moves:
            self._begin()
            self.seat.call(MOVE)
            self.seat.check_weights()
            self.seat.shown[:] = move
            self.seat.call(REPLY)
            if not rows:
                self._measure()
            rows.append(self._saved())
        return np.array(rows, np.int64).reshape(len(rows), len(self.is_float))

    def act(self, rows: Rows, t: int) -> tuple[Rows, Matrix]:
        """Each state after `act`, and the weights that it returned."""
        out, weights = np.zeros_like(rows), np.empty((len(rows), len(self.seat.move)))
        self._step(rows, t, out, weights)
        return out, weights

    def update(self, rows: Rows, t: int) -> Rows:
        """Each state after each of the moves."""
        out = np.zeros((len(rows) * len(self.moves), rows.shape[1]), np.int64)
        self._step(rows, t, out, np.empty((0, 0)))
        return out

    def check_surroundings(self) -> None:
        """Raise `Uncopyable` if it has changed anything outside itself, which compiled code cannot."""

    def _measure(self) -> None:
        self.memory = Memory(self.occupant, self.read)
        self.is_float = self.memory.is_float
        self.effort = 1 + self.memory.width // 100

    def _saved(self) -> Any:
        row = np.zeros(self.memory.width, np.int64)
        if not self.memory.save(row):
            raise Uncopyable(_IRREGULAR)
        return row

    def _step(self, rows: Rows, t: int, out: Rows, weights: Matrix) -> None:
        """It acts if there is room for the weights, and else it updates."""
        if not self._run(rows, t, out, weights):
            raise Uncopyable(_IRREGULAR)

    # All that follows is compiled.

    @exported()
    def _begin(self) -> None:
        self.seat.reseed(0, 0, 0)
        self.seat.set_horizon(self.horizon)
        self.seat.tell_family(CLEAR)
        self.seat.tell_family(RESET)

    @exported()
    def _run(self, rows: Rows, t: int, out: Rows, weights: Matrix) -> bool:
        seat, each = self.seat, len(out) // len(rows)
        seat.player.t = t
        for i in range(len(out)):
            self.done = i
            self.memory.load(rows[i // each])
            if len(weights):
                seat.call(MOVE)
                seat.check_weights()
                assign(weights[i], seat.move)
            else:
                assign(seat.shown, self.moves[i % each])
                seat.call(REPLY)
            if not self.memory.save(out[i]):
                return False
        return True


class PlainStepper(Stepper):
    """A row has the number of its form, the compiled words, and then the floats of the plain attributes."""

    def check_surroundings(self) -> None:
        self.surroundings.check_all()

    def _measure(self) -> None:
        self.surroundings = Surroundings(self.occupant.player)
        head, self.memory = self.occupant, Memory(self.occupant, self.read)
        plain = [member for member in head.family if not is_compiled(member.player)]
        self.plain = [Attributes(member, self.read if member is head else None) for member in plain]
        self.numbers: dict[tuple[Any, ...], bytes] = {}
        self.forms: list[tuple[Any, ...]] = []
        floats: list[bytes] = []
        forms = [attributes.save(floats) for attributes in self.plain]
        # With room for floats that only a later call sets.
        room = sum(map(len, floats)) // 8 + 2 * len(self.seat.move) + 4
        self.is_float = [False, *self.memory.is_float, *[True] * room]
        self.size, self.has_words = 8 * len(self.is_float), self.memory.width > 0
        pickled = sum(len(detail) for form in forms for _, kind, detail in form if kind is dict)
        self.effort = 1 + room // 100 + (pickled > 0) * (1 + pickled // 500)

    def _saved(self) -> Any:
        for attributes in self.plain:
            attributes.follow_restart()
        return np.frombuffer(self._row(), np.int64)

    def _row(self) -> bytes:
        floats: list[bytes] = []
        form = tuple([attributes.save(floats) for attributes in self.plain])
        number = self.numbers.get(form)
        if number is None:
            number = self.numbers[form] = len(self.forms).to_bytes(8, sys.byteorder)
            self.forms.append(form)
        self.surroundings.check_quickly()
        row = number + (super()._saved().tobytes() if self.has_words else b"") + b"".join(floats)
        if len(row) > self.size:
            raise Uncopyable("its arrays grow")
        return row.ljust(self.size, b"\0")

    def _step(self, rows: Rows, t: int, out: Rows, weights: Matrix) -> None:
        seat, memory, width, acts = self.seat, self.memory, self.memory.width, len(weights) > 0
        held = [attributes.occupant for attributes in self.plain if attributes.occupant is not self.occupant]
        moves, shown, move = [None] if acts else list(self.moves), seat.shown, seat.move
        call = vars(seat).get("callback", seat.call)  # plain Python needs no way round through compiled code
        seat.player.t = t
        found: list[bytes] = []
        try:
            for row, floats, number in zip(rows, rows.view(float), rows[:, 0].tolist(), strict=True):
                parts = list(zip(self.plain, self.forms[number], strict=True))
                for losses in moves:
                    place = 1 + width
                    for attributes, form in parts:
                        place = attributes.load(form, floats, place)
                    if width:
                        memory.load(row[1:])
                        for occupant in held:
                            occupant.follow_horizon()
                    if acts:
                        call(MOVE)
                        weights[len(found)] = move
                    else:
                        shown[...] = losses
                        call(REPLY)
                    found.append(self._row())
        finally:
            self.done = len(found)
        out[...] = np.frombuffer(b"".join(found), np.int64).reshape(out.shape)
