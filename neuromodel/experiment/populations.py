"""The circuit's populations, without building it."""

import numpy as np

from neuromodel.policy.spiking.network import policy_size
from neuromodel.recording import Population
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.scaling import fitted

RING_SIZE = 120


def expected_populations(experiment: Experiment) -> list[Population]:
    if experiment.agent == "abstract":
        return []
    circuit, world = experiment.circuit, experiment.world
    sheet, columns = 4 * circuit.sheets.side**2, circuit.conjunctive.vector_side**2
    rows = circuit.grid.modules * circuit.conjunctive.grid_side**2
    features = fitted(experiment, *(world.size or (1, 1))).senses.features or 0
    each_object = {
        "attractor": sheet,
        "vector": circuit.vector.side**2,
        "conjunctive": rows * columns,
        "recall": columns,
        "anchor": 1,
        "novelty": 1,
    }
    found = [(f"grid_{module}", "grid", sheet) for module in range(circuit.grid.modules)]
    found += [(f"{name}_{kind}", kind, size) for name in world.objects for kind, size in each_object.items()]
    found += [("sensory", "sensory", features), ("place", "place", rows * features)]
    if world.rooms > 1:
        found += [("room", "ring", RING_SIZE), ("room_vector", "ring", RING_SIZE), ("choice", "choice", 3)]
    if world.walls:
        found.append(("policy", "policy", policy_size(len(world.walls))))
    found.append(("motor", "motor", circuit.motor.size))
    return [Population(name, kind, count, {"id": np.arange(count)}) for name, kind, count in found]
