"""The conjunctive layer: one cell for each pair of a grid channel and a vector channel.

A channel is the synaptic input that a row or a column of the layer has in common. While encoding, a cell is
driven by the product of its two channels. While recalling, it has its grid channel and its recurrent input.
A module that signals another phase vetoes the cell; a silent module does not, and so its cells can be
completed.
"""

from collections.abc import Mapping
from typing import Any

import brian2 as b2
import numpy as np

from neuromodel.circuit.part import ObjectPart
from neuromodel.circuit.populations.grid_channels import GridChannels
from neuromodel.circuit.populations.vector_cells import vector_lattice
from neuromodel.circuit.states import BrainState, Theta
from neuromodel.circuit.wiring import all_pairs, link, rectified
from neuromodel.engine import array, declare_rows
from neuromodel.experiment.agent import MOVING, Mode, Senses

CELLS = f"""
g_exc = coincidence*grid_on*vector_input + recalling*(cue*grid_on + g_recurrent) : siemens
g_inh = recalling*(veto*{rectified("-grid_input")} + competition) + wiping*capacitance : siemens
grid_on = {rectified("grid_input")} : 1
dg_recurrent/dt = -g_recurrent * (1/tau_recurrent + wiping) : siemens

grid_input : 1 (linked)
vector_input : 1 (linked)
competition : siemens (linked)
row : integer (constant)
column : integer (constant)

coincidence : siemens (shared)
recalling : 1 (shared)
wiping : Hz (shared)
learning : 1 (shared)
trace : 1
traced_at : second
encoded : 1
released_at : second
"""

TRACE = """
trace *= exp((traced_at - t) / tau_trace)
trace += learning * trace_step * (1 - trace)
traced_at = t
encoded += learning
released_at += recalling * (t - released_at)
"""

VECTOR_CHANNELS = """
dpooled/dt = -pooled / tau_vector : 1
dpopulation/dt = -population / tau_feedback : 1
dall_pooled/dt = -all_pooled / tau_vector : 1
dactivity/dt = -activity / tau_channel : 1
vector_input = pooled / (all_pooled + 1) : 1 (constant over dt)
competition = channel_inhibition*activity + global_inhibition*recalled0 : siemens (constant over dt)
recalled0 : 1 (linked)
sheet : integer (constant)
"""


class ConjunctiveLayer(ObjectPart):
    """Rows are grid channels, module by module. Columns are vector channels, object by object."""

    by_room = True

    def declare(self) -> None:
        circuit, self.grid_channels = self.circuit, GridChannels(self)
        self.vectors = vector_lattice(self.settings.conjunctive.vector_side, circuit.reach)
        self.column_sheet = circuit.sheets.modules + np.repeat(
            np.arange(len(circuit.objects)), len(self.vectors)
        )
        self.rows, self.columns = self.grid_channels.size, len(self.column_sheet)
        row, channel = np.divmod(np.arange(self.rows * len(self.vectors)), len(self.vectors))
        table = {
            "module": self.grid_channels.module[row],
            "phase": self.grid_channels.phase[row],
            "channel_vector": self.vectors[channel],
        }
        for index, name in enumerate(circuit.objects):
            cells = row * self.columns + index * len(self.vectors) + channel
            self.population(
                f"{name}_conjunctive",
                "conjunctive",
                cells,
                group="conjunctive",
                rate=7000 / len(cells),
                **table,
            )
        self.synapse_count = self.columns * circuit.vector_cells.size // 4  # They take little memory.

    def build(self) -> None:
        settings, memory, vectors = self.settings.conjunctive, self.settings.memory, self.vectors
        sheets, vector_cells, objects = (
            self.circuit.sheets,
            self.circuit.vector_cells,
            len(self.circuit.objects),
        )
        self.grid_channels.build("grid_channels")
        self.channels = self.pool(
            "vector_channels",
            self.columns,
            VECTOR_CHANNELS,
            tau_vector=settings.vector_time * b2.second,
            tau_feedback=self.settings.vector.feedback_time * b2.second,
            tau_channel=memory.channel_time * b2.second,
            channel_inhibition=memory.channel_inhibition * self.g_leak,
            global_inhibition=memory.global_inhibition * self.g_leak,
        )
        self.channels.sheet = self.column_sheet
        link(self.channels, sheets.inputs, "sheet", "recalled0")
        vector_cells.cells.row_channel = np.repeat(np.arange(objects) * len(vectors), vector_cells.size)
        link(vector_cells.cells, self.channels, "row_channel", "population")
        pooling = self.connect(
            "vector_pooling",
            vector_cells.cells,
            self.channels,
            *all_pairs(vector_cells.size, len(vectors), objects),
            model="w : 1 (constant)",
            on_pre="pooled_post += w; all_pooled_post += 1; population_post += 1",
        )
        width = settings.vector_width * 2 * self.circuit.reach / (settings.vector_side - 1)
        distances = np.square((vector_cells.vectors[:, None] - vectors) / width).sum(axis=-1)
        pooling.w = np.tile(np.exp(-distances / 2).ravel(), objects)

        self.cells = self.neurons(
            "conjunctive",
            CELLS,
            settings.membrane_time,
            reset=TRACE,
            cue=memory.cue * self.g_leak,
            veto=memory.veto * self.g_leak,
            tau_recurrent=memory.recurrent_time * b2.second,
            tau_trace=memory.trace_time * b2.second,
            trace_step=memory.trace_step,
        )
        self.cells.row, self.cells.column = np.divmod(np.arange(len(self.cells)), self.columns)
        declare_rows(self.cells, self.columns)
        link(self.cells, self.grid_channels.pool, "row", "grid_input")
        link(self.cells, self.channels, "column", "vector_input", "competition")
        self._live = self.drive(self.cells, "coincidence", "recalling", "learning", "wiping")
        self.plastic["encoded"] = self.cells, "encoded"

    def pace(self, state: BrainState, theta: Theta) -> None:
        settings, live = self.settings, self._live
        drive = settings.conjunctive.replay_drive * (state.mode is Mode.REPLAY)
        drive += settings.conjunctive.drive * (theta is Theta.ENCODE)
        self.learning = state.learning and drive > 0 and state.mode is not Mode.NAVIGATE
        live["coincidence"][:] = drive * settings.membrane.leak
        live["recalling"][:] = theta is Theta.RECALL
        live["learning"][:] = self.learning
        live["wiping"][:] = settings.memory.wiping_rate * (theta is Theta.WIPE)

    def expected(self, senses: Senses, state: BrainState) -> list[str]:
        return [
            f"{self.circuit.objects[index]}_conjunctive" for index in senses.objects if state.mode in MOVING
        ]

    def memories(self) -> dict[str, Any]:
        """Each cell's spikes while learning, which set its learning rate."""
        owners = zip(self.circuit.objects, self.populations, strict=True)
        return {f"{name}/encoded": array(self.cells, "encoded")[cells.indices] for name, cells in owners}

    def remember(self, memories: Mapping[str, Any]) -> None:
        for name, cells in zip(self.circuit.objects, self.populations, strict=True):
            array(self.cells, "encoded")[cells.indices] = memories[f"{name}/encoded"]
