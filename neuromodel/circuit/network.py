"""The circuit diagram.

self-motion, cues ─> integrators ─> sweepers ─┬─ grid channels ─┬─> place cells <─ sensory cells <─ scenery
                       ^   ^         ^  ^     │                 │        └─> boundary cells <─ walls
                       │   │         │  │     └─> vector cells ─┴─> conjunctive layer <─> memory
           recall cells ┘  │         │  │             └─> policy ─> motor ring ─> the body's heading
    touch ─> anchor cells ─┴─────────┘  └─ heading cells <─ boundary, conjunctive and motor cells
CA3 cells <─> basket cells ─> place and conjunctive layers, and the LFP
    └─> release cells ─> anchor cells, heading cells and sweepers: a replay
vector cells, lure cells ─> the aim ─> policy <─ boundary cells, in an apparatus
doors, the room's look ─> room rings ─> choice of door ─> motor ring
"""

from collections.abc import Sequence

from neuromodel._util.arrays import Floats
from neuromodel._util.code import imported
from neuromodel._util.errors import NeuromodelError
from neuromodel.circuit.assembly import Assembly
from neuromodel.circuit.codes import grid_tori, vector_tori
from neuromodel.circuit.part import Part
from neuromodel.circuit.populations.aim import Aim
from neuromodel.circuit.populations.anchors import Anchors
from neuromodel.circuit.populations.boundary_cells import BoundaryCells
from neuromodel.circuit.populations.choice import Choice
from neuromodel.circuit.populations.conjunctive import ConjunctiveLayer
from neuromodel.circuit.populations.context import Context
from neuromodel.circuit.populations.heading import Heading
from neuromodel.circuit.populations.integrators import Integrators
from neuromodel.circuit.populations.memory import Memory
from neuromodel.circuit.populations.motor import Motor, StraightRoute
from neuromodel.circuit.populations.novelty import Novelty
from neuromodel.circuit.populations.place_cells import PlaceCells
from neuromodel.circuit.populations.policy import LearnedRoute
from neuromodel.circuit.populations.rhythms import Rhythms
from neuromodel.circuit.populations.ripples import Ripples
from neuromodel.circuit.populations.rooms import Rooms
from neuromodel.circuit.populations.self_motion import SelfMotion
from neuromodel.circuit.populations.sweepers import Sweepers
from neuromodel.circuit.populations.vector_cells import VectorCells
from neuromodel.circuit.populations.wayfinder import Wayfinder
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.scaling import fitted, vector_reach


class Circuit(Assembly):
    """Every part of the agent, for an arena of this size."""

    def __init__(self, experiment: Experiment, size: Floats, additions: Sequence[type[Part]] = ()) -> None:
        super().__init__(fitted(experiment, *size.tolist()))
        world, self.objects, self.reach = (
            experiment.world,
            experiment.world.object_names,
            vector_reach(*size.tolist()),
        )
        tori = grid_tori(self.settings), vector_tori(self.settings, self.reach, self.objects)
        self.rhythms = self.add(Rhythms)
        self.context = self.add(Context)
        self.integrators = self.add(Integrators, *tori)
        self.sweepers = self.add(Sweepers, *tori)
        self.self_motion = self.add(SelfMotion)
        self.ripples = self.add(Ripples)
        self.place = self.add(PlaceCells)
        self.boundary = self.add(BoundaryCells)
        self.vector_cells = self.add(VectorCells)
        self.conjunctive = self.add(ConjunctiveLayer)
        self.memory = self.add(Memory)
        self.rooms = self.add(Rooms) if world.rooms > 1 else None
        self.choice = self.add(Choice) if world.rooms > 1 else None
        self.motor = self.add(Motor)
        self.aim = self.add(Aim) if experiment.wayfinding else None
        self.route = self.add(Wayfinder if self.aim else LearnedRoute if world.walls else StraightRoute)
        self.heading = self.add(Heading)
        self.anchors = self.add(Anchors)
        self.novelty = self.add(Novelty)
        for kind in [*(imported(name, "circuit.additions") for name in self.settings.additions), *additions]:
            if not (isinstance(kind, type) and issubclass(kind, Part)):
                raise NeuromodelError(
                    f"{kind!r} cannot be added. Give a subclass of neuromodel.circuit.Part."
                )
            for population in (cells.population for cells in self.add(kind).populations):
                if population.kind == "grid":
                    raise NeuromodelError(
                        f"Only the grid modules have the kind 'grid'. Give '{population.name}' another."
                    )
