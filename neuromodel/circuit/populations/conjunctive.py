"""The conjunctive layer: one cell for each pair of a grid channel and a vector channel.

A cell is driven by the product of its two channels. Once it has stored something, its grid channel alone can
fire it too, which is the cue for recall. Its recurrent synapses lie on a dendrite that makes a plateau only
if the other modules match what it stored. A module that signals another phase shuts that dendrite; a silent
module does not, and so its cells can be completed.
"""

import brian2 as b2
import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.torus import square_lattice
from neuromodel.circuit.part import ObjectPart
from neuromodel.circuit.populations.layers import Rows, grid_channels, pyramidal_cells
from neuromodel.circuit.populations.vector_cells import vector_lattice
from neuromodel.circuit.states import BrainState
from neuromodel.circuit.wiring import all_pairs, link
from neuromodel.experiment.agent import MOVING, Mode, Senses
from neuromodel.settings.circuit import CircuitSettings

DENDRITES = """
g_dendrites = grid_input*(vector_drive + cue_drive*stored) + strength*plateau : siemens
plateau = open * clip(recurrent*sensitivity - threshold, 0, 1) : 1
drecurrent/dt = -recurrent * fading : 1
stored : 1

# What its last spike carried, for its synapses.
transmitted : 1
testimony : 1
arousing : 1
eligibility : 1
potentiation : 1
depression : 1

open : 1 (linked)
sensitivity : 1 (linked)
share : 1 (linked)
fading : Hz (linked)
attending : 1 (linked)
vector_input : 1 (linked)
vector_drive : siemens (linked)
cue_drive : siemens (linked)
writing : 1 (linked)
unwanted : 1 (linked)
"""

# A recurrent synapse saturates, so a spike adds only what has decayed since the last.
SPIKE = """
transmitted = share * (1 - exp(-since_spike*fading))
testimony = attending * plateau * transmitted
arousing = cue_drive*stored*(1 - attending) / (cue_drive + 0.01*nS)
eligibility = clip(4*grid_input, 0, 1)
potentiation = writing * clip(learning_rate * (grid_input*vector_input - least_coincidence), 0, 1)
depression = unwanted * plateau
stored += potentiation * (1 - stored)
"""

ROWS = """
recalling = attending + release : 1
open = recalling * (clip(4*grid_input, 0, 1) + 1 - signalling) : 1 (constant over dt)
share = recalling * (grid_input/usual_total + (1 - signalling)*silent_share) : 1 (constant over dt)
full_match = other_modules + uncued*clip(2*(fewest - other_modules), 0, 1) : 1
sensitivity = 1 / (plateau_width * full_match) : 1 (constant over dt)
fading = attending/tau_recurrent + release/tau_replay + (1 - recalling)/tau_reset : Hz (constant over dt)
other_modules : 1
usual_total : 1 (constant)
attending : 1 (linked)
release : 1 (linked)
"""

COLUMNS = """
dpooled/dt = -pooled / tau_vector : 1
dall_pooled/dt = -all_pooled / tau_vector : 1
vector_input = pooled / (all_pooled + 2) : 1 (constant over dt)
dlately/dt = (vector_input - lately) / tau_lately : 1
gain = drive*theta_on + replay_drive*release*carried : siemens
vector_drive = gain * pooled/(all_pooled + 2) : siemens (constant over dt)
cue_drive = cue*attending + replay_cue*arousal*carried : siemens (constant over dt)

# It writes a vector that is certain, or that a replay has carried from the object itself.
replaying = carried * (led_release + own_release*clip(certain + remote, 0, 1)) : 1
writing = learning * (attending*certain + replaying) : 1 (constant over dt)
silent = int(lately < silence and pooled < silence*all_pooled and all_pooled > 2) : 1
unwanted = forgetting * learning * (attending*certain + replaying) * silent : 1 (constant over dt)

learning : 1 (shared)
certain : 1 (linked)
carried : 1 (linked)
sheet : integer (constant)
theta_on : 1 (linked)
attending : 1 (linked)
arousal : 1 (linked)
release : 1 (linked)
led_release : 1 (linked)
own_release : 1 (linked)
remote : 1 (linked)
"""

SILENT_SHARE = 1 / 3
"""What a cell of a silent module counts for, since about three of its rows stand for one place."""
RESET_TIME = 0.005
"""Time in which the recurrent input is cleared between two theta cycles, s."""


def conjunctive_rows(settings: CircuitSettings) -> Rows:
    return Rows([settings.conjunctive.grid_side + module for module in range(settings.grid.modules)])


class ConjunctiveLayer(ObjectPart):
    """Rows are grid channels, module by module. Columns are vector channels, object by object."""

    def declare(self) -> None:
        circuit, self.rows = self.circuit, conjunctive_rows(self.settings)
        self.vectors = vector_lattice(self.settings.conjunctive.vector_side, circuit.reach)
        objects, count = np.arange(len(circuit.objects)), len(self.vectors)
        self.column_sheet, self.columns = (
            circuit.sweepers.modules + np.repeat(objects, count),
            count * len(objects),
        )
        row, channel = np.divmod(np.arange(self.rows.size * count), count)
        table = {
            "module": self.rows.module[row],
            "phase": self.rows.phase[row],
            "channel_vector": self.vectors[channel],
        }
        for index, name in enumerate(circuit.objects):
            cells = row * self.columns + index * count + channel
            self.population(
                f"{name}_conjunctive",
                "conjunctive",
                cells,
                group="conjunctive",
                rate=max(0.5, 10_000 / len(cells)),
                **table,
            )
        self.synapse_count = self.columns * circuit.vector_cells.size // 4  # They take little memory.

    def build(self) -> None:
        memory, rows, self.channels = self.settings.memory, self._rows(), self._columns()
        self.cells = pyramidal_cells(
            self,
            "conjunctive",
            rows,
            self.settings.conjunctive,
            DENDRITES,
            SPIKE,
            strength=memory.strength * self.g_leak,
            threshold=memory.threshold / memory.plateau_width,
            learning_rate=memory.learning_rate,
            least_coincidence=memory.least_coincidence,
        )
        link(self.cells, rows, "row", "open", "sensitivity", "share", "fading")
        link(self.cells, self.channels, "column", "vector_input", "vector_drive", "cue_drive")
        link(self.cells, self.channels, "column", "writing", "unwanted")
        self.circuit.rhythms.reach(self.cells, "attending")
        self._learning = self.drive(self.channels, "learning")["learning"]

    def _rows(self) -> b2.NeuronGroup:
        own, memory, modules = self.settings.conjunctive, self.settings.memory, self.settings.grid.modules
        pool = grid_channels(
            self,
            "conjunctive",
            self.rows,
            own,
            ROWS,
            silent_share=SILENT_SHARE,
            fewest=min(2, modules - 1) - 0.5,
            uncued=memory.uncued,
            plateau_width=memory.plateau_width,
            tau_recurrent=memory.recurrent_time * b2.second,
            tau_replay=memory.replay_recurrent_time * b2.second,
            tau_reset=RESET_TIME * b2.second,
        )
        self.circuit.rhythms.reach(pool, "attending", "release")
        anywhere = np.repeat(square_lattice(np.arange(23) / 23)[:, None], modules, axis=1)
        usual = self.rows.inputs(anywhere, self.circuit.calibrated.conjunctive.grid_threshold).mean(axis=0)
        pool.usual_total = np.bincount(self.rows.module, usual)[self.rows.module]
        self.connect(
            "modules_signalling",
            self.circuit.sweepers.inputs,
            pool,
            *np.nonzero(np.arange(modules)[:, None] != self.rows.module),
            model="other_modules_post = signalling_pre : 1 (summed)",
        )
        return pool

    def _columns(self) -> b2.NeuronGroup:
        circuit, own, memory = self.circuit, self.settings.conjunctive, self.settings.memory
        pool = self.pool(
            "vector_channels",
            self.columns,
            COLUMNS,
            single=True,
            tau_vector=own.vector_time * b2.second,
            tau_lately=memory.replay_recurrent_time * b2.second,
            drive=own.drive * self.g_leak,
            replay_drive=own.replay_drive * self.g_leak,
            cue=memory.cue * self.g_leak,
            replay_cue=memory.replay_cue * self.g_leak,
            silence=memory.silence,
            forgetting=memory.forgetting_rate * circuit.experiment.controls.forgetting,
        )
        pool.sheet = self.column_sheet
        link(pool, circuit.integrators.inputs, "sheet", "certain")
        link(pool, circuit.sweepers.inputs, "sheet", "carried")
        signals = "theta_on", "attending", "arousal", "release", "led_release", "own_release", "remote"
        circuit.rhythms.reach(pool, *signals)
        vector_cells, objects = circuit.vector_cells, len(circuit.objects)
        pooling = self.connect(
            "vector_pooling",
            vector_cells.cells,
            pool,
            *all_pairs(vector_cells.size, len(self.vectors), objects),
            model="w : 1 (constant)",
            dtype={"w": np.float32},
            on_pre="pooled_post += w; all_pooled_post += 1",
        )
        pooling.w = np.tile(self.tuning(vector_cells.vectors).ravel(), objects)
        return pool

    def tuning(self, vectors: Floats) -> Floats:
        """How near each vector (rows) is to that of each channel (columns), from 0 to 1."""
        own = self.settings.conjunctive
        width = own.vector_width * 2 * self.circuit.reach / (own.vector_side - 1)
        return np.exp(-np.square((vectors[:, None] - self.vectors) / width).sum(axis=-1) / 2)

    def enter(self, state: BrainState) -> None:
        super().enter(state)
        self.learning = self._learning[:] = state.learning and state.mode is not Mode.NAVIGATE

    def expected(self, senses: Senses, state: BrainState) -> list[str]:
        seen = senses.objects if state.mode in MOVING else ()
        return [f"{self.circuit.objects[index]}_conjunctive" for index in seen]
