"""Grid channels: the input that a row of hippocampal cells has from one module, at one phase."""

import brian2 as b2
import numpy as np

from neuromodel._util.torus import square_lattice, waves
from neuromodel.circuit import modes
from neuromodel.circuit.modes import TUNED, each, total
from neuromodel.circuit.part import Part
from neuromodel.circuit.wiring import link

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

    def __init__(self, part: Part) -> None:
        side, modules = part.settings.conjunctive.grid_side, part.settings.grid.modules
        lattice = square_lattice(np.arange(side) / side)
        self._part, self.size = part, modules * len(lattice)
        self.module, self.phase = np.repeat(np.arange(modules), len(lattice)), np.tile(lattice, (modules, 1))

    def build(self, name: str) -> None:
        part, settings = self._part, self._part.settings.conjunctive
        self.pool = part.pool(
            name, self.size, EQUATIONS, threshold=settings.grid_threshold, tau=settings.grid_time * b2.second
        )
        self.pool.sheet = self.module
        modes.assign(self.pool, "phase", waves(self.phase))
        link(self.pool, part.circuit.sheets.inputs, "sheet", *modes.names("readout"))
