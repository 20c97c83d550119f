"""Felt motion as a push on each integrator, and scripted motion as one on each sweeper. It also sets the
strength of the heading cells' synapses on each sweeper, so that all the codes travel equally far."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.progress import Progress
from neuromodel.circuit.calibration import VelocityInput, responses
from neuromodel.circuit.part import Part
from neuromodel.circuit.states import TICK, BrainState
from neuromodel.experiment.agent import REPLAYING, Mode, Senses
from neuromodel.settings.phases import Phase, Replay

BEHIND = 0.2
"""Metres of motion that a sheet may have yet to follow, before that is a fault."""
MARGIN = 0.98
"""The share of a sheet's top speed up to which its answer to a push is sure."""


class SelfMotion(Part):
    def prepare(self, progress: Progress) -> None:
        self._responses = responses(self.circuit, progress)
        self.walking = VelocityInput([each.walking for each in self._responses], TICK)
        self._imagining = VelocityInput([each.replaying for each in self._responses], TICK)
        self._top = min(each.replaying.answers[-1] for each in self._responses)
        # A step forward shortens the vector to an object.
        self._signs = np.where(np.arange(len(self._responses)) < self.circuit.sweepers.modules, 1, -1)
        for phase in self.circuit.experiment.phases:
            self.check(phase)

    def check(self, phase: Phase) -> None:
        if isinstance(phase, Replay) and not phase.by_circuit("spiking") and MARGIN * phase.speed > self._top:
            raise NeuromodelError(
                f"'replay.speed' is {phase.speed} m/s, but the finest grid module follows at most "
                f"{self._top:.1f} m/s, and the memory would store the wrong places. Lower it, or raise "
                "'circuit.grid.spacing'."
            )

    @property
    def replay_speed(self) -> float:
        """That of the circuit's own replay, m/s."""
        return min(self.settings.sweepers.speed, MARGIN * self._top)

    def enter(self, state: BrainState) -> None:
        own, sweepers = self.settings.sweepers, self.circuit.sweepers
        full, half = np.transpose(
            [[r.replaying.push_for(self.replay_speed / n) for n in (1, 2)] for r in self._responses]
        )
        sweepers.set("replay_push", self._signs * full)
        sweepers.set("curvature", full / half - 2)
        sweepers.set(
            "sweep_push", self._signs * [r.sweeping.push_for(own.sweep_length) for r in self._responses]
        )
        sweepers.lead(0 * self.walking.owed)
        self.circuit.integrators.push(0 * self.walking.owed)
        if state.mode is not Mode.REPLAY:
            self._imagining.owed[:] = 0

    def sense(self, senses: Senses, state: BrainState) -> None:
        moves = np.where(self._signs[:, None] > 0, senses.grid_motion, -senses.vector_motion)
        if state.mode in REPLAYING:
            self.circuit.sweepers.lead(self._imagining.push(moves))
        else:
            self.circuit.integrators.push(self.walking.push(moves))

    def faults(self, senses: Senses, state: BrainState) -> Iterator[str]:
        if max(np.hypot(*each.owed.T).max() for each in (self.walking, self._imagining)) > BEHIND:
            yield f"The bumps were over {BEHIND} m behind a path that is too fast for them"

    def state(self) -> dict[str, Any]:
        return {"owed": np.array([self.walking.owed, self._imagining.owed])}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.walking.owed, self._imagining.owed = np.array(state["owed"])
