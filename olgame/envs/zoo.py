"""Both seats of a game, as PettingZoo environments."""

from typing import Any, ClassVar

import numpy as np
from pettingzoo import AECEnv, ParallelEnv

from olgame.envs.arena import Arena
from olgame.envs.single import METADATA
from olgame.errors import IllegalMove
from olgame.games import Game

LEARNER, NATURE = AGENTS = "learner_0", "nature_0"
_ONLY = np.zeros(1, np.int64)


class _TwoSeats:
    metadata: ClassVar[dict[str, Any]]

    def __init__(self, kind: str | None = None, render_mode: str | None = None, **arguments: Any) -> None:
        self.arena = Arena(kind, ("learner", "nature"), 1, render_mode, arguments)
        self.game, self.render_mode = self.arena.game, render_mode
        self.possible_agents, self.agents = list(AGENTS), list[str]()
        self._sheets = dict(zip(AGENTS, self.arena.sheets, strict=True))
        self._board = self.arena.table().board
        self._order = (NATURE, LEARNER, NATURE) if self.game.kind == "experts" else AGENTS

    def observation_space(self, agent: str) -> Any:
        return self._sheets[agent].observation_space

    def action_space(self, agent: str) -> Any:
        return self._sheets[agent].action_space

    def observe(self, agent: str) -> Any:
        return self._sheets[agent].observations[0].copy()

    def render(self) -> Any:
        return self.arena.render()

    def close(self) -> None:
        pass

    def _begin(self, seed: int | None) -> None:
        self.arena.seed(0, seed)
        self.arena.begin(_ONLY)
        self.agents = list(AGENTS)

    def _write(self, agent: str, action: Any) -> None:
        if fault := self._sheets[agent].write(action):
            raise self.arena.illegal(agent == NATURE, fault)

    def _rewards(self) -> dict[str, float]:
        reward = self.arena.fleet.rewards.item()
        if self.arena.hides_regret:  # the learner gets minus its loss, once the round is over
            return {LEARNER: 0.0 if self._board.turn else -self._board.learner.given, NATURE: -reward}
        return {LEARNER: reward, NATURE: -reward}

    def _info(self, agent: str, ended: bool = False) -> dict[str, Any]:
        info = self._sheets[agent].info()
        if agent == NATURE or not self.arena.hides_regret:
            info["regret"] = self.arena.fleet.regrets.item()
        return info | self.arena.ending() if ended else info


class GameAECEnv(_TwoSeats, AECEnv[str, Any, Any]):
    """The game in the lectures' turn order. Both agents are rewarded when a round ends."""

    metadata: ClassVar = METADATA | {"name": "olgame_aec_v0", "is_parallelizable": False}

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._begin(seed)
        self.rewards, self._cumulative_rewards = dict.fromkeys(AGENTS, 0.0), dict.fromkeys(AGENTS, 0.0)
        self.terminations, self.truncations = dict.fromkeys(AGENTS, False), dict.fromkeys(AGENTS, False)
        self.infos = {agent: self._info(agent) for agent in AGENTS}
        self.agent_selection, self._skip_agent_selection = self._order[0], None

    def step(self, action: Any) -> None:
        if not (self.agents and self.arena.has_begun):
            raise self.arena.not_playing()
        agent = self.agent_selection
        if self.terminations[agent]:
            if action is not None:
                raise self.arena.not_playing()
            self._was_dead_step(action)
            return
        self._write(agent, action)
        ended = self.arena.step(agent == NATURE) > 0
        rewards, owed = self._rewards(), self._cumulative_rewards
        self.rewards = rewards
        owed[agent] = 0.0
        owed[LEARNER] += rewards[LEARNER]
        owed[NATURE] += rewards[NATURE]
        self.agent_selection = following = self._order[self._board.turn]
        if ended:
            self.terminations = dict.fromkeys(AGENTS, True)
            self.infos = {name: self._info(name, ended) for name in AGENTS}
        else:
            self.infos[following] = self._info(following)
            if agent == NATURE:  # a round may have ended, which changes the other's regret too
                other = NATURE if following == LEARNER else LEARNER
                self.infos[other] = self.infos[other] | {"regret": self.arena.fleet.regrets.item()}


class GameParallelEnv(_TwoSeats, ParallelEnv[str, Any, Any]):
    """Both move at once, so nature sees only the learner's last move. That is an easier game for the learner.

    A round of the experts game takes two steps, and the learner's action in the first is ignored.
    """

    metadata: ClassVar = METADATA | {"name": "olgame_parallel_v0"}

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        self._begin(seed)
        observations = {agent: self.observe(agent) for agent in AGENTS}
        return observations, {agent: self._info(agent) for agent in AGENTS}

    def step(self, actions: dict[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        if not (self.agents and self.arena.has_begun):
            raise self.arena.not_playing()
        movers = [NATURE] if self._order[self._board.turn] == NATURE else AGENTS
        for agent in movers:  # both are judged before either is played
            if agent not in actions:
                raise IllegalMove(f"{agent} has no action in round {self._board.t + 1}")
            self._write(agent, actions[agent])
            if fault := self._sheets[agent].first_fault()[1]:
                raise self.arena.illegal(agent == NATURE, fault)
        for agent in movers:
            ended = self.arena.step(agent == NATURE) > 0
        self.agents = [] if ended else self.agents
        return (
            {agent: self.observe(agent) for agent in AGENTS},
            self._rewards(),
            dict.fromkeys(AGENTS, ended),
            dict.fromkeys(AGENTS, False),
            {agent: self._info(agent, ended) for agent in AGENTS},
        )


def aec_env(game: Game, **arguments: Any) -> GameAECEnv:
    """The game as a PettingZoo AEC environment, with the agents `learner_0` and `nature_0`."""
    return GameAECEnv(game=game, **arguments)


def parallel_env(game: Game, **arguments: Any) -> GameParallelEnv:
    """The game with simultaneous moves, in which nature does not see this round's weights."""
    return GameParallelEnv(game=game, **arguments)
