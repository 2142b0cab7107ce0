"""The worst 0/1 sequence for a learner whose weights depend on the totals and the round alone."""

from typing import Any

import numpy as np

from olgame.arrays import Matrix, Vector
from olgame.games.hedge.exact.oracle import PromisedWeights
from olgame.games.hedge.exact.states import count_states, count_visits
from olgame.native import function
from olgame.progress import Progress

# At a budget of 1.
_STEPS = 1.5e9  # one step tries one move in one state
_BYTES = 4e8
_QUESTIONS = {True: 3e7, False: 1e5}  # to a compiled learner, and to a plain one

_MAX_BYTES = 2 * 2**30  # at any budget
_MAX_ACTIONS = 16  # a move is kept in two bytes
_STEPS_A_CALL = 20_000  # what a round, or a column of the tables, costs in Python


def fits(n: int, horizon: int, ignored: frozenset[str], compiled: bool, budget: float) -> bool:
    """Whether the work and the memory are within the budget."""
    memory = min(_BYTES * budget, _MAX_BYTES)
    # The states' keys must fit in 64 bits.
    if n > _MAX_ACTIONS or horizon * _STEPS_A_CALL > _STEPS * budget or (horizon + 1) ** (n + 1) >= 2**63:
        return False
    kind = {"ordered": "order" in ignored, "shifted": "shift" in ignored}
    rows, moves = count_states(n, horizon - 1, **kind), 2**n - kind["shifted"]
    tables = 13 * rows * moves + (24 * n + 48) * count_states(n, horizon, **kind)
    if tables > memory:
        return False
    visits = count_visits(n, horizon, **kind)
    return bool(
        (visits + _STEPS_A_CALL + 50 * rows) * moves <= _STEPS * budget
        and tables + visits * (1 if n <= 8 else 2) <= memory
        and (rows if "round" in ignored else visits) <= _QUESTIONS[compiled] * budget
    )


def worst_sequence(promised: PromisedWeights) -> tuple[float, Matrix]:
    """The largest regret and its losses, by induction from the last round."""
    states, n, horizon = promised.states, promised.states.n, promised.states.horizon
    starts = np.append(0, states.reach[:-1].cumsum())
    choices = np.empty(starts[-1], np.uint8 if n <= 8 else np.uint16)
    later, now = np.zeros((2, len(states.gaps)))  # the regret still to come, from each state
    gains = np.empty(states.next.shape)  # what each move adds to the regret
    with Progress("Solving exactly", len(choices)) as progress:
        for t, count in reversed(list(enumerate(states.reach[:-1].tolist()))):
            if "round" not in promised.ignored or t == horizon - 1:
                np.matmul(promised.in_round(t, progress), states.moves.T, out=gains[:count])
                gains[:count] -= states.rise[:count]
            _step_back(gains, states.next, later, now, choices[starts[t] : starts[t + 1]])
            later, now = now, later
            progress.advance(count)
    losses = np.zeros((horizon, n))
    _follow(choices, starts, states.next, states.moves, states.ordered, losses)
    return float(later[0]), losses


@function()
def _step_back(gains: Matrix, leads_to: Any, later: Vector, now: Vector, choices: Any) -> None:
    for state in range(len(choices)):
        best, choice = -np.inf, 0
        for move in range(gains.shape[1]):
            value = gains[state, move] + later[np.uint32(leads_to[state, move])]
            if value > best:
                best, choice = value, move
        now[state], choices[state] = best, choice


@function()
def _follow(choices: Any, starts: Any, leads_to: Any, moves: Matrix, ordered: bool, losses: Matrix) -> None:
    """Write out the best moves from the start. In an ordered state, place i belongs to `actions[i]`."""
    n, state = losses.shape[1], 0
    actions, totals = np.arange(n), np.zeros(n)
    for t in range(len(losses)):
        move = choices[starts[t] + state]
        state = leads_to[state, move]
        for i in range(n):
            losses[t, actions[i]] = moves[move, i]
            totals[actions[i]] += moves[move, i]
            while ordered and i > 0 and totals[actions[i - 1]] > totals[actions[i]]:
                actions[i - 1], actions[i] = actions[i], actions[i - 1]
                i -= 1
