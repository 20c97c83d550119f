"""Felt or imagined motion, as a push on each sheet."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from neuromodel._util.progress import Progress
from neuromodel.circuit.calibration import VelocityInput, speed_curves
from neuromodel.circuit.part import Part
from neuromodel.circuit.states import TICK, BrainState
from neuromodel.experiment.agent import REPLAYING, Mode, Senses

BEHIND = 0.2
"""Metres of motion that a sheet may have yet to follow, before that is a fault."""


class SelfMotion(Part):
    def prepare(self, progress: Progress) -> None:
        curves = speed_curves(self.circuit, self.circuit.sheets, progress)
        self.walking = VelocityInput([curve.behaving for curve in curves], TICK)
        self._imagining = VelocityInput([curve.replaying for curve in curves], TICK)

    def sense(self, senses: Senses, state: BrainState) -> None:
        sheets = self.circuit.sheets
        # A step forward shortens the vector to an object.
        moves = np.repeat(
            [senses.grid_motion, -senses.vector_motion], [sheets.modules, len(self.circuit.objects)], axis=0
        )
        if state.mode is Mode.REPLAY_ONSET:
            self._imagining.owed[:] = 0
        sheets.push((self._imagining if state.mode in REPLAYING else self.walking).push(moves))

    def faults(self, senses: Senses, state: BrainState) -> Iterator[str]:
        if np.hypot(*self.walking.owed.T).max() > BEHIND:
            yield f"The bumps were over {BEHIND} m behind a path that is too fast for them"

    def state(self) -> dict[str, Any]:
        return {"owed": np.array([self.walking.owed, self._imagining.owed])}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.walking.owed, self._imagining.owed = np.array(state["owed"])
