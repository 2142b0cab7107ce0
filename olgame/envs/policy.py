"""An RL policy as a player."""

import functools
from collections.abc import Callable
from typing import Any, ClassVar

from olgame.core import Adversary, Learner
from olgame.core.limits import checked_margin, flag
from olgame.core.randomness import Reach
from olgame.core.roles import Universal
from olgame.envs.policy_seat import PolicyOccupant, refuse_forgetting
from olgame.envs.sb3_model import function_of, trained_setup
from olgame.envs.seat_options import ACTIONS, OBSERVATIONS, checked_word, outline_of
from olgame.envs.transforms import FrameStack, wrapped
from olgame.envs.unwrapping import Setup, setup_of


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

    @classmethod
    def from_env(
        cls,
        function: Callable[..., Any],
        env: Any,
        agent: str | None = None,
        *,
        deterministic: bool = False,
        recurrent: bool = False,
        batched: bool = False,
        name: str | None = None,
    ) -> "Policy":
        """A policy that plays exactly as the function does in this environment, with its wrappers.

        Parameters
        ----------
        function
            It is given what the outermost wrapper shows, and returns what that takes.
        env
            One of olgame's environments: single, vector or PettingZoo's. Frame stacks, normalisation and
            wrappers that only map each observation or action are copied as they are now. Wrappers that
            touch neither are passed over, and any other is refused.
        agent
            In a PettingZoo environment, "learner_0" or "nature_0".
        deterministic, recurrent, batched, name
            As in `Policy`. They describe the function.

        Returns
        -------
        Policy
            It holds no environment. Under a frame stack it is recurrent.

        Examples
        --------
        >>> import gymnasium as gym
        >>> import olgame as og
        >>> game = og.HedgeGame(n=2, horizon=100)
        >>> env = gym.wrappers.FrameStackObservation(og.make(game, observe="moves"), 2)
        >>> wary = Policy.from_env(lambda frames: 1 - frames[0, :2], env, name="wary")
        >>> og.play(game, wary, og.adversaries.Oscillating())
        <wary against Oscillating: regret -49, no bound>
        """
        bare = cls(function, deterministic, recurrent=recurrent, batched=batched, name=name)
        return bare._under(setup_of(env, agent))

    @classmethod
    def from_sb3(
        cls, model: Any, env: Any = None, deterministic: bool = True, name: str | None = None
    ) -> "Policy":
        """A Stable-Baselines3 model as it is now, playing exactly as in its environment.

        Parameters
        ----------
        model
            Such as a PPO, A2C, DQN, SAC, TD3 or sb3-contrib's RecurrentPPO.
        env
            As in `from_env`, with `VecNormalize` and `VecFrameStack` too. By default the model's own.
            A loaded model needs it if it was trained in other processes, or under wrappers that change
            observations or actions.
        deterministic
            Whether it plays its likeliest action. Otherwise it draws one, with the match's seed.
        name
            By default the algorithm's.

        Returns
        -------
        Policy
            It is batched, and has its own copy of the network and the statistics.
        """
        function, recurrent = function_of(model, flag("deterministic", deterministic))
        name = type(model).__name__ if name is None else name
        bare = cls(function, deterministic, recurrent=recurrent, batched=True, name=name)
        return bare._under(trained_setup(model, env))

    def _under(self, setup: Setup) -> "Policy":
        """This policy's function, in the seat and beneath the wrappers that it was trained with."""
        has_frames = any(isinstance(transform, FrameStack) for transform in setup.observing)
        if has_frames:  # a match will take the result for recurrent, and not look
            refuse_forgetting(self, Reach(self))
        given = self.parameters() | setup.training
        given["recurrent"] = self.recurrent or has_frames
        options = dict(given["options"])
        given |= {key: options.pop(key) for key in ("observe", "action", "margin") if key in options}
        if setup.names:
            given["function"] = functools.partial(wrapped, self, setup.observing, setup.acting)
        given["options"] = options or None
        return type(self)(**given, name=self.name)

    def validate(self) -> None:
        self.require(callable(self.function), "function must be callable, as in Policy(model.predict)")
        self.require(isinstance(self.options, dict | None), "options must be a dictionary")
        checked_margin(self.margin)
        checked_word("observe", self.observe, OBSERVATIONS)
        checked_word("action", self.action, ACTIONS)
        for name in "recurrent", "batched", "simultaneous":
            flag(name, getattr(self, name))

    def for_seat(self, game: Any, side: str) -> "Policy":
        here = outline_of(game, side, self.observe, self.action)
        self.require(
            self.trained_for in (None, here),
            f"it was trained for a seat that {self.trained_for}, and in {game!r} this one {here}",
        )
        return self

    def _arguments(self) -> list[str]:
        """A holder's label shows these, and a network's would fill it."""
        if self.name:
            return [f"name={self.name!r}"]
        return [text for text in super()._arguments() if not text.startswith("trained_for=")]

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        memo[id(self.function)] = self.function  # a copy for each match would copy the whole model
        return super().__deepcopy__(memo)
