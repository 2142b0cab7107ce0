"""Gauss's rule on the simplex. A constant portfolio's wealth is a polynomial, which the rule integrates."""

import functools
import math

import numpy as np

from olgame.arrays import Matrix, Vector
from olgame.games.portfolio.minimax import regret_on_one_winner


def nodes_needed(n: int, horizon: int, prior: float) -> int:
    """Along each of the simplex's n - 1 dimensions.

    T / 2 + 1 nodes are exact. But a wealth is smooth: N nodes miss about exp(-2 N^2 / T) of its peak, so in a
    long game far fewer leave only rounding error.
    """
    peak = regret_on_one_winner(n, horizon, max(prior, 0.5))
    return min(horizon // 2 + 2, math.ceil(math.sqrt(horizon * (peak + 40))))


@functools.lru_cache(32)
def dirichlet_rule(n: int, count: int, prior: float) -> tuple[Matrix, Vector]:
    """The portfolios, as columns, and minus the logarithm of each one's mass.

    Each asset in turn takes a share of what the earlier ones left, and those shares are independent.
    """
    portfolios, costs = np.ones((1, 1)), np.zeros(1)
    for later in range(n - 1, 0, -1):
        nodes, own = _beta_rule(count, prior, later * prior)
        parts = [np.outer(portfolios[-1], (1 + sign * nodes) / 2).ravel() for sign in (1, -1)]
        portfolios = np.vstack([portfolios[:-1].repeat(count, axis=1), *parts])
        costs = np.add.outer(costs, own).ravel()
    return portfolios, costs


def _beta_rule(count: int, p: float, q: float) -> tuple[Vector, Vector]:
    """For the Beta(p, q) distribution, stretched over [-1, 1]. SciPy's own rule overflows for a large p."""
    from scipy.linalg import eigvalsh_tridiagonal

    # The recurrence of its orthonormal polynomials, which are Jacobi's.
    s, k = p + q, np.arange(1.0, count)
    centres = np.append((p - q) / s, (p - q) * (s - 2) / ((2 * k - 2 + s) * (2 * k + s)))
    links = 4 * k * (k - 1 + p) * (k - 1 + q) / ((2 * k - 2 + s) ** 2 * (2 * k - 1 + s))
    links[1:] *= (k[1:] - 2 + s) / (2 * k[1:] - 3 + s)
    links = np.sqrt(links)
    nodes = eigvalsh_tridiagonal(centres, links).clip(-1, 1)
    # A mass is one over the sum of their squares. Scaling that sum to 1 at each step avoids overflow.
    costs, before, last = np.zeros(count), np.zeros(count), np.ones(count)
    for centre, earlier, link in zip(centres, [0.0, *links], links, strict=False):
        following = ((nodes - centre) * last - earlier * before) / link
        scale = np.hypot(1, following)
        costs, before, last = costs + 2 * np.log(scale), last / scale, following / scale
    return nodes, costs
