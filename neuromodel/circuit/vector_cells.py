"""Object-vector cells: each reads the broad bump of an object's attractor, and competition leaves it one
field."""

import brian2 as b2
import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.torus import square_lattice, waves
from neuromodel.circuit import modes
from neuromodel.circuit.modes import TUNED, each, total
from neuromodel.circuit.neurons import UNIFORM_RANGE, Parts, link, rectified
from neuromodel.circuit.sheets import Sheets
from neuromodel.engine import declare_rows

EQUATIONS = f"""
dendrite = gain*({total("readout@*phase@")}*(1.0/3) - feedforward*readout0) - feedback*population : siemens
g_exc = {rectified("dendrite")} : siemens
g_inh = 0*nS : siemens
{each("readout@ : Hz (linked)")}
population : 1 (linked)
{each("phase@ : 1 (linked)", TUNED)}
column : integer (constant)
row_sheet : integer (constant)
row_channel : integer (constant)
"""


def vector_lattice(side: int, reach: Floats) -> Floats:
    """``side`` x ``side`` vectors that cover ±``reach``."""
    return square_lattice(np.linspace(-1, 1, side)) * reach


class VectorCells:
    """One block of cells for each object, whose attractors are the last ``objects`` of the sheets."""

    def __init__(self, parts: Parts, sheets: Sheets, objects: int, reach: Floats) -> None:
        settings = parts.settings.vector
        self.vectors = vector_lattice(settings.side, 1.1 * reach)
        self.size = len(self.vectors)
        self.cells = parts.cells(
            "vector_cells",
            objects * self.size,
            EQUATIONS,
            settings.membrane_time,
            reset_range=settings.reset_noise * UNIFORM_RANGE * b2.volt,
            gain=settings.gain * parts.g_leak * b2.second,
            feedforward=settings.feedforward,
            feedback=settings.feedback * parts.g_leak,
        )
        self.cells.row_sheet = np.repeat(np.arange(len(sheets.tori))[-objects:], self.size)
        self.cells.column = np.tile(np.arange(self.size), objects)
        declare_rows(self.cells, self.size)
        tuning = parts.pool("vector_tuning", self.size, each("phase@ : 1 (constant)", TUNED))
        modes.assign(tuning, "phase", waves(sheets.tori[-1].phases(self.vectors)))
        link(self.cells, tuning, "column", *modes.names("phase", TUNED))
        link(self.cells, sheets.inputs, "row_sheet", *modes.names("readout"))
        self.objects = [tuning, self.cells]
