"""The adversary that studies its opponent."""

from typing import Any

from olgame import (
    Adversary,
    ExpertsAdversary,
    ExpertsGame,
    HedgeAdversary,
    HedgeGame,
    LinearAdversary,
    LinearGame,
    Player,
    attacks,
)


class WorstCase(Adversary):
    """Replays the learner before the match, and then plays the plan that hurt it most.

    It needs nothing but replays, so it works on any learner. They take a few hundred matches' time, and use
    seeds that no match has. What it finds is a lower bound on the true worst case.

    - Hedge game: it keeps the learner swinging, then lets one action win to the end, and searches for the
      round of the switch. Against tuned exponential weights on two actions, no 0/1 losses do better.
    - Experts game: the same, spoken as good and bad advice. It also searches how far apart the two lie, and
      whether to answer each prediction with the opposite outcome. It is never weaker than `Oscillating`
      against a learner that does not draw.
    - Linear game: points in the unit ball, with more than `margin` to a separator that it declares.
      Perceptron makes all the mistakes that it can: ceil(1 / margin^2) - 1 in three dimensions or more,
      ceil(1 / (2 margin^2)) in two, and 1 in one.

    Where it cannot see the learner, as in an environment, it goes by the moves alone. It takes the learner
    for exponential weights, infers the rate from each round's weights or prediction, and switches when that
    rate says so. In the linear game it draws a separator, and plays the points that would be worst for
    Perceptron at the w that it is shown.

    Parameters
    ----------
    margin
        For the linear game, in (0, 0.999999].

    Examples
    --------
    >>> import olgame as og
    >>> from olgame.agents import RWM, Perceptron
    >>> round(og.play(og.HedgeGame(n=2, horizon=1000), RWM(), WorstCase()).regret, 3)
    38.926
    >>> og.play(og.LinearGame(dim=3, horizon=1000), Perceptron(), WorstCase(margin=0.1)).mistakes
    99
    """

    games = (HedgeGame, ExpertsGame, LinearGame)

    margin: float = 0.1

    def validate(self) -> None:
        most = attacks.geometry.MAX_MARGIN
        self.require(0 < self.margin <= most, f"margin must be above 0, and at most {most}")

    def for_game(self, game: Any) -> Player:
        return {"hedge": _InHedge, "experts": _InExperts, "linear": _InLinear}[game.kind](self.margin)


class _Scout(Adversary):
    """Holds the seat until `prepare` has found who plays."""

    margin: float

    def prepare(self, learner: Any) -> Adversary:
        if learner is None:
            return attacks.blind(self.game, self.margin)
        return attacks.search(self.game, learner, self.margin).adversary

    def advise(self, *shown: Any) -> Any:
        raise AssertionError("the adversary that prepare returned makes the moves")

    respond = advise


class _InHedge(_Scout, HedgeAdversary):
    pass


class _InExperts(_Scout, ExpertsAdversary):
    pass


class _InLinear(_Scout, LinearAdversary):
    pass
