"""Uniform moves, in any game."""

from olgame import Adversary, Learner, compiled
from olgame.core.roles import Universal
from olgame.core.seat import Step
from olgame.core.spaces import draw


@compiled
class Random(Universal, Learner, Adversary):
    """Draws each move uniformly from its space, in any game and on either side.

    A space without an end is drawn from near 0, as its `sample` does.

    Examples
    --------
    >>> import olgame as og
    >>> match = og.play(og.HedgeGame(n=2, horizon=10_000), Random(), Random())
    >>> (match.totals / 10_000).round(1).tolist()
    [0.5, 0.5]
    """

    oblivious = True

    def serve(self, step: Step) -> None:
        for place in range(len(step.moves)):
            slot = step.move(place)
            if not slot.is_optional:
                draw(slot.values, slot.form, slot.low, slot.high, self.rng)
