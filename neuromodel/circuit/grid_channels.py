"""Grid channels: the input that a row of hippocampal cells has from one module, at one phase."""

import brian2 as b2
import numpy as np

from neuromodel._util.torus import square_lattice, waves
from neuromodel.circuit import modes
from neuromodel.circuit.modes import TUNED, each, total
from neuromodel.circuit.neurons import Parts, link
from neuromodel.circuit.sheets import Sheets

# Feedforward inhibition subtracts from, and divides, what a module sends: a channel is near 1 under the bump,
# negative elsewhere, and zero if the module is silent.
EQUATIONS = f"""
match = ({total("readout@*phase@")}/3 - threshold*readout0) / ((0.8 - threshold)*(readout0 + 0.1*Hz)) : 1
dgrid_input/dt = (match - grid_input) / tau : 1
{each("readout@ : Hz (linked)")}
{each("phase@ : 1 (constant)", TUNED)}
sheet : integer (constant)
"""


class GridChannels:
    """Module by module."""

    def __init__(self, name: str, parts: Parts, sheets: Sheets) -> None:
        settings, modules = parts.settings.conjunctive, parts.settings.grid.modules
        lattice = square_lattice(np.arange(settings.grid_side) / settings.grid_side)
        self.module = np.repeat(np.arange(modules), len(lattice))
        self.phase = np.tile(lattice, (modules, 1))
        self.size = len(self.module)
        self.pool = parts.pool(
            name, self.size, EQUATIONS, threshold=settings.grid_threshold, tau=settings.grid_time * b2.second
        )
        self.pool.sheet = self.module
        modes.assign(self.pool, "phase", waves(self.phase))
        link(self.pool, sheets.inputs, "sheet", *modes.names("readout"))
