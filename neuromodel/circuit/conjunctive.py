"""The conjunctive layer: one cell for each pair of a grid channel and a vector channel.

A channel is the synaptic input that a row or a column of the layer has in common. While encoding, a cell is
driven by the product of its two channels. While recalling, it has its grid channel and its recurrent input.
A module that signals another phase vetoes the cell; a silent module does not, and so its cells can be
completed.
"""

import brian2 as b2
import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.circuit.grid_channels import GridChannels
from neuromodel.circuit.neurons import Parts, all_pairs, link, rectified
from neuromodel.circuit.sheets import Sheets
from neuromodel.circuit.vector_cells import VectorCells, vector_lattice
from neuromodel.engine import declare_rows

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


class ConjunctiveLayer:
    """Rows are grid channels, module by module. Columns are vector channels, object by object."""

    def __init__(self, parts: Parts, sheets: Sheets, vector_cells: VectorCells, reach: Floats) -> None:
        settings, memory = parts.settings.conjunctive, parts.settings.memory
        modules = parts.settings.grid.modules
        objects = len(sheets.tori) - modules
        self.grid_channels = grid_channels = GridChannels("grid_channels", parts, sheets)
        vectors = vector_lattice(settings.vector_side, reach)
        self.column_sheet = modules + np.repeat(np.arange(objects), len(vectors))
        self.column_vector = np.tile(vectors, (objects, 1))
        self.rows, self.columns = grid_channels.size, len(self.column_sheet)

        self.channels = parts.pool(
            "vector_channels",
            self.columns,
            VECTOR_CHANNELS,
            tau_vector=settings.vector_time * b2.second,
            tau_feedback=parts.settings.vector.feedback_time * b2.second,
            tau_channel=memory.channel_time * b2.second,
            channel_inhibition=memory.channel_inhibition * parts.g_leak,
            global_inhibition=memory.global_inhibition * parts.g_leak,
        )
        self.channels.sheet = self.column_sheet
        link(self.channels, sheets.inputs, "sheet", "recalled0")
        vector_cells.cells.row_channel = np.repeat(np.arange(objects) * len(vectors), vector_cells.size)
        link(vector_cells.cells, self.channels, "row_channel", "population")
        pooling = parts.synapses(
            "vector_pooling",
            vector_cells.cells,
            self.channels,
            *all_pairs(vector_cells.size, len(vectors), objects),
            model="w : 1 (constant)",
            on_pre="pooled_post += w; all_pooled_post += 1; population_post += 1",
        )
        width = settings.vector_width * 2 * reach / (settings.vector_side - 1)
        distances = np.square((vector_cells.vectors[:, None] - vectors) / width).sum(axis=-1)
        pooling.w = np.tile(np.exp(-distances / 2).ravel(), objects)

        self.cells = parts.cells(
            "conjunctive",
            self.rows * self.columns,
            CELLS,
            settings.membrane_time,
            reset=TRACE,
            cue=memory.cue * parts.g_leak,
            veto=memory.veto * parts.g_leak,
            tau_recurrent=memory.recurrent_time * b2.second,
            tau_trace=memory.trace_time * b2.second,
            trace_step=memory.trace_step,
        )
        self.cells.row, self.cells.column = np.divmod(np.arange(len(self.cells)), self.columns)
        declare_rows(self.cells, self.columns)
        link(self.cells, grid_channels.pool, "row", "grid_input")
        link(self.cells, self.channels, "column", "vector_input", "competition")
        self.objects = [grid_channels.pool, self.channels, pooling, self.cells]
