"""The integrators: slow attractors that follow the body, one for each grid module and each object.

They never replay. The senses and recall draw a bump through its interneurons, where a cue takes the place of
part of the sheet's own input. So the bump keeps its shape, and its answer to velocity.
"""

from collections.abc import Iterator
from typing import Any

import brian2 as b2
import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.circuit import modes
from neuromodel.circuit.modes import TUNED, each
from neuromodel.circuit.populations.attractors import LEAST_COHERENCE, Attractors
from neuromodel.circuit.states import BrainState
from neuromodel.engine import array
from neuromodel.experiment.agent import Mode, Senses

DRIVE = f"""
# A vector sheet excites itself once it fires, so it stays dark until the sense or a recall lights it.
lit = enabled * clip(2*seen + excited0/sustaining_rate + recalled0 - 1, 0, 1) : 1 (constant over dt)
tonic = lit * drive : siemens (constant over dt)
bias = tonic_bias : siemens
{each("afferent@ = 0*nS : siemens (constant over dt)")}

{each("drecalled@/dt = -recalled@ / tau_recalled : 1")}
dlost/dt = (1 - lit - lost) / tau_lost : 1
readiness = tau_excitation * (1 + reorienting*lost) : second
{each("pull@ = readiness * (sensed@ + recall_pull*recalled@/(recalled0 + 1)) : 1")}
own_share = 1 / (1 + pull0) : 1 (constant over dt)
cue0 = own_share * cue_rate * pull0 : Hz
{each("cue@ = own_share * cue_rate * coherence * pull@ : Hz", TUNED)}

{each("sensed@ : Hz")}
push_x : 1
push_y : 1
enabled : 1
seen : 1
recall_pull : Hz
"""
SENSED = modes.names("sensed", TUNED)
TUNED_FOR = 0.76
"""The running speed at which the defaults were fitted, m/s."""


class Integrators(Attractors):
    GROUP, DIRECTIONS, DRIVE = "integrators", 4, DRIVE

    def title(self, sheet: int) -> tuple[str, str]:
        return f"{self.codes[sheet]}_integrator", "integrator"

    def haste(self) -> float:
        return self.circuit.calibrated.sheets.design_speed / TUNED_FOR

    def constants(self) -> dict[str, Any]:
        own = self.settings.integrators
        return {
            "drive": own.drive * self.g_leak,
            "tonic_bias": own.bias * self.g_leak,
            "sustaining_rate": own.sustaining_rate * b2.Hz,
            "cue_rate": own.cue_rate * b2.Hz,
            "coherence": own.coherence,
            "reorienting": own.reorienting,
            "tau_lost": own.reorienting_time * b2.second,
            "tau_recalled": self.settings.memory.output_time * b2.second,
        }

    def build(self) -> None:
        super().build()
        self.drive(self.inputs, "sensed0", *SENSED, "push_x", "push_y", "enabled", "seen", "recall_pull")
        self.inputs.lost = 1

    def push(self, pushes: Floats) -> None:
        """Favour the cells that prefer one direction, by one vector for each sheet."""
        self.set("push_x", pushes[:, 0])
        self.set("push_y", pushes[:, 1])

    def draw(self, points: Floats, pulls: Floats) -> None:
        """Draw each bump towards a point, at a rate in 1/s."""
        angles = (self.wave_vectors @ points[:, :, None])[..., 0]
        tuned = pulls[:, None] * modes.components(np.exp(1j * angles))
        self.set("sensed0", pulls)
        for name, values in zip(SENSED, tuned.T, strict=True):
            self.set(name, values)
