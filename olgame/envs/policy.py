"""An RL policy as a player."""

from collections.abc import Callable
from typing import Any, ClassVar

from olgame.core import Adversary, Learner
from olgame.core.limits import checked_margin, flag
from olgame.core.roles import Universal
from olgame.envs.policy_seat import PolicyOccupant
from olgame.envs.seat_options import ACTIONS, OBSERVATIONS, checked_word, outline_of


class Policy(Universal, Learner, Adversary):
    """Any function from an observation to an action, as a learner or an adversary, in any game.

    It sees what it would see in the game's Gymnasium environment, and its actions mean the same.

    Parameters
    ----------
    function
        Called with one observation. Matches share it, so it must keep no state between calls. It may return
        `(action, None)`, as Stable-Baselines3's `predict` does.
    deterministic
        Promises that one observation always gets one action, which lets an attack solve it exactly.
    margin
        As nature in a game with labelled points: the margin that it is held to, or None.
    recurrent
        Whether it is `function(observation, state) -> (action, state)`. The state is None at first, and
        belongs to one match.
    batched
        Whether it takes a stack of observations, and returns a stack of actions. Attacks, tournaments and
        vector environments then call it once for many matches. A state belongs to one stack of matches.
    observe, action
        As in the environment where it was trained. A whole number is always a discrete action.
    simultaneous
        Whether it was trained in `parallel_env`. It is then called when that would call it, so as nature
        it does not see the move that it answers.
    options
        The values of any other options of the game's own `Encoding`.
    trained_for
        What its seat saw and played in training, as `from_env` fills it in. Another kind of seat is refused.

    Examples
    --------
    >>> import olgame as og
    >>> leader = Policy(lambda observation: observation[:-1] == 0, name="leader")
    >>> og.play(og.HedgeGame(n=2, horizon=100), leader, og.adversaries.Oscillating())
    <leader against Oscillating: regret 25, no bound>
    """

    function: Callable[..., Any]
    deterministic: bool = False
    margin: float | None = 0.1
    recurrent: bool = False
    batched: bool = False
    observe: str = OBSERVATIONS[0]
    action: str = ACTIONS[0]
    simultaneous: bool = False
    options: Any = None
    trained_for: str | None = None

    _Occupant: ClassVar[Any] = PolicyOccupant

    def validate(self) -> None:
        self.require(callable(self.function), "function must be callable, as in Policy(model.predict)")
        self.require(isinstance(self.options, dict | None), "options must be a dictionary")
        checked_margin(self.margin)
        checked_word("observe", self.observe, OBSERVATIONS)
        checked_word("action", self.action, ACTIONS)
        for name in "recurrent", "batched", "simultaneous":
            flag(name, getattr(self, name))

    def for_seat(self, game: Any, side: str) -> "Policy":
        here = outline_of(game, side)
        self.require(
            self.trained_for in (None, here),
            f"it was trained for a seat that {self.trained_for}, and in {game!r} this one {here}",
        )
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        memo[id(self.function)] = self.function  # a copy for each match would copy the whole model
        return super().__deepcopy__(memo)
