"""Object-vector cells: each reads the broad bump of an object's attractor, and competition leaves it one
field."""

import brian2 as b2
import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.torus import square_lattice, waves
from neuromodel.circuit import modes
from neuromodel.circuit.modes import TUNED, each, total
from neuromodel.circuit.neurons import UNIFORM_RANGE
from neuromodel.circuit.part import ObjectPart
from neuromodel.circuit.states import BrainState
from neuromodel.circuit.wiring import link, rectified
from neuromodel.engine import declare_rows
from neuromodel.experiment.agent import Senses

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


def vector_lattice(side: int, reach: float) -> Floats:
    """``side`` x ``side`` vectors that cover ±``reach``."""
    return square_lattice(np.linspace(-1, 1, side)) * reach


class VectorCells(ObjectPart):
    """One block of cells for each object."""

    def declare(self) -> None:
        self.vectors = vector_lattice(self.settings.vector.side, 1.1 * self.circuit.reach)
        self.size = len(self.vectors)
        for index, name in enumerate(self.circuit.objects):
            cells = index * self.size + np.arange(self.size)
            self.population(
                f"{name}_vector",
                "vector",
                cells,
                group="vector_cells",
                rate=900 / self.size,
                vector=self.vectors,
            )

    def build(self) -> None:
        settings, sheets, objects = self.settings.vector, self.circuit.sheets, len(self.circuit.objects)
        self.cells = self.neurons(
            "vector_cells",
            EQUATIONS,
            settings.membrane_time,
            reset_range=settings.reset_noise * UNIFORM_RANGE * b2.volt,
            gain=settings.gain * self.g_leak * b2.second,
            feedforward=settings.feedforward,
            feedback=settings.feedback * self.g_leak,
        )
        self.cells.row_sheet = np.repeat(sheets.modules + np.arange(objects), self.size)
        self.cells.column = np.tile(np.arange(self.size), objects)
        declare_rows(self.cells, self.size)
        tuning = self.pool("vector_tuning", self.size, each("phase@ : 1 (constant)", TUNED))
        modes.assign(tuning, "phase", waves(sheets.tori[-1].phases(self.vectors)))
        link(self.cells, tuning, "column", *modes.names("phase", TUNED))
        link(self.cells, sheets.inputs, "row_sheet", *modes.names("readout"))

    def expected(self, senses: Senses, state: BrainState) -> list[str]:
        return [f"{self.circuit.objects[index]}_vector" for index in senses.objects]
