"""Place cells: one for each pair of a grid channel and a sensory cell.

A sensory cell sees one feature of the scenery, and learns the grid code at which it fires. In replay nothing
is seen, and the grid code alone brings back the sensory half of the pair.
"""

import brian2 as b2
import numpy as np

from neuromodel.circuit.neurons import UNIFORM_RANGE
from neuromodel.circuit.part import Part
from neuromodel.circuit.populations.grid_channels import GridChannels
from neuromodel.circuit.states import BrainState
from neuromodel.circuit.wiring import all_pairs, link, rectified
from neuromodel.engine import declare_rows
from neuromodel.experiment.agent import MOVING, Mode, Senses

SENSORY = """
g_exc = sense_drive * seen : siemens
g_inh = 0*nS : siemens
dreleased/dt = -released / tau_release : 1
likeness = overlap / sqrt(stored * pattern + 1e-6) : 1
sensory_input = (1 - completing)*released + completing*exp(selectivity*(likeness - 1)) : 1 (constant over dt)
seen : 1
overlap : 1
stored : 1
encoded : 1
completing : 1 (shared)
learning : 1 (shared)
"""

COMPLETION = """
w : 1
centred = grid_input_pre + offset : 1
overlap_post = w * centred : 1 (summed)
stored_post = w * w : 1 (summed)
"""

PLACE = f"""
g_exc = tonic + coincidence * {rectified("grid_input")} * sensory_input : siemens
g_inh = 0*nS : siemens
grid_input : 1 (linked)
sensory_input : 1 (linked)
coincidence : siemens (shared)
row : integer (constant)
column : integer (constant)
"""


class PlaceCells(Part):
    """Rows are grid channels, and columns sensory cells."""

    by_room = True

    def declare(self) -> None:
        self.channels, self.features = GridChannels(self), self.circuit.experiment.senses.features or 0
        row, feature = np.divmod(np.arange(self.channels.size * self.features), self.features)
        self.population("sensory", "sensory", self.features, rate=400 / self.features)
        table = {
            "module": self.channels.module[row],
            "phase": self.channels.phase[row],
            "feature": feature.astype(np.int32),
        }
        self.population("place", "place", len(row), rate=1200 / len(row), **table)

    def build(self) -> None:
        settings, sensory, features = self.settings.place, self.settings.sensory, self.features
        threshold = self.settings.conjunctive.grid_threshold
        self.channels.build("place_channels")
        self.sensory = self.neurons(
            "sensory",
            SENSORY,
            sensory.membrane_time,
            reset="released += release; encoded += learning",
            sense_drive=sensory.drive * self.g_leak,
            tau_release=sensory.release_time * b2.second,
            release=1 / (sensory.full_rate * sensory.release_time),
            pattern=self.channels.size * sensory.channel_variance / (0.8 - threshold) ** 2,
            selectivity=settings.selectivity,
        )
        self.completion = self.connect(
            "completion",
            self.channels.pool,
            self.sensory,
            *all_pairs(self.channels.size, features),
            model=COMPLETION,
            on_post="w += (centred - w) * (1/(encoded_post + 1) + slowest)",
            namespace={"offset": threshold / (0.8 - threshold), "slowest": sensory.slowest_learning},
        )
        self.cells = self.neurons(
            "place",
            PLACE,
            settings.membrane_time,
            tonic=settings.tonic * self.g_leak,
            reset_range=self.settings.vector.reset_noise * UNIFORM_RANGE * b2.volt,
        )
        self.cells.row, self.cells.column = np.divmod(np.arange(len(self.cells)), features)
        declare_rows(self.cells, features)
        link(self.cells, self.channels.pool, "row", "grid_input")
        link(self.cells, self.sensory, "column", "sensory_input")
        self._live = self.drive(self.cells, "coincidence") | self.drive(
            self.sensory, "seen", "completing", "learning"
        )
        self.plastic = {
            "sensory/weight": (self.completion, "w"),
            "sensory/encoded": (self.sensory, "encoded"),
        }

    def enter(self, state: BrainState) -> None:
        settings, mode, live = self.settings.place, state.mode, self._live
        completing, learning = (
            mode is Mode.REPLAY,
            self.circuit.experiment.controls.plasticity and mode is Mode.EXPLORE,
        )
        drive = settings.replay_drive * completing + settings.drive * (mode in MOVING)
        live["coincidence"][:] = drive * self.settings.membrane.leak
        live["completing"][:], live["learning"][:] = completing, learning
        self.completion.post.active = learning
        for summed in self.completion.summed_updaters.values():
            summed.active = completing

    def sense(self, senses: Senses, state: BrainState) -> None:
        self._live["seen"][:] = 0 if senses.scenery is None else senses.scenery

    def expected(self, senses: Senses, state: BrainState) -> list[str]:
        return ["sensory", "place"] * (state.mode in MOVING)
