"""The circuit diagram.

scenery ────────────────────> sensory cells ───────────────────┬─> place cells
self-motion, position cue ──> grid sheets ─────────────────────┤
                                  ^                            ├─> conjunctive layer <─> memory
touch ──> novelty cells <─── anchor cells <──────────┐         │                           │
self-motion, object sense ──> vector sheets ─> vector cells ───┘                           │
                                  ^                  └─> policy ─> motor ring ─> heading   │
                                  └──────────────────────── ^ ────────── recall cells <────┘
doors, the room's look ─────> room rings ─> choice of door ─┘
"""

import warnings

import brian2 as b2
import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.torus import Torus
from neuromodel.circuit.anchors import Anchors
from neuromodel.circuit.conjunctive import ConjunctiveLayer
from neuromodel.circuit.memory import Memory
from neuromodel.circuit.motor import Motor, straight_route
from neuromodel.circuit.neurons import Parts
from neuromodel.circuit.place_cells import PlaceCells
from neuromodel.circuit.policy import LearnedRoute
from neuromodel.circuit.rooms import Rooms
from neuromodel.circuit.sheets import Sheets
from neuromodel.circuit.vector_cells import VectorCells
from neuromodel.settings.circuit import CircuitSettings
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.scaling import fitted, grid_spacing


class Circuit:
    """Every Brian2 object of the agent. ``reach`` is the arena's size: the longest vector along each axis."""

    def __init__(self, experiment: Experiment, reach: Floats) -> None:
        experiment = fitted(experiment, *reach.tolist())
        settings, world = experiment.circuit, experiment.world
        objects = len(world.objects)
        parts = Parts.create(settings, experiment.seed)
        self.clock = parts.clock
        vector_tori = [Torus(settings.vector.period * float(reach.max()))] * objects
        self.sheets = Sheets(parts, _modules(settings, float(reach.max())) + vector_tori)
        self.place = PlaceCells(parts, self.sheets, experiment.senses.features or 0)
        self.vector_cells = VectorCells(parts, self.sheets, objects, reach)
        self.conjunctive = ConjunctiveLayer(parts, self.sheets, self.vector_cells, reach)
        self.memory = Memory(parts, self.sheets, self.conjunctive)
        self.anchors = Anchors(parts, self.sheets, self.vector_cells, objects)
        self.motor = Motor(parts)
        self.rooms = Rooms(parts, world.rooms) if world.rooms > 1 else None
        self.route = None
        if world.walls:
            self.route = LearnedRoute(parts, self.vector_cells, self.motor, world.wall_ends, reach)
            policy = self.route.objects
        elif self.rooms:
            targets = (0, objects - 2, objects - 1)
            policy = [straight_route(parts, self.vector_cells, self.motor, targets, self.rooms.choice)]
        else:
            policy = [straight_route(parts, self.vector_cells, self.motor)]
        for_objects = (self.vector_cells, self.conjunctive, self.memory, self.anchors, self.motor)
        self.downstream = [*(obj for part in for_objects for obj in part.objects), *policy]
        rings = self.rooms.objects if self.rooms else []
        self.network = b2.Network(self.sheets.objects, self.place.objects, rings, self.downstream)


def _modules(settings: CircuitSettings, side: float) -> list[Torus]:
    grid = settings.grid
    modules = [
        Torus((grid.spacing or 0) * grid.ratio**module, np.radians(grid.rotation * module))
        for module in range(grid.modules)
    ]
    if side > 2.01 * modules[-1].period:
        warnings.warn(
            f"The grid code repeats many times in an arena of {side:.1f} m, so the memory will confuse "
            f"places. For sound recall, use four modules and circuit.grid.spacing={grid_spacing(side):.1f}.",
            stacklevel=3,
        )
    return modules
