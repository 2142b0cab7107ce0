"""Self-play by regret matching plus, against noregret, a bare NumPy loop and OpenSpiel's C++ CFR+.

All alternate, and weigh round t by t in their averages, as CFR+ does.
"""

import importlib.util
import sys

import numpy as np
from timing import race, speed_up

import olgame as og
from olgame.agents import RegretMatchingPlus

SIZES = 3, 5, 10, 20, 50, 100
CHECKED = 200  # rounds


def ours(losses, horizon):
    game = og.MatrixGame(losses, horizon, alternate=True, averaging=1)
    return og.play(game, RegretMatchingPlus(), RegretMatchingPlus()).row_average


def numpy_loop(losses, horizon):
    x, y = (np.full(n, 1 / n) for n in losses.shape)
    row, column, row_sum, column_sum = 0 * x, 0 * y, 0 * x, 0 * y
    for t in range(1, horizon + 1):
        row_sum += t * x
        column_sum += t * y
        faced = losses @ y
        row = np.maximum(row + (x @ faced - faced), 0)
        x = row / mass if (mass := row.sum()) else np.full(len(x), 1 / len(x))
        gains = x @ losses
        column = np.maximum(column + (gains - y @ gains), 0)
        y = column / mass if (mass := column.sum()) else np.full(len(y), 1 / len(y))
    return row_sum / row_sum.sum()


def noregret(losses, horizon):
    from noregret.regret_minimizers import RegretMatchingPlus

    row, column = map(RegretMatchingPlus, losses.shape)
    x, row_sum = row.next_strategy(), 0
    for t in range(1, horizon + 1):
        y, row_sum = column.next_strategy(), row_sum + t * x
        row.observe_utility(-(losses @ y))
        x = row.next_strategy()
        column.observe_utility(x @ losses)
    return row_sum / row_sum.sum()


def open_spiel(losses):
    """Its game and its solver are built outside the timing."""
    import pyspiel

    game = pyspiel.convert_to_turn_based(pyspiel.create_matrix_game((-losses).tolist(), losses.tolist()))
    solver = pyspiel.CFRPlusSolver(game)

    def run(losses, horizon):
        for _ in range(horizon):
            solver.evaluate_and_update_policy()
        chances = solver.average_policy().action_probabilities(game.new_initial_state())
        return [chances[action] for action in range(len(losses))]

    return run


def is_installed(module, package):
    if not (found := importlib.util.find_spec(module)):
        print(f"{package} is left out: pip install {package}", file=sys.stderr)
    return bool(found)


def a_round(losses, peers):
    """The seconds of a round: ours, and then each peer's over its own number of rounds."""
    for peer, _ in peers:
        np.testing.assert_allclose(peer(losses, CHECKED), ours(losses, CHECKED), atol=1e-9)
    runs = [(ours, 10_000_000 // (len(losses) + 20)), *peers]
    times = race(*(lambda run=run, rounds=rounds: run(losses, rounds) for run, rounds in runs), tries=3)
    return [time / rounds for time, (_, rounds) in zip(times, runs, strict=True)]


def ratios():
    has_spiel = is_installed("pyspiel", "open_spiel")
    for n in SIZES:
        losses = np.random.default_rng(0).random((n, n))
        peers = {"a NumPy loop": (numpy_loop, 10_000)}
        if has_spiel:
            peers["OpenSpiel"] = open_spiel(losses), 200_000 // n**2
        mine, *theirs = a_round(losses, list(peers.values()))
        time, name = min(zip(theirs, peers, strict=True))
        yield speed_up(f"Self-play, {n} x {n}: {name}{', the faster peer' * has_spiel}", mine, time, 2)
        if n == 10 and is_installed("noregret", "noregret==0.0.0.dev3"):
            yield speed_up("Self-play, 10 x 10: noregret", *a_round(losses, [(noregret, 2000)]), 100)
