"""Wrappers that record each episode's regret. They never read rewards, which other wrappers may change."""

from collections import deque
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils import BaseParallelWrapper, BaseWrapper

from olgame.envs.arena import Arena
from olgame.errors import BadInput
from olgame.games import Game
from olgame.games.base import whole_number
from olgame.games.board import CURVE_POINTS
from olgame.games.summary import distribution

KEY = "match"
MAX_BUFFER = 10**9
Outline = tuple[str, int, int]  # a game's kind, width and horizon


class _Queues:
    """The figures of the latest episodes, oldest first. A queue stays empty if its figure does not apply."""

    def _open_queues(self, outline: Outline, mixture: Any, curve: bool, buffer_length: int) -> None:
        kind, width, horizon = outline
        if mixture is not None and kind == "linear":
            raise BadInput("the linear game has no actions to mix; leave out the mixture")
        if not isinstance(curve, bool | np.bool_):
            raise BadInput(f"curve must be True or False, not {curve!r}")
        self.mixture = None if mixture is None else distribution("the mixture", mixture, width)
        count = min(CURVE_POINTS, horizon)
        self.curve_rounds = np.arange(1, count + 1) * horizon // count
        self.episode_count, self._keeps_curve = 0, curve
        length = whole_number("buffer_length", buffer_length, 0, MAX_BUFFER)
        self.regret_queue: deque[float] = deque(maxlen=length)
        self.mixture_regret_queue: deque[float] = deque(maxlen=length)
        self.loss_queue: deque[float] = deque(maxlen=length)
        self.mistakes_queue: deque[int] = deque(maxlen=length)
        self.curve_queue: deque[Any] = deque(maxlen=length)

    def _queue(self, figure: str) -> deque[Any]:
        return getattr(self, f"{figure}_queue")


class _OneMatch(_Queues):
    """Reads the board itself, so steps cost nothing and an episode that is cut short has all its figures."""

    def _watch(self, env: Any, mixture: Any, curve: bool, buffer_length: int) -> None:
        if isinstance(env, VectorEnv):
            raise BadInput("RecordRegret takes one environment; use RecordVectorRegret for a vector of them")
        arena = getattr(getattr(env, "unwrapped", None), "arena", None)
        if not isinstance(arena, Arena):
            raise BadInput(f"RecordRegret needs an olgame environment, not {env}")
        self._arena, game = arena, arena.game
        self._open_queues((game.kind, game.width, game.horizon), mixture, curve, buffer_length)
        for table in arena.tables:
            if curve and table.board.marks[0] < 0:  # a rendered board keeps one already
                table.board.keep_curve()

    def _record(self, *infos: dict[str, Any]) -> None:
        board = self._arena.table().board
        summary = board.summary()
        numbers: dict[str, Any] = {"regret": summary.regret, "loss": summary.loss}
        if self.mixture is not None:
            numbers["mixture_regret"] = summary.loss - float(self.mixture @ summary.totals)
        if summary.mistakes is not None:
            numbers["mistakes"] = summary.mistakes
        figures = dict(numbers)
        if self._keeps_curve:
            figures["curve"] = np.where(np.arange(len(board.curve)) < board.marked, board.curve, np.nan)
        for name, value in figures.items():
            self._queue(name).append(value)
        self.episode_count += 1
        for info in infos:  # loggers look for their keywords at the top
            info.update(numbers)
            info[KEY] = figures | ({"curve": figures["curve"].copy()} if self._keeps_curve else {})


class RecordRegret(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs, _OneMatch):
    """Record each episode's figures, in `info["match"]` on its last step and in `regret_queue` and the like.

    `mixture` adds the regret to that distribution over the actions, and `curve` the regret after each of
    `curve_rounds`. Given a PettingZoo environment, it returns a PettingZoo wrapper that does the same.

    >>> env = RecordRegret(gymnasium.make("olgame/Hedge-v0", horizon=1, adversary="Greedy"), [0.5, 0.5])
    >>> _ = env.reset(seed=0)
    >>> env.step([1.0, 0.0])[-1]["match"]
    {'regret': 1.0, 'loss': 1.0, 'mixture_regret': 0.5}
    """

    def __new__(cls, env: Any = None, *arguments: Any, **keywords: Any) -> Any:
        if isinstance(env, AECEnv):
            return RecordAECRegret(env, *arguments, **keywords)
        if isinstance(env, ParallelEnv):
            return RecordParallelRegret(env, *arguments, **keywords)
        return super().__new__(cls)

    def __init__(self, env: Any, mixture: Any = None, curve: bool = False, buffer_length: int = 100) -> None:
        self._watch(env, mixture, curve, buffer_length)
        listed = None if mixture is None else np.asarray(mixture, float).tolist()  # a spec may become JSON
        RecordConstructorArgs.__init__(self, mixture=listed, curve=bool(curve), buffer_length=buffer_length)
        gymnasium.Wrapper.__init__(self, env)

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        if result[2] or result[3]:
            self._record(result[4])
        return result


class RecordAECRegret(BaseWrapper[str, Any, Any], _OneMatch):
    """What `RecordRegret` returns for an AEC environment. Both agents' last infos hold the figures."""

    def __init__(self, env: Any, mixture: Any = None, curve: bool = False, buffer_length: int = 100) -> None:
        super().__init__(env)
        self._watch(env, mixture, curve, buffer_length)
        self._recorded = False

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self.env.reset(seed=seed, options=options)
        self._recorded = False

    def step(self, action: Any) -> None:
        env = self.env
        env.step(action)
        if not self._recorded:
            agent = env.agent_selection
            if env.terminations[agent] or env.truncations[agent]:
                self._recorded = True
                self._record(*env.infos.values())

    # These two would otherwise fetch each attribute through the slow `__getattr__`.
    def last(self, observe: bool = True) -> Any:
        return self.env.last(observe)

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        return self.env.agent_iter(max_iter)


class RecordParallelRegret(BaseParallelWrapper[str, Any, Any], _OneMatch):
    """What `RecordRegret` returns for a Parallel environment. Both agents' last infos hold the figures."""

    def __init__(self, env: Any, mixture: Any = None, curve: bool = False, buffer_length: int = 100) -> None:
        super().__init__(env)
        self._watch(env, mixture, curve, buffer_length)

    def step(self, actions: dict[str, Any]) -> Any:
        result = self.env.step(actions)
        if not self.env.agents:
            self._record(*result[4].values())
        return result


class RecordVectorRegret(VectorWrapper, _Queues):
    """`RecordRegret` for a native, Sync or Async vector environment, in any autoreset mode.

    `info["match"]` holds an array for each figure, and `info["_match"]` marks the episodes that ended.
    The boards may be in other processes, so the figures come from `info`.
    """

    def __init__(self, envs: Any, mixture: Any = None, curve: bool = False, buffer_length: int = 100) -> None:
        outline = _shared_outline(envs)
        super().__init__(envs)
        self._open_queues(outline, mixture, curve, buffer_length)
        self._is_linear = outline[0] == "linear"
        # A step that only resets an environment is no part of its next episode.
        self._first_step = -1 if envs.unwrapped.autoreset_mode == AutoresetMode.NEXT_STEP else 0
        self._steps, self._marked = np.zeros((2, self.num_envs), np.int64)
        self._due = np.append(self.curve_rounds, -1)  # the steps after which the curve takes a point
        self._curves = np.full((self.num_envs, len(self.curve_rounds) if curve else 0), np.nan)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        which = (options or {}).get("reset_mask", slice(None))  # first, because Gymnasium pops it
        observations, info = self.env.reset(seed=seed, options=options)
        if self._keeps_curve and "paid" in info:
            raise BadInput(
                "a bandit learner's info has no regret until the end, so RecordVectorRegret cannot draw the "
                "curve; put RecordRegret on each environment instead"
            )
        steps_a_round = 2 if "prediction" in info else 1  # nature advises, and then is shown the prediction
        self._due[:-1] = steps_a_round * self.curve_rounds
        self._restart(which, 0)
        return observations, info

    def step(self, actions: Any) -> Any:
        result = self.env.step(actions)
        _, _, terminated, truncated, info = result
        if self._keeps_curve:
            self._extend_curves(info)
        if np.count_nonzero(terminated) or np.count_nonzero(truncated):
            self._record(info, terminated | truncated, terminated)
        return result

    def _restart(self, which: Any, step: int) -> None:
        self._steps[which], self._marked[which], self._curves[which] = step, 0, np.nan

    def _extend_curves(self, info: dict[str, Any]) -> None:
        self._steps += 1
        [rows] = (self._steps == self._due[self._marked]).nonzero()
        if len(rows):
            regrets = self._given(info, "regret")
            if "final_info" in info:
                regrets = np.where(info["_final_info"], self._given(info["final_info"], "regret"), regrets)
            self._curves[rows, self._marked[rows]] = regrets[rows]
            self._marked[rows] += 1

    def _given(self, info: Mapping[str, Any], key: str) -> Any:
        """Each environment's value, or NaN where it gave none."""
        if key not in info:
            return np.full(self.num_envs, np.nan)
        return np.where(info[f"_{key}"], info[key], np.nan)

    def _record(self, info: dict[str, Any], ended: Any, terminated: Any) -> None:
        last = info.get("final_info", info)
        figures = {name: self._given(last, name) for name in ("regret", "loss")}
        if self.mixture is not None:
            mixed = last["totals"] @ self.mixture if "totals" in last else np.nan
            figures["mixture_regret"] = np.where(terminated, figures["loss"] - mixed, np.nan)
        if self._is_linear:
            mistakes = np.where(ended, self._given(last, "mistakes"), 0)
            figures["mistakes"] = mistakes if np.isnan(mistakes).any() else mistakes.astype(np.int64)
        if self._keeps_curve:
            if (self._steps[terminated] != self._due[-2]).any():
                raise BadInput(
                    "RecordVectorRegret must see every step to draw the curve; reset after wrapping, and "
                    "if a wrapper skips steps, put RecordRegret on each environment instead"
                )
            figures["curve"] = self._curves.copy()
            self._restart(ended, self._first_step)
        rows = np.flatnonzero(ended)
        self.episode_count += len(rows)
        kept = rows[max(0, len(rows) - (self.regret_queue.maxlen or 0)) :]
        for name, values in figures.items():
            values[~ended] = 0
            self._queue(name).extend(map(np.copy, values[kept]) if name == "curve" else values[kept].tolist())
        info[KEY], info[f"_{KEY}"] = figures | {f"_{name}": ended.copy() for name in figures}, ended


def _shared_outline(envs: Any) -> Outline:
    if not isinstance(envs, VectorEnv):
        raise BadInput(f"RecordVectorRegret needs a Gymnasium vector environment, not {envs}")
    inner: Any = envs.unwrapped
    if isinstance(game := getattr(inner, "game", None), Game):
        return game.kind, game.width, game.horizon
    # Asking for a missing attribute would end an Async environment's workers.
    if not (hasattr(inner, "call") and all(inner.call("has_wrapper_attr", "game_outline"))):
        raise BadInput(f"RecordVectorRegret needs olgame environments, not {envs}")
    outlines = set(inner.call("game_outline"))
    if len(outlines) > 1:
        raise BadInput("these environments differ in game, size or horizon; put RecordRegret on each instead")
    return outlines.pop()
