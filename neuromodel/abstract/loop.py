"""The between-room code of Methods 8: the number of rooms ahead to the goal, tracked and stored."""

import numpy as np

from neuromodel.experiment.agent import Senses
from neuromodel.world.layout import BACK, FORWARD


class LoopCode:
    def __init__(self, rooms: int) -> None:
        self.room, self.ahead = 0.0, np.nan
        self.stored = np.full(rooms, np.nan)

    @property
    def here(self) -> int:
        return round(self.room) % len(self.stored)

    def step(self, senses: Senses, cleared: bool, retrieving: bool, encoding: bool) -> None:
        self.room = self.room + senses.room_motion if senses.room is None else senses.room
        self.ahead = 0.0 if 0 in senses.objects else self.ahead - senses.room_motion
        if retrieving and np.isnan(self.ahead):
            self.ahead = self.stored[self.here]
        if cleared:
            self.ahead = np.nan
        elif encoding and not senses.room_motion and np.isfinite(self.ahead):
            self.stored[self.here] = round(self.ahead) % len(self.stored)

    def target(self, guess: int) -> int:
        """The object to head for: the goal, the door of the shorter way, or else the ``guess``."""
        if np.isnan(self.ahead):
            return guess
        ahead = round(self.ahead) % len(self.stored)
        return 0 if not ahead else FORWARD if ahead <= len(self.stored) / 2 else BACK
