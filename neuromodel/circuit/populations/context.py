"""Which room the circuit takes this to be. The room ring opens one gate, for the cells that keep rooms
apart."""

import brian2 as b2

from neuromodel.circuit.part import Part

EQUATIONS = """
dheard/dt = -heard / tau : 1
present = clip(alone + heard/least - 1, 0, 1) : 1 (constant over dt)
"""


class Context(Part):
    def build(self) -> None:
        rooms, settings = self.circuit.experiment.world.rooms, self.settings.rooms
        self.gates = self.pool(
            "room_gates",
            rooms,
            EQUATIONS,
            alone=2.0 * (rooms == 1),
            tau=settings.synapse_time * b2.second,
            least=settings.least_rate * settings.synapse_time,
        )
