"""The compiled side of every environment: one call takes a step in each of many matches."""

import math
from typing import Annotated, Any

import numpy as np

from olgame import native
from olgame.arrays import Indices, Matrix, Vector
from olgame.core import LEARNER, NATURE
from olgame.core.board import Board, most_in_turns
from olgame.core.lots import Lot, stream_of
from olgame.core.seat import FIRST_TURN, Step
from olgame.core.slots import Slot
from olgame.envs.buffers import Buffers
from olgame.envs.encoding import BEGIN, DECODE, LEARN, OBSERVE, Encoding
from olgame.envs.rewards import FINAL_MEASURE, LOSS, MEASURE, REGRET
from olgame.errors import BadInput
from olgame.native import Pointer, Record, exported, kinds, record_at
from olgame.numerics import assign

ILLEGAL = -1
_FIRST_LATER = 2**62  # the repeat of a seed's second episode; no tournament has so many
_WORTH_COMPILING = 16  # environments, for the calls that let them take turns


@native.function()
def _change(before: float, after: float) -> float:
    """A total that is already infinite changes by 0, and not by NaN."""
    return 0.0 if after == before else after - before


class Episode(Record):
    """A board, and an encoding for each of its empty seats."""

    board: Board
    first: Encoding
    second: Encoding  # the same, if there is one agent
    two_agents: bool
    most: int  # that may take turns, with this one as the first
    is_ready: bool  # whether a round opens with an agent's move, for which nothing is to be shown
    totals: Annotated[Slot | None, kinds.Address()]  # the game's, if it keeps them
    play_at: Pointer
    compare_at: Pointer
    clear_at: Pointer
    open_at: Pointer
    measured_at: Pointer  # set only if the reward is a measure

    def __init__(self, board: Board, encodings: list[Encoding], totals: Slot | None) -> None:
        super().__init__(
            board=board, first=encodings[0], second=encodings[-1], two_agents=len(encodings) == 2
        )
        first = board.steps[0]
        self.is_ready = first.waits and not (first.inbox or first.turn.when)
        self.totals = totals
        if totals:
            totals.is_read = False  # until the match ends, so that no other step copies them
        native.point_at(self, Board, "play", "compare", "clear", "open")

    def lead(self, other: Any) -> None:
        if self.board.next != native.address_of(other.board):
            self.board.lead(native.address_of(other.board))
            self.first.next, self.second.next = (
                native.address_of(other.first),
                native.address_of(other.second),
            )

    def tell(self, operation: int, matches: int) -> None:
        self.first.tell(operation, matches)
        if self.two_agents:
            self.second.tell(operation, matches)

    def open(self, seed: int, repeat: int) -> None:
        native.call_at(self.clear_at, (self.board, seed, repeat))
        self.tell(BEGIN, 1)
        native.call_at(self.open_at, (self.board,))

    def due(self) -> int:
        """The place, among its seat's steps, of the one that the board waits for."""
        return record_at(Step, self.board.steps[self.board.turn]).operation - FIRST_TURN

    def move(self, agent: int, matches: int) -> None:
        encoding = self.second if agent else self.first
        encoding.due = self.due()
        encoding.tell(DECODE, matches)
        self.play_on(True, matches)

    def play_on(self, has_moved: bool, matches: int) -> None:
        """Play until an agent must move, or the match is over."""
        board = self.board
        while board.t < board.horizon:
            end = board.t + 1
            native.call_at(self.play_at, (board, end, has_moved, matches))
            if board.t < end:
                break
            has_moved = False
            self.tell(LEARN, matches)
            if self.is_ready:
                break
        self.tell(OBSERVE, matches)

    def write_totals(self, out: Vector) -> None:
        slot = record_at(Slot, self.totals)
        was_read, slot.is_read = slot.is_read, True
        native.call_at(self.compare_at, (self.board, 1))
        slot.is_read = was_read
        assign(out, slot.values)


class Episodes(Record):
    """Each environment has an episode for each opponent in the pool, and plays one of them at a time."""

    episodes: list[Episode]
    buffers: list[Buffers]  # for each agent
    pool: int
    lot: Lot  # which draws the opponent as a mixture of the pool would
    stream: int
    current: Indices  # each environment's place in `episodes`
    seeds: Indices
    repeats: Indices
    over: Indices
    order: Indices  # of the environments, with those that can take turns side by side
    cohorts: Indices  # a number for those that began together, in one group against one opponent
    at: int  # the first of the environments being stepped, for an error to name

    pays: Indices  # for each agent, one of the ways in `rewards`
    signs: Vector
    tracks_regret: bool  # in every round
    pays_measure: bool  # which is each board's first gauge
    tracks_measure: bool  # in every round
    rewards: Matrix  # by agent and environment
    regrets: Vector
    losses: Vector
    values: Vector  # of the measure
    totals: Matrix  # written when a match ends

    def __init__(
        self, episodes: list[Episode], count: int, actions: int, shares: Vector, **settings: Any
    ) -> None:
        super().__init__(episodes=episodes, pool=len(episodes) // count, lot=Lot(shares), **settings)
        self.stream = stream_of(NATURE if episodes[0].board.nature.occupant else LEARNER)
        for opponent in range(self.pool):
            own, board = episodes[opponent :: self.pool], episodes[opponent].board
            most = most_in_turns(board) if count >= (2 if board.is_batched else _WORTH_COMPILING) else 1
            for episode in own:
                episode.most = most
            leaders = own if board.is_batched else own[::most] if self.pool == 1 else []
            for episode in leaders if most > 1 else ():
                episode.board.get_ready_to_lead()
        self.order, self.cohorts = np.arange(count), np.zeros(count, np.int64)
        self.current = np.arange(count) * self.pool
        self.seeds, self.repeats, self.over = (np.full(count, fill) for fill in (-1, 0, 1))
        self.rewards, self.totals = np.zeros((len(self.pays), count)), np.zeros((count, actions))
        self.regrets, self.losses, self.values = (np.zeros(count) for _ in range(3))
        self.tracks_measure = MEASURE in self.pays
        self.pays_measure = self.tracks_measure or FINAL_MEASURE in self.pays
        for episode in episodes if self.pays_measure else ():
            native.point_at(episode, Board, "measured")

    def episode(self, i: int) -> Episode:
        return record_at(Episode, self.episodes[self.current[i]])

    def begin(self, which: Indices) -> None:
        """Move these environments on to their next repeat, each against an opponent drawn from the pool."""
        self.draw(which)
        if self.pool > 1 or len(which) < len(self.order):
            self.cohorts[which] = self.cohorts.max() + 1 + self.current[which] % self.pool
            self.order = self.cohorts.argsort(kind="stable")
        else:
            self.cohorts[:], self.order = 0, np.arange(len(which))
        self.open(len(self.order) - len(which))

    # All that follows is compiled.

    @exported()
    def draw(self, which: Indices) -> None:
        for i in which:
            self.over[i] = 1
            self.repeats[i] = max(self.repeats[i] + 1, _FIRST_LATER) if self.repeats[i] >= 0 else 0
            if self.pool > 1:
                self.current[i] = i * self.pool + self.lot.draw(self.seeds[i], self.repeats[i], self.stream)

    @exported()
    def open(self, place: int) -> None:
        """Start the matches from this place in the order on."""
        for i in self.order[place:]:
            self.at = i
            self.episode(i).open(self.seeds[i], self.repeats[i])
            self.over[i], self.regrets[i], self.losses[i], self.values[i] = 0, 0.0, 0.0, 0.0
        newest = self.cohorts[self.order[-1]] + 1
        while place < len(self.order):
            matches = self.gather(place)
            for i in self.order[place : place + matches]:  # a stack's state cannot take in another's matches
                self.cohorts[i] = newest + place
            self.episode(self.at).play_on(False, matches)
            place += matches

    @exported()
    def step(self, agent: int) -> int:
        """Play each action, and count the matches that it ends. A match that was over is left alone.

        Returns ILLEGAL, with nothing played, if any action is out of range.
        """
        buffers = record_at(Buffers, self.buffers[agent])
        for row in range(len(self.over) if buffers.has_parts else 0):
            episode = self.episode(row)
            if not self.over[row] and episode.board.t < episode.board.horizon:
                buffers.use(row, episode.due())
        if buffers.first_illegal(self.over) >= 0:
            return ILLEGAL
        ended = place = 0
        while place < len(self.order):
            matches = 1
            if self.over[self.order[place]]:
                self.rewards[0, self.order[place]] = 0.0
            else:
                matches = self.gather(place)
                ended += self.move(self.order[place : place + matches], agent)
            place += matches
        return ended

    def gather(self, place: int) -> int:
        """Have the next in the order follow this one, while they are in step. Counts them all."""
        self.at = first = self.order[place]
        last = self.episode(first)
        most = min(last.most, len(self.order) - place)
        for matches in range(1, most):
            i = self.order[place + matches]
            episode = self.episode(i)
            board, is_apart = episode.board, self.over[i] or self.cohorts[i] != self.cohorts[first]
            if is_apart or board.t != last.board.t or board.turn != last.board.turn:
                return matches
            last.lead(episode)
            last = episode
        return most

    def move(self, group: Indices, agent: int) -> int:
        episode, matches = self.episode(group[0]), len(group)
        board = episode.board
        began = board.t
        if board.t < board.horizon:  # it may have had no turn at all
            episode.move(agent, matches)
        is_over = board.t == board.horizon
        is_compared = is_over or (board.t > began and self.tracks_regret)
        if is_compared:
            native.call_at(episode.compare_at, (board, matches))
        for i in group:
            self.pay(
                i, board.loss, board.loss - board.compared() if is_compared else self.regrets[i], is_over
            )
            board = board.following()
        if self.pays_measure:
            is_due = is_over or (episode.board.t > began and self.tracks_measure)
            for i in group:
                self.pay_measure(i, is_due, is_over)
        return matches * is_over

    def pay(self, i: int, loss: float, regret: float, is_over: bool) -> None:
        for seat in range(len(self.pays)):
            if self.pays[seat] == LOSS:
                reward = _change(self.losses[i], loss)
            elif self.pays[seat] == REGRET:
                reward = _change(self.regrets[i], regret)
            else:
                reward = regret if is_over else 0.0
            self.rewards[seat, i] = self.signs[seat] * reward
        self.regrets[i], self.losses[i] = regret, loss
        if is_over:
            self.over[i] = 1
            if self.totals.size:
                self.episode(i).write_totals(self.totals[i])

    def pay_measure(self, i: int, is_due: bool, is_over: bool) -> None:
        """Replace the reward of each seat that is paid the measure."""
        episode = self.episode(i)
        value = native.float_at(episode.measured_at, (episode.board, 0)) if is_due else self.values[i]
        if not (math.isfinite(value) or value == episode.board.loss == math.inf):
            raise BadInput("the measure that is the reward gave NaN or infinity; it must be a finite number")
        for seat in range(len(self.pays)):
            if self.pays[seat] == MEASURE:
                self.rewards[seat, i] = self.signs[seat] * _change(self.values[i], value)
            elif self.pays[seat] == FINAL_MEASURE:
                self.rewards[seat, i] = self.signs[seat] * value if is_over else 0.0
        self.values[i] = value
