"""The circuit's steps alone: open loop and unrecorded, with every sheet lit and every object running."""

from time import process_time

import brian2 as b2
import numpy as np

import neuromodel as nm
from neuromodel._util.torus import Torus
from neuromodel.circuit.assembly import Assembly
from neuromodel.circuit.populations.integrators import Integrators
from neuromodel.engine import Engine

SEED, SETTLING, SECONDS = 200, 0.3, 3.0
LARGE = {
    "world.landmarks": [[x, 0.5] for x in np.linspace(0.1, 0.9, 7).tolist()],
    "circuit.integrators.side": 48,
    "circuit.sweepers.side": 48,
    "circuit.conjunctive.vector_side": 17,
}


def against_brian2(kind: str) -> dict:
    """Simulated seconds a second of the default circuit, or of one sheet of 4,096 cells."""
    build = {"default": _circuit, "sheet": _sheet}[kind]
    speeds = {"ours": SECONDS / _ours(*build({}))}
    for synapses in ("factorised", "explicit"):
        speeds[synapses] = SECONDS / _network_run(build({"circuit.sheets.synapses": synapses})[0])
    return speeds


def stepping(size: str) -> dict:
    """The default circuit, or a large one of about ten times the cells."""
    network, clock = _circuit({"small": {}, "large": LARGE}[size])
    cells = sum(len(obj) for obj in network.objects if isinstance(obj, b2.NeuronGroup) and obj.events)
    return {"size": cells, "seconds": _ours(network, clock)}


def _circuit(settings: dict) -> tuple[b2.Network, b2.Clock]:
    circuit = nm.Simulation(nm.load_experiment("forage", settings | {"seed": SEED})).agent.circuit
    _light(circuit.integrators)
    circuit.sweepers.set("enabled", 1)
    return circuit.network, circuit.clock


def _sheet(settings: dict) -> tuple[b2.Network, b2.Clock]:
    rig = Assembly(nm.load_experiment("forage", settings | {"seed": SEED, "circuit.integrators.side": 32}))
    sheets = rig.add(Integrators, {"grid_0": Torus(0.4)}, {})
    rig.build()
    _light(sheets)
    return rig.network, rig.clock


def _light(sheets: Integrators) -> None:
    sheets.set("enabled", 1)
    sheets.set("seen", 1)


def _ours(network: b2.Network, clock: b2.Clock) -> float:
    engine = Engine(network, clock)
    engine.step(round(SETTLING / clock.dt_))
    started = process_time()
    engine.step(round(SECONDS / clock.dt_))
    return process_time() - started


def _network_run(network: b2.Network) -> float:
    """With Brian2's own loop, Cython templates and compiler flags."""
    network.run(SETTLING * b2.second, namespace={})
    # The first report comes once the code is prepared, and the last when the loop ends.
    marks: list[float] = []
    network.run(SECONDS * b2.second, namespace={}, report=lambda *_: marks.append(process_time()))
    return marks[-1] - marks[0]
