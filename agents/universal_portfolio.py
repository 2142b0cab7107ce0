"""Cover's universal portfolio."""

import math
from typing import Any

import numpy as np

from olgame import Matrix, PortfolioLearner, Summary, Vector, compiled, state
from olgame.games.portfolio.minimax import regret_on_one_winner
from olgame.games.portfolio.quadrature import dirichlet_rule, nodes_needed
from olgame.games.portfolio.returns import combine, relative, scale_by
from olgame.numerics import argmax, assign, fill, least, normalise, softmin, times

# Wealths are multiplied for so many days, and then taken afresh from logarithms. With no weight below the
# floor, none that matters can underflow meanwhile.
_DAYS, _FLOOR = 8, 1e-30


@compiled
class UniversalPortfolio(PortfolioLearner):
    """Play the mean of all constant portfolios, each weighted by its wealth and by a Dirichlet prior.

    While one asset pays a day, asset i gets (its wins + prior) / (t + n prior). That is Laplace's rule for a
    prior of 1, and the Krichevsky-Trofimov (KT) estimator for 1/2. After that the mean is an integral.
    Gauss's rule gives it exactly for two assets, and for more in a short game. Otherwise it is sampled.

    Guarantee, for a prior a >= 1/2 and unless it is sampled: regret <= the sum over t < T of
    ln((t + n a) / (t + a)). For a = 1 that is ln C(T + n - 1, n - 1). One steady winner attains it.

    Parameters
    ----------
    prior
        The Dirichlet parameter, from 1e-6 to 1e6.
    samples
        The portfolios that it draws, unless Gauss's rule needs no more: at most (T / 2 + 2)^(n - 1).

    Examples
    --------
    >>> import olgame as og
    >>> live = UniversalPortfolio(prior=0.5).start(og.PortfolioGame(n=3, horizon=10))
    >>> live.update([1, 0, 0])
    >>> live.act().round(4).tolist()
    [0.6, 0.2, 0.2]

    References
    ----------
    Cover, "Universal Portfolios".
    """

    prior: float = 1.0
    samples: int = 3000
    wins: Vector = state()
    is_counting: bool = state(True)
    portfolios: Matrix = state()  # a column for each
    losses: Vector = state()  # of each, up to the last few days
    recent: Vector = state()  # its growth in those
    wealths: Vector = state()

    def validate(self) -> None:
        self.require(1e-6 <= self.prior <= 1e6, "prior must lie between 1e-6 and 1e6")
        self.require(1 <= self.samples <= 10**7, "samples must lie between 1 and 10,000,000")

    def for_game(self, game: Any) -> PortfolioLearner:
        count = nodes_needed(game.n, game.horizon, self.prior)
        is_small = game.n <= 2 or count ** min(game.n - 1, 30) <= self.samples
        if type(self) is not UniversalPortfolio or not is_small:  # a subclass's own methods must be played
            return self
        nodes, costs = dirichlet_rule(game.n, count, self.prior)
        return _Exact(self.prior, self.samples, np.maximum(nodes, _FLOOR), costs, game.horizon)

    def reset(self) -> None:
        self.wins = np.zeros(self.game.n)

    def act(self) -> Vector:
        return normalise(self.wins + self.prior if self.is_counting else times(self.portfolios, self.wealths))

    def update(self, returns: Vector) -> None:
        if self.is_counting:
            if np.count_nonzero(returns) == 1:
                self.wins[argmax(returns)] += 1
                return
            self.is_counting = False
            self.choose_portfolios()
            self.recent, self.wealths = np.ones(len(self.losses)), softmin(self.losses, 1.0)
        growth = combine(np.empty(len(self.losses)), self.portfolios, relative(returns))
        scale_by(self.wealths, growth)
        scale_by(self.recent, growth)
        if self.t % _DAYS == 0:
            lowest = least(self.losses)  # small losses round less
            for k in range(len(self.losses)):
                self.losses[k] -= lowest + math.log(self.recent[k])
            self.recent, self.wealths = fill(self.recent, 1.0), softmin(self.losses, 1.0)

    def choose_portfolios(self) -> None:
        """Draw them from the prior, as the wins so far have weighted it."""
        self.portfolios, self.losses = np.empty((self.game.n, self.samples)), np.zeros(self.samples)
        draws = np.empty(self.game.n)
        for k in range(self.samples):
            for i in range(len(draws)):
                draws[i] = self.rng.standard_gamma(self.wins[i] + self.prior)
            normalise(draws)
            for i in range(len(draws)):
                self.portfolios[i, k] = max(draws[i], _FLOOR)

    def theorem(self) -> float | None:
        return regret_on_one_winner(self.game.n, self.game.horizon, self.prior) if self.prior >= 0.5 else None

    def bound(self, summary: Summary) -> float | None:
        return None if summary.mixed_days else self.theorem()

    def why_no_bound(self, summary: Summary) -> str | None:
        return "it is sampled once several assets pay on one day" if self.prior >= 0.5 else None


@compiled
class _Exact(UniversalPortfolio):
    """Its portfolios are the nodes of Gauss's rule, each with a first loss that stands for its mass."""

    nodes: Matrix | None = None
    costs: Vector | None = None
    longest: int = 0

    def for_game(self, game: Any) -> PortfolioLearner:
        return self

    def choose_portfolios(self) -> None:
        if self.game.horizon > self.longest:
            raise ValueError("UniversalPortfolio cannot restart with a longer horizon than the game's")
        nodes: Any = self.nodes
        costs: Any = self.costs
        self.portfolios, self.losses = nodes.copy(), assign(np.empty(len(costs)), costs)
        for i in range(self.game.n):
            for k in range(len(costs) if self.wins[i] else 0):
                self.losses[k] -= self.wins[i] * math.log(nodes[i, k])

    def guarantee(self) -> float | None:
        return self.theorem()

    def bound(self, summary: Summary) -> float | None:
        return self.theorem()
