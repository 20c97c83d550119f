"""The circuit diagram.

self-motion, position cue ──> grid sheets ─────────────────────┐
                                                               ├─> conjunctive layer <─> memory
self-motion, object sense ──> vector sheets ─> vector cells ───┘                           │
                                  ^                 └─> motor ring ─> heading              │
                                  └──────────────────── recall cells <─────────────────────┘
"""

import warnings

import brian2 as b2
import numpy as np

from neuromodel.arrays import Floats
from neuromodel.circuit.conjunctive import ConjunctiveLayer
from neuromodel.circuit.memory import Memory
from neuromodel.circuit.motor import Motor
from neuromodel.circuit.neurons import Parts
from neuromodel.circuit.sheets import Sheets
from neuromodel.circuit.vector_cells import VectorCells
from neuromodel.errors import NeuromodelError
from neuromodel.settings.circuit import CircuitSettings
from neuromodel.torus import Torus

MAX_SYNAPSES = 100_000_000


class Circuit:
    """Every Brian2 object of the agent. ``reach`` is the arena's size: the longest vector along each axis."""

    def __init__(self, settings: CircuitSettings, seed: int, objects: int, reach: Floats) -> None:
        _check_size(settings, objects)
        parts = Parts.create(settings, seed)
        grid = settings.grid
        modules = [
            Torus(grid.spacing * grid.ratio**module, np.radians(grid.rotation * module))
            for module in range(grid.modules)
        ]
        if reach.max() > 2 * modules[-1].period:
            warnings.warn(
                f"The grid code repeats many times in an arena of {reach.max():.1f} m, so the "
                "memory will confuse "
                f"places. For sound recall, set circuit.grid.spacing={0.3 * reach.max():.1f}.",
                stacklevel=2,
            )
        self.clock = parts.clock
        self.sheets = Sheets(parts, modules + [Torus(settings.vector.period * float(reach.max()))] * objects)
        self.vector_cells = VectorCells(parts, self.sheets, objects, reach)
        self.conjunctive = ConjunctiveLayer(parts, self.sheets, self.vector_cells, reach)
        self.memory = Memory(parts, self.sheets, self.conjunctive)
        self.motor = Motor(parts, self.vector_cells)
        parts_downstream = (self.vector_cells, self.conjunctive, self.memory, self.motor)
        self.downstream = [obj for part in parts_downstream for obj in part.objects]
        self.network = b2.Network(self.sheets.objects, self.downstream)


def _check_size(settings: CircuitSettings, objects: int) -> None:
    modules, layer = settings.grid.modules, settings.conjunctive
    columns = objects * layer.vector_side**2
    count = columns * (modules * (modules - 1) * layer.grid_side**4 + settings.vector.side**2)
    if settings.sheets.synapses != "factorised":
        count += (modules + objects) * (4 * settings.sheets.side**2) ** 2
    if count > MAX_SYNAPSES:
        raise NeuromodelError(
            f"These settings need {count:,} synapses; the limit is {MAX_SYNAPSES:,}. Lower 'grid_side' or "
            "'vector_side' in 'circuit.conjunctive', or 'circuit.sheets.side' if its synapses are explicit."
        )
