import pytest

import neuromodel as nm
from neuromodel.circuit import Part
from neuromodel.circuit.assembly import Assembly
from neuromodel.engine import Engine


@pytest.fixture
def lone_cells():
    """Unconnected cells with these conductances and circuit settings, and an engine that watches them."""

    def build(size, equations, membrane_time, settings):
        class Lone(Part):
            def declare(self):
                self.population("lone", "test", size)

            def build(self):
                self.cells = self.neurons("lone", equations, membrane_time)

        rig = Assembly(
            nm.load_experiment("forage", {f"circuit.{key}": value for key, value in settings.items()})
        )
        part = rig.add(Lone)
        rig.build()
        engine = Engine(rig.network, rig.clock)
        engine.watch(part.cells)
        return part, engine

    return build
