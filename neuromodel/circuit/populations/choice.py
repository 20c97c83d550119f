"""Three cells compete: for the goal, the forward door and the back door. Unguided, a door wins."""

import brian2 as b2
import numpy as np

from neuromodel.circuit.part import Part
from neuromodel.circuit.wiring import all_pairs
from neuromodel.settings.world import DOORS

EQUATIONS = """
g_exc = guess + g_leak*evidence : siemens
g_inh = g_leak * rivals : siemens
devidence/dt = -evidence / tau : 1
drivals/dt = -rivals / tau : 1
dchosen/dt = -chosen / tau : 1
guess : siemens (constant)
"""

TARGETS = ("goal", *DOORS)
GOAL, FORWARD, BACK = range(3)


class Choice(Part):
    def declare(self) -> None:
        self.population("choice", "choice", len(TARGETS), rate=30)

    def build(self) -> None:
        settings, rooms = self.settings.choice, self.circuit.rooms
        assert rooms
        self.cells = rooms.choice = self.neurons(
            "choice",
            EQUATIONS,
            settings.membrane_time,
            reset="chosen += gate",
            tau=settings.synapse_time * b2.second,
            gate=settings.gate,
        )
        self.cells.guess = np.array([0, settings.guess, settings.guess]) * self.g_leak
        ahead = np.round(rooms.preferred) % rooms.count
        option = np.select([ahead == 0, ahead <= rooms.count / 2], [GOAL, FORWARD], BACK)
        cells = self.circuit.populations["room_vector"].indices
        self.connect(
            "choosing",
            rooms.cells,
            self.cells,
            cells,
            option,
            on_pre="evidence += weight",
            namespace={"weight": settings.evidence},
        )
        source, target = all_pairs(len(TARGETS), len(TARGETS))
        rival = source != target
        self.connect(
            "rivalry",
            self.cells,
            self.cells,
            source[rival],
            target[rival],
            on_pre="rivals_post += weight",
            namespace={"weight": settings.rivalry},
        )
