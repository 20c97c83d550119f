"""The circuit's populations, without building it."""

import numpy as np

from neuromodel._util.errors import NeuromodelError
from neuromodel.io.recording import Population
from neuromodel.policy.spiking.network import policy_size
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.scaling import fitted

RING_SIZE = 120
MAX_SYNAPSES = 100_000_000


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


def check_size(experiment: Experiment) -> None:
    settings, objects = experiment.circuit, len(experiment.world.objects)
    modules, layer = settings.grid.modules, settings.conjunctive
    columns = objects * layer.vector_side**2
    count = columns * (modules * (modules - 1) * layer.grid_side**4 + settings.vector.side**2)
    if settings.sheets.synapses != "factorised":
        count += (modules + objects) * (4 * settings.sheets.side**2) ** 2
    if count > MAX_SYNAPSES and experiment.agent == "spiking":
        raise NeuromodelError(
            f"These settings need {count:,} synapses; the limit is {MAX_SYNAPSES:,}. Lower 'grid_side' or "
            "'vector_side' in 'circuit.conjunctive', or 'circuit.sheets.side' if its synapses are explicit."
        )
