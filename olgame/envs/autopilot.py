"""A player that chooses the actions for one seat of an environment."""

from typing import Any

import numpy as np

from olgame.envs.arena import Arena
from olgame.envs.zoo import LEARNER, NATURE, GameAECEnv
from olgame.errors import BadInput
from olgame.names import as_player
from olgame.players import Adversary, Learner, live
from olgame.players.occupant import cast_for


def _agent_for(player: Any, arena: Arena, agent: str | None) -> str:
    if agent in (LEARNER, NATURE):
        return agent
    if agent is not None:
        raise BadInput(f"agent must be {LEARNER!r} or {NATURE!r}, not {agent!r}")
    if not (isinstance(player, Learner) and isinstance(player, Adversary)):
        return LEARNER if isinstance(player, Learner) else NATURE
    if len(arena.seats) == 2:
        raise BadInput(f"{player.label} can take either seat; pass agent={LEARNER!r} or agent={NATURE!r}")
    return LEARNER if "learner" in arena.seats else NATURE


class Autopilot:
    """Plays a built-in or custom player in a Gymnasium or PettingZoo loop: `env.step(pilot.act())`.

    It is told what the seat is shown, in float64, and starts afresh with each episode, with the draws that
    `play` would give it. Its actions are the game's own moves, so wrappers must leave actions alone.
    In PettingZoo, `agent` names the seat of a player that can take either, such as a `Policy`.

    >>> import gymnasium as gym
    >>> env = gym.make("olgame/Hedge-v0", horizon=1000, adversary="Oscillating")
    >>> pilot, _ = Autopilot("RWM", env), env.reset(seed=0)
    >>> round(sum(env.step(pilot.act())[1] for _ in range(1000)), 6)
    -2.326994
    """

    def __init__(self, player: Any, env: Any, agent: str | None = None) -> None:
        self.player, arena = as_player(player), getattr(env.unwrapped, "arena", None)
        if not isinstance(arena, Arena) or arena.count != 1:
            raise BadInput(f"an Autopilot needs a single olgame environment, not {env}")
        self._agent = _agent_for(self.player, arena, agent)
        self._learns = self._agent == LEARNER
        self._aec = env.unwrapped if isinstance(env.unwrapped, GameAECEnv) else None
        seat = "learner" if self._learns else "nature"
        cast_for(arena.game, self.player, Learner if self._learns else Adversary)
        if seat not in arena.seats:
            raise BadInput(f"{self.player.label} cannot take the {arena.seats[0]} seat")
        self._arena, self._sheet = arena, arena.sheets[arena.seats.index(seat)]
        if self._sheet.options.discrete and not self._learns:
            raise BadInput(f"{self.player.label} plays losses, so make the environment without discrete=True")
        self._episode = self._round = -1
        self._advice: Any = None
        self._last: Any = None  # its move in this round

    def act(self) -> Any:
        """The action for this step, or None once the episode is over, which is what PettingZoo wants then."""
        arena = self._arena
        if not arena.has_begun:
            raise arena.not_playing()
        if arena.fleet.over.item():
            return None
        # Out of turn it would answer the last round's move, and be held to that answer.
        if self._aec is not None and (mover := self._aec.agent_selection) != self._agent:
            raise BadInput(f"{self.player.label} plays {self._agent}, but it is {mover}'s turn")
        if self._episode != arena.episodes:
            self._begin()
        board, shown = arena.table().board, self._sheet.info()
        if board.t > self._round + 1:
            raise BadInput(f"{self.player.label} missed round {self._round + 2}; call act() in every round")
        fresh, self._round = board.t > self._round, board.t
        if self._learns:
            return self._as_learner(shown, board.turn, fresh and board.t > 0)
        return self._as_nature(shown, board.turn, fresh)

    def _begin(self) -> None:
        arena = self._arena
        seed, repeat = int(arena.fleet.seeds[0]), int(arena.fleet.repeats[0])
        self._live: Any = live.start(self.player, arena.game, seed, repeat, self._learns)
        self._episode, self._round, self._last = arena.episodes, -1, None
        if self._learns:
            return
        # A real adversary may do what an RL nature may not: name its own separator, or leave an expert out.
        stage: Any = arena.stage()
        if arena.game.kind == "linear":
            stage.far.waived = True
            stage.board.declare(self._live.separator())
        elif arena.game.kind == "experts":
            stage.far.may_lack, stage.board.nature.abstains = arena.game.width, True

    def _as_learner(self, shown: dict[str, Any], turn: int, has_news: bool) -> Any:
        if self._arena.game.kind != "experts":
            if has_news:
                self._live.update(*shown.values())
            return self._live.act()
        if has_news:
            self._live.update(self._advice, shown["outcome"])
            self._last = None
        if turn == 1 and self._last is None:
            self._advice = shown["advice"]
            self._last = self._live.predict(self._advice)
        return np.array([self._last or 0.0])

    def _as_nature(self, shown: dict[str, Any], turn: int, fresh: bool) -> Any:
        if self._arena.game.kind != "experts":
            if fresh:  # asked twice in a round, it must not move twice
                move = self._live.respond(shown["weights"])
                self._last = np.append(*move) if isinstance(move, tuple) else move
            return self._last.copy()
        if fresh:
            self._advice, self._last = self._live.advise(), None
        if turn > 0 and self._last is None:
            self._last = self._live.respond(self._advice, shown["prediction"])
        return np.append(self._advice, self._last or 0.0)
