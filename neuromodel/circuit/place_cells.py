"""Place cells: one for each pair of a grid channel and a sensory cell.

A sensory cell sees one feature of the scenery, and learns the grid code at which it fires. In replay nothing
is seen, and the grid code alone brings back the sensory half of the pair.
"""

import brian2 as b2
import numpy as np

from neuromodel.circuit.grid_channels import GridChannels
from neuromodel.circuit.neurons import UNIFORM_RANGE, Parts, all_pairs, link, rectified
from neuromodel.circuit.sheets import Sheets
from neuromodel.engine import declare_rows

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

SENSORY_TIME, RELEASE_TIME = 0.03 * b2.second, 0.04 * b2.second
SENSE_DRIVE, FULL_RATE = 1.0, 130 * b2.Hz
"""Excitation by a feature in plain view, in leak conductances, and the rate that it gives."""
CHANNEL_VARIANCE = 0.118
"""Of a bump's match to a module's channels."""
SLOWEST_LEARNING = 0.002


class PlaceCells:
    """Rows are grid channels, and columns sensory cells."""

    def __init__(self, parts: Parts, sheets: Sheets, features: int) -> None:
        settings, threshold = parts.settings.place, parts.settings.conjunctive.grid_threshold
        self.channels = GridChannels("place_channels", parts, sheets)
        self.sensory = parts.cells(
            "sensory",
            features,
            SENSORY,
            float(SENSORY_TIME),
            reset="released += release; encoded += learning",
            sense_drive=SENSE_DRIVE * parts.g_leak,
            tau_release=RELEASE_TIME,
            release=float(1 / (FULL_RATE * RELEASE_TIME)),
            pattern=self.channels.size * CHANNEL_VARIANCE / (0.8 - threshold) ** 2,
            selectivity=settings.selectivity,
        )
        self.completion = parts.synapses(
            "completion",
            self.channels.pool,
            self.sensory,
            *all_pairs(self.channels.size, features),
            model=COMPLETION,
            on_post="w += (centred - w) * (1/(encoded_post + 1) + slowest)",
            namespace={"offset": threshold / (0.8 - threshold), "slowest": SLOWEST_LEARNING},
        )
        self.cells = parts.cells(
            "place",
            self.channels.size * features,
            PLACE,
            settings.membrane_time,
            tonic=settings.tonic * parts.g_leak,
            reset_range=parts.settings.vector.reset_noise * UNIFORM_RANGE * b2.volt,
        )
        self.cells.row, self.cells.column = np.divmod(np.arange(len(self.cells)), features)
        declare_rows(self.cells, features)
        link(self.cells, self.channels.pool, "row", "grid_input")
        link(self.cells, self.sensory, "column", "sensory_input")
        self.objects = [self.channels.pool, self.sensory, self.completion, self.cells]
