"""Object-vector cells: each reads the broad bump of an object's sweeper, less feedforward inhibition that
leaves it one narrow field."""

import numpy as np
from scipy.special import j0

from neuromodel._util.arrays import Floats
from neuromodel._util.torus import square_lattice, waves
from neuromodel.circuit import modes
from neuromodel.circuit.modes import TUNED, each, total
from neuromodel.circuit.part import ObjectPart
from neuromodel.circuit.states import BrainState
from neuromodel.circuit.wiring import link, rectified
from neuromodel.engine import declare_rows
from neuromodel.experiment.agent import Senses

EQUATIONS = f"""
match = ({total("code@*phase@")}*(1.0/3) - least_match) / (1 - least_match) : 1
g_exc = signalling * (drive + roused*(replay_drive - drive)) * {rectified("match")} : siemens
g_inh = 0*nS : siemens
{each("code@ : 1 (linked)", TUNED)}
{each("phase@ : 1 (linked)", TUNED)}
signalling : 1 (linked)
roused : 1 (linked)
column : integer (constant)
row_sheet : integer (constant)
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
        settings, sheets, objects = self.settings.vector, self.circuit.sweepers, len(self.circuit.objects)
        self.cells = self.neurons(
            "vector_cells",
            EQUATIONS,
            settings,
            least_match=j0(2 * np.pi * settings.width * self.circuit.reach / sheets.tori[-1].wavelength),
            drive=settings.drive * self.g_leak,
            replay_drive=settings.replay_drive * self.g_leak,
        )
        self.cells.row_sheet = np.repeat(sheets.modules + np.arange(objects), self.size)
        self.cells.column = np.tile(np.arange(self.size), objects)
        declare_rows(self.cells, self.size)
        tuning = self.pool("vector_tuning", self.size, each("phase@ : 1 (constant)", TUNED), single=True)
        modes.assign(tuning, "phase", waves(sheets.tori[-1].phases(self.vectors)))
        link(self.cells, tuning, "column", *modes.names("phase", TUNED))
        link(self.cells, sheets.inputs, "row_sheet", "signalling", "roused", *modes.names("code", TUNED))

    def expected(self, senses: Senses, state: BrainState) -> list[str]:
        return [f"{self.circuit.objects[index]}_vector" for index in senses.objects]
