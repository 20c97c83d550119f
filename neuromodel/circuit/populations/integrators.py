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
from neuromodel.circuit.modes import TUNED, each, total
from neuromodel.circuit.populations.attractors import LEAST_COHERENCE, Attractors
from neuromodel.circuit.states import BrainState
from neuromodel.engine import array
from neuromodel.experiment.agent import Mode, Senses
from neuromodel.world.scenery import module_shifts

DRIVE = f"""
# A vector sheet excites itself once it fires, so it stays dark until the sense or a recall lights it.
lit = enabled * clip(2*seen + excited0/sustaining_rate + recalled0 - 1, 0, 1) : 1 (constant over dt)
tonic = lit * drive : siemens (constant over dt)
bias = tonic_bias : siemens
{each("afferent@ = 0*nS : siemens (constant over dt)")}

# A vector is certain from when it agrees with the sense until some seconds after. It is then stored, and not
# recalled.
agrees = int({total("sensed@*code@")} > 3*agreement*sensed0) : 1
dcertainty/dt = (seen*(agrees - certainty) - (1 - lit)*certainty)/tau_noticing - certainty/tau_certainty : 1
certain = clip(3*certainty - 1, 0, 1) : 1 (constant over dt)

{each("drecalled@/dt = -recalled@ / tau_recalled : 1")}
{each("dremembered@/dt = -remembered@ / tau_remembered : 1")}
dlost/dt = (1 - lit - lost) / tau_lost : 1
readiness = tau_excitation * (1 + reorienting*lost) : second
trust = recall_pull * (1 - is_vector*certain) / (recalled0 + 1) : Hz
{each("pull@ = readiness * (sensed@ + trust*recalled@) : 1")}
own_share = 1 / (1 + pull0) : 1 (constant over dt)
cue0 = own_share * cue_rate * pull0 : Hz
{each("cue@ = own_share * cue_rate * coherence * pull@ : Hz", TUNED)}

{each("sensed@ : Hz")}
push_x : 1
push_y : 1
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
        own, vector = self.settings.integrators, self.settings.vector
        return {
            "drive": own.drive * self.g_leak,
            "tonic_bias": own.bias * self.g_leak,
            "sustaining_rate": own.sustaining_rate * b2.Hz,
            "cue_rate": own.cue_rate * b2.Hz,
            "coherence": own.coherence,
            "reorienting": own.reorienting,
            "tau_lost": own.reorienting_time * b2.second,
            "tau_recalled": self.settings.memory.output_time * b2.second,
            "tau_remembered": self.settings.anchors.synapse_time * b2.second,
            "agreement": vector.agreement,
            "tau_noticing": vector.noticing_time * b2.second,
            "tau_certainty": vector.certainty_time * b2.second,
        }

    def build(self) -> None:
        super().build()
        self.drive(self.inputs, "sensed0", *SENSED, "push_x", "push_y", "seen", "recall_pull")
        self.inputs.lost = 1
        experiment = self.circuit.experiment
        self._shifts = (
            module_shifts(experiment.world.rooms, self.tori[: self.modules]) * experiment.controls.context
        )

    def enter(self, state: BrainState) -> None:
        super().enter(state)
        memory = self.settings.memory
        pulls = {Mode.EXPLORE: memory.exploring_pull, Mode.NAVIGATE: memory.navigating_pull}
        self.set("recall_pull", pulls.get(Mode.NAVIGATE if state.steering else state.mode, 0))
        self.get("recall_pull")[: self.modules] = self.settings.anchors.pull * (state.mode in pulls)

    def sense(self, senses: Senses, state: BrainState) -> None:
        count, modules = len(self.tori), self.modules
        points, pulls, seen = np.zeros((count, 2)), np.zeros(count), np.arange(count) < modules
        if senses.position_cue is not None:
            points[:modules] = senses.position_cue + self._shifts[senses.room or 0]
            pulls[:modules] = self.settings.grid.cue_pull
        for index, offset in senses.objects.items():
            sheet = modules + index
            points[sheet], pulls[sheet], seen[sheet] = offset, self.settings.vector.sense_pull, True
        self.draw(points, pulls)
        self.set("seen", seen)

    def faults(self, senses: Senses, state: BrainState) -> Iterator[str]:
        """An experimenter's check: the position cue says where a grid bump ought to be."""
        bumps, lit = self.readout("excited"), array(self.inputs, "lit") == 1
        shapeless = np.abs(bumps).mean(axis=1) <= LEAST_COHERENCE * array(self.inputs, "excited0")
        for sheet in np.flatnonzero(shapeless & lit):
            yield f"{self.names[sheet]} had no bump"
        match = (modes.components(bumps) * np.column_stack([self.get(name) for name in SENSED])).sum(axis=1)
        for sheet in np.flatnonzero((lit & (match < 0))[: self.modules]):
            yield f"{self.names[sheet]} had lost the animal's place"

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
