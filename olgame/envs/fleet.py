"""The compiled side of every environment: one call takes a step in each of many matches."""

from typing import Any

import numpy as np

from olgame import native
from olgame.arrays import Indices, Matrix, Vector
from olgame.envs.lens import BEGIN, DECODE, LEARN, OBSERVE, Lens
from olgame.games.board import Board
from olgame.native import Pointer, Record, Stream, exported
from olgame.numerics import assign

ILLEGAL = -1
_POOL_STREAM = 3


class Stage(Record):
    """A board, and a lens on each of its empty seats. It calls the board by pointer, so serves every game."""

    board: Board
    near: Lens
    far: Lens  # the second agent's, if there is one
    two_agents: bool
    waits: bool  # whether the opponent opens each round
    horizon: int
    regret: float
    play_at: Pointer
    best_loss_at: Pointer
    clear_at: Pointer
    open_at: Pointer

    def __init__(self, board: Board, lenses: list[Lens]) -> None:
        super().__init__(board=board, near=lenses[0], far=lenses[-1], horizon=board.game.horizon)
        self.two_agents = len(lenses) == 2
        self.waits = not any(lens.moves_first for lens in lenses)
        native.point_at(self, type(board), "play", "best_loss", "clear", "open")

    def tell(self, operation: int) -> None:
        self.near.tell(operation)
        if self.two_agents:
            self.far.tell(operation)

    def begin(self, seed: int, repeat: int, started: bool) -> None:
        if not started:
            native.call_at(self.clear_at, (self.board, seed, repeat))
        self.tell(BEGIN)
        if not started:
            native.call_at(self.open_at, (self.board,))
        self.regret = 0.0
        self.look()

    def move(self, agent: int) -> None:
        board = self.board
        (self.far if agent else self.near).tell(DECODE)
        end = board.t + 1
        native.call_at(self.play_at, (board, end))
        if board.t == end:
            self.tell(LEARN)
            self.regret = board.loss - native.float_at(self.best_loss_at, (board,))
        self.look()

    def look(self) -> None:
        board = self.board
        if self.waits and board.turn == 0 and board.t < self.horizon:
            native.call_at(self.play_at, (board, board.t + 1))
        self.tell(OBSERVE)


class Fleet(Record):
    """Each environment has a stage for each opponent in the pool, and plays on one of them at a time."""

    stages: list[Stage]
    pool: int
    rng: Stream
    current: Indices  # each environment's place in `stages`
    seeds: Indices
    repeats: Indices
    over: Indices
    at: int  # the environment being stepped, for an error to name

    counts_loss: bool  # the reward is the change in loss, not in regret
    sign: float
    rewards: Vector
    regrets: Vector
    losses: Vector
    totals: Matrix  # written when a match ends

    def __init__(self, stages: list[Stage], count: int, width: int, **settings: Any) -> None:
        super().__init__(stages=stages, pool=len(stages) // count, rng=native.new_generator(), **settings)
        self.current = np.arange(count) * self.pool
        self.seeds, self.repeats, self.over = (np.full(count, fill) for fill in (-1, 0, 1))
        self.rewards, self.regrets, self.losses = (np.zeros(count) for _ in range(3))
        self.totals = np.zeros((count, width))

    @exported()
    def choose(self, which: Indices) -> None:
        """Move these environments on to their next repeat, and draw its opponent."""
        for i in which:
            self.repeats[i] += 1
            if self.pool > 1:
                native.reseed(self.rng, self.seeds[i], self.repeats[i], _POOL_STREAM)
                self.current[i] = i * self.pool + int(self.rng.random() * self.pool)

    def stage(self, i: int) -> Stage:
        return native.record_at(Stage, self.stages[self.current[i]])

    @exported()
    def begin(self, which: Indices, started: bool) -> None:
        for i in which:
            self.at, self.over[i] = i, 1
            self.stage(i).begin(self.seeds[i], self.repeats[i], started)
            self.over[i], self.regrets[i], self.losses[i] = 0, 0.0, 0.0

    @exported()
    def step(self, agent: int) -> int:
        """Play each action, and count the matches that it ends. A match that was over is left alone.

        Returns ILLEGAL, with nothing played, if any action is out of range.
        """
        first = native.record_at(Stage, self.stages[0])
        if (first.far if agent else first.near).first_illegal(self.over) >= 0:
            return ILLEGAL
        ended = 0
        for i in range(len(self.over)):
            if self.over[i]:
                self.rewards[i] = 0.0
            else:
                self.move(i, agent)
                ended += self.over[i]
        return ended

    def move(self, i: int, agent: int) -> None:
        self.at, stage = i, self.stage(i)
        stage.move(agent)
        board = stage.board
        change = board.loss - self.losses[i] if self.counts_loss else stage.regret - self.regrets[i]
        self.rewards[i], self.regrets[i], self.losses[i] = self.sign * change, stage.regret, board.loss
        if board.t == stage.horizon:
            self.over[i] = 1
            assign(self.totals[i], board.totals)
