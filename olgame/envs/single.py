"""One seat of a game, as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from olgame.envs.arena import RENDER_MODES, Arena

METADATA = {"render_modes": RENDER_MODES, "render_fps": 10}


class GameEnv(gymnasium.Env[Any, Any]):
    """Make it with `gymnasium.make`. The manual's page on environments has the spaces and the arguments."""

    metadata = METADATA

    def __init__(self, kind: str, seat: str, render_mode: str | None = None, **arguments: Any) -> None:
        self.arena = Arena(kind, (seat,), 1, render_mode, arguments)
        self.game, self.render_mode = self.arena.game, render_mode
        self.metadata = dict(METADATA)  # SyncVectorEnv writes its autoreset mode here
        [self._sheet] = self.arena.sheets
        self.observation_space, self.action_space = self._sheet.observation_space, self._sheet.action_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.arena.seed(0, seed)
        self.arena.begin(np.zeros(1, np.int64))
        regret = {} if self.arena.hides_regret else {"regret": 0.0}
        return self._sheet.observations[0].copy(), self._sheet.info() | regret

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        arena, sheet = self.arena, self._sheet
        fleet = arena.fleet
        if fleet.over.item() or not arena.has_begun:
            raise arena.not_playing()
        if fault := sheet.write(action):
            raise arena.illegal(0, fault)
        ended = arena.step() > 0
        info = sheet.info()
        if not arena.hides_regret:
            info["regret"] = fleet.regrets.item()
        if ended:
            info |= arena.ending()
        return sheet.observations[0].copy(), fleet.rewards.item(), ended, False, info

    def game_outline(self) -> tuple[str, int, int]:
        """For `RecordVectorRegret`: a game with a lambda for its loss cannot be sent between processes."""
        return self.game.kind, self.game.width, self.game.horizon

    def render(self) -> Any:
        return self.arena.render()
