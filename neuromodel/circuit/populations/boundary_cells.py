"""Boundary-vector cells: each fires when a wall or border lies at one distance in one direction.

While the animal explores they sense it, and each place cell's synapses learn what they sensed in its field.
In replay the place cells fire them. Long sight adds cells for other distances, which only the policy and its
aim read, and lets what is sensed linger into the start of a replay.
"""

import brian2 as b2
import numpy as np

from neuromodel.circuit.part import Part
from neuromodel.circuit.states import BrainState
from neuromodel.circuit.wiring import all_pairs
from neuromodel.experiment.agent import Mode, Senses
from neuromodel.world.sight import BEARINGS, DISTANCES, LONG_SIGHT, NEAR, SHORT_SIGHT, boundary_tuning

EQUATIONS = """
# With long sight, what is sensed stays on into a replay that starts here, until the place cells take over.
dlingering/dt = (long_sight*(1 - release)*(1 - remote*(1 - at_object)) - lingering) / tau_lingering : 1
g_exc = drive*sensed*(1 - arousal*(1 - lingering)) + recall*arousal*recalled/(heard + faint) : siemens
g_inh = 0*nS : siemens
drecalled/dt = -recalled / tau : 1
dheard/dt = -heard / tau : 1
storing = learning * attending : 1 (constant over dt)
sensed : 1
learning : 1 (shared)
arousal : 1 (linked)
attending : 1 (linked)
release : 1 (linked)
remote : 1 (linked)
at_object : 1 (shared)
"""

# A place cell counts for as much as its two inputs coincide, so a stray spike neither writes nor recalls.
TRANSMIT = """
recalled_post += coincident_pre * w
heard_post += coincident_pre * int(encoded_pre > 0)
w += storing_post * coincident_pre * (1/(encoded_pre + coincident_pre + 1e-6) + slowest) * (sensed_post - w)
"""
COUNT = "encoded_pre += storing_post * coincident_pre"

LINGERING = 0.012
"""Decay of what was sensed, once a replay is under way, s."""
FAINT = 0.5
"""Place cells' recent spikes below which recall fades."""


class BoundaryCells(Part):
    def declare(self) -> None:
        self._sight = LONG_SIGHT if self.circuit.experiment.wayfinding else SHORT_SIGHT
        bearing, distance = np.indices((len(BEARINGS), len(DISTANCES))).reshape(2, -1)
        near, far = np.flatnonzero(distance < NEAR), np.flatnonzero(distance >= NEAR)
        self.tunings = np.concatenate([near, far]) if self._sight == LONG_SIGHT else near
        """For each cell, its place in the table of bearings by distances."""
        self.directions, self.distances = BEARINGS[bearing[near]], DISTANCES[distance[near]]
        """Those of the cells of short sight, which come first."""
        self.population(
            "boundary",
            "boundary",
            len(self.tunings),
            rate=15 if self._sight == SHORT_SIGHT else 30,
            direction=BEARINGS[bearing[self.tunings]],
            distance=DISTANCES[distance[self.tunings]],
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
            recall=(self.settings.wayfinding if self._sight == LONG_SIGHT else settings).recall * self.g_leak,
            tau=settings.synapse_time * b2.second,
            faint=FAINT,
            long_sight=float(self._sight == LONG_SIGHT),
            tau_lingering=LINGERING * b2.second,
        )
        self.circuit.rhythms.reach(self.cells, "arousal", "attending", "release", "remote")
        synapses = self.connect(
            "boundary_memory",
            place,
            self.cells,
            *all_pairs(len(place), len(self.distances)),
            model="w : 1",
            dtype={"w": np.float32},
            on_pre=TRANSMIT,
            namespace={"slowest": settings.slowest_learning},
        )
        self.converge("place_counting", place, self.cells, COUNT)
        self._live = self.drive(self.cells, "sensed", "learning", "at_object")
        self.plastic = {"boundary/weight": (synapses, "w"), "boundary/encoded": (place, "encoded")}

    def enter(self, state: BrainState) -> None:
        self._live["learning"][:] = self.circuit.experiment.controls.plasticity and state.mode is Mode.EXPLORE

    def sense(self, senses: Senses, state: BrainState) -> None:
        self._live["at_object"][:] = bool(senses.objects)
        if senses.boundaries is None:
            self._live["sensed"][:] = 0
        else:
            self._live["sensed"][:] = boundary_tuning(senses.boundaries, self._sight).ravel()[self.tunings]

    def expected(self, senses: Senses, state: BrainState) -> list[str]:
        return []
