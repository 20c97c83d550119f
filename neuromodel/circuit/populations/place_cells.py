"""Place cells: one for each pair of a grid channel and a sensory cell.

A sensory cell sees one feature of the scenery, and learns the grid code at which it fires. That code then
stands in for part of what is seen, so a field follows each theta sweep. In replay nothing is seen, and the
grid code alone brings back the sensory half of the pair.
"""

from typing import Any

import brian2 as b2
import numpy as np

from neuromodel.circuit import modes
from neuromodel.circuit.modes import TUNED, each, total
from neuromodel.circuit.part import Part
from neuromodel.circuit.populations.layers import Rows, grid_channels, pyramidal_cells
from neuromodel.circuit.states import BrainState
from neuromodel.circuit.wiring import link
from neuromodel.experiment.agent import MOVING, Mode, Senses

SENSORY = """
g_exc = sense_drive * seen : siemens
g_inh = 0*nS : siemens
dreleased/dt = -released / tau_release : 1
completed = clip((overlap/(stored + 0.01) - least_likeness) / (1 - least_likeness), 0, 1) : 1
moving = theta_on * ((1 - completion)*released + completion*completed*in_view) : 1
sensory_input = moving + release*completed : 1 (constant over dt)
sensory_drive = drive*moving + replay_drive*release*completed : siemens (constant over dt)
storing = learning * attending : 1 (constant over dt)
seen : 1
in_view : 1
overlap : 1
stored : 1
learning : 1 (shared)
theta_on : 1 (linked)
attending : 1 (linked)
release : 1 (linked)
"""

# A sensory cell has a synapse from each module for each room, of which the present room's are open.
COMPLETION = f"""
{each("w@ : 1", TUNED)}
encoded : 1
overlap_post = present * {total("w@*code@_pre")} : 1 (summed)
stored_post = present * (sqrt(w1**2 + w4**2) + sqrt(w2**2 + w5**2) + sqrt(w3**2 + w6**2)) : 1 (summed)
present : 1 (linked)
room : integer (constant)
"""
LEARNING = f"""
open = storing_post * present * signalling_pre
{each("w@ += open * (code@_pre - w@) * (1/(encoded + 1) + slowest)", TUNED)}
encoded += open
"""

DENDRITES = """
g_dendrites = grid_input * sensory_drive : siemens
sensory_drive : siemens (linked)
sensory_input : 1 (linked)
coincident : 1
encoded : 1
"""


class PlaceCells(Part):
    """Rows are grid channels, and columns sensory cells."""

    def declare(self) -> None:
        settings, self.features = self.settings, self.circuit.experiment.senses.features or 0
        self.rows = Rows([settings.place.grid_side] * settings.grid.modules)
        row, feature = np.divmod(np.arange(self.rows.size * self.features), self.features)
        self.population("sensory", "sensory", self.features, rate=400 / self.features)
        table: dict[str, Any] = {"module": self.rows.module[row], "phase": self.rows.phase[row]}
        self.population(
            "place",
            "place",
            len(row),
            rate=max(0.6, 4000 / len(row)),
            **table,
            feature=feature.astype(np.int32),
        )

    def build(self) -> None:
        circuit, settings, sensory = self.circuit, self.settings.place, self.settings.sensory
        self.sensory = self.neurons(
            "sensory",
            SENSORY,
            sensory.membrane_time,
            reset="released += jump",
            sense_drive=sensory.drive * self.g_leak,
            tau_release=sensory.release_time * b2.second,
            jump=1 / (sensory.full_rate * sensory.release_time),
            least_likeness=settings.least_likeness,
            completion=settings.completion,
            drive=settings.drive * self.g_leak,
            replay_drive=settings.replay_drive * self.g_leak,
        )
        circuit.rhythms.reach(self.sensory, "theta_on", "attending", "release")
        shape = circuit.experiment.world.rooms, circuit.sweepers.modules, self.features
        room, module, feature = np.indices(shape).reshape(3, -1)
        self.completion = self.connect(
            "completion",
            circuit.sweepers.inputs,
            self.sensory,
            module,
            feature,
            model=COMPLETION,
            on_post=LEARNING,
            namespace={"slowest": sensory.slowest_learning},
        )
        self.completion.room = room
        self.completion.variables.add_reference("present", circuit.context.gates, index="room")

        channels = grid_channels(self, "place", self.rows, settings)
        reset = "coincident = grid_input * sensory_input"
        self.cells = pyramidal_cells(self, "place", channels, settings, DENDRITES, reset)
        link(self.cells, self.sensory, "column", "sensory_drive", "sensory_input")
        self._live = self.drive(self.sensory, "seen", "in_view", "learning")
        self.plastic = {f"sensory/{n}": (self.completion, n) for n in ("encoded", *modes.names("w", TUNED))}

    def enter(self, state: BrainState) -> None:
        self._live["learning"][:] = self.circuit.experiment.controls.plasticity and state.mode is Mode.EXPLORE

    def sense(self, senses: Senses, state: BrainState) -> None:
        self._live["seen"][:] = 0 if senses.scenery is None else senses.scenery
        self._live["in_view"][:] = senses.view

    def expected(self, senses: Senses, state: BrainState) -> list[str]:
        return ["sensory", "place"] * (state.mode in MOVING)
