"""Boundary-vector cells: each fires when a wall or border lies at one distance in one direction.

While the animal explores they sense it, and each place cell's synapses learn what they sensed in its field.
In replay the place cells alone fire them.
"""

import brian2 as b2
import numpy as np

from neuromodel.circuit.part import Part
from neuromodel.circuit.states import BrainState
from neuromodel.circuit.wiring import all_pairs
from neuromodel.experiment.agent import BEARINGS, BOUNDARY_RANGE, Mode, Senses

EQUATIONS = """
g_exc = drive*sensed*(1 - arousal) + recall*arousal*recalled/(heard + faint) : siemens
g_inh = 0*nS : siemens
drecalled/dt = -recalled / tau : 1
dheard/dt = -heard / tau : 1
storing = learning * attending : 1 (constant over dt)
sensed : 1
learning : 1 (shared)
arousal : 1 (linked)
attending : 1 (linked)
"""

# A place cell counts for as much as its two inputs coincide, so a stray spike neither writes nor recalls.
TRANSMIT = """
recalled_post += coincident_pre * w
heard_post += coincident_pre * int(encoded_pre > 0)
w += storing_post * coincident_pre * (1/(encoded_pre + coincident_pre + 1e-6) + slowest) * (sensed_post - w)
"""
COUNT = "encoded_pre += storing_post * coincident_pre"

DISTANCES = np.array([0.06, 0.18, 0.30])
WIDTH = 0.08
"""The SD of a cell's tuning to distance, m."""
FAINT = 0.5
"""Place cells' recent spikes below which recall fades."""


class BoundaryCells(Part):
    def declare(self) -> None:
        self.directions = np.repeat(BEARINGS, len(DISTANCES), axis=0)
        self.distances = np.tile(DISTANCES, len(BEARINGS))
        self.population(
            "boundary",
            "boundary",
            len(self.distances),
            rate=15,
            direction=self.directions,
            distance=self.distances,
        )
        self.synapse_count = self.plastic_count = len(self.distances) * len(
            self.circuit.populations["place"].indices
        )

    def build(self) -> None:
        settings, place = self.settings.boundary, self.circuit.place.cells
        self.cells = self.neurons(
            "boundary",
            EQUATIONS,
            settings,
            drive=settings.drive * self.g_leak,
            recall=settings.recall * self.g_leak,
            tau=settings.synapse_time * b2.second,
            faint=FAINT,
        )
        self.circuit.rhythms.reach(self.cells, "arousal", "attending")
        synapses = self.connect(
            "boundary_memory",
            place,
            self.cells,
            *all_pairs(len(place), len(self.cells)),
            model="w : 1",
            dtype={"w": np.float32},
            on_pre=TRANSMIT,
            namespace={"slowest": settings.slowest_learning},
        )
        self.converge("place_counting", place, self.cells, COUNT)
        self._live = self.drive(self.cells, "sensed", "learning")
        self.plastic = {"boundary/weight": (synapses, "w"), "boundary/encoded": (place, "encoded")}

    def enter(self, state: BrainState) -> None:
        self._live["learning"][:] = self.circuit.experiment.controls.plasticity and state.mode is Mode.EXPLORE

    def sense(self, senses: Senses, state: BrainState) -> None:
        if senses.boundaries is None:
            self._live["sensed"][:] = 0
        else:
            found = senses.boundaries[:, None]
            tuned = np.exp(np.square(found - DISTANCES) * (-0.5 / WIDTH**2)) * (found < BOUNDARY_RANGE)
            self._live["sensed"][:] = tuned.ravel()

    def expected(self, senses: Senses, state: BrainState) -> list[str]:
        return []
