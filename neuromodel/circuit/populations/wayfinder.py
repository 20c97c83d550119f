"""The policy for tracks, mazes and barriers: two layers of cells between the aim, the boundary cells and the
motor ring. No weight ever changes."""

import brian2 as b2
import numpy as np

from neuromodel._util.arrays import Floats, Ints
from neuromodel.circuit.part import Part
from neuromodel.circuit.populations.policy import policy_cells, to_motor
from neuromodel.circuit.states import BrainState
from neuromodel.circuit.wiring import all_pairs, link, rectified
from neuromodel.experiment.agent import Senses
from neuromodel.policy.spiking.network import SYNAPSE_TIME, UNIT_RATE
from neuromodel.policy.wayfinding.network import BOUNDARY_RATE, CHANNELS, COLUMNS, shipped_weights

AIMS = [f"{name}_{axis}" for name in ("near", "far", "habit") for axis in "xy"]
CELLS = f"""
dendrite = rheobase + gain*(bias + from_cells + from_aims) : siemens
from_aims = {" + ".join(f"{name}_weight*{name}" for name in AIMS)} : 1
dfrom_cells/dt = -from_cells / tau_synapse : 1
g_exc = aiming * {rectified("dendrite")} : siemens
g_inh = 0*nS : siemens
bias : 1 (constant)
aiming : 1 (linked)
{"".join(f"{name} : 1 (linked)\n{name}_weight : 1 (constant)\n" for name in AIMS)}
"""


class Wayfinder(Part):
    def declare(self) -> None:
        self.layer = np.repeat(np.arange(len(CHANNELS)), COLUMNS * np.array(list(CHANNELS.values())))
        self.population("policy", "policy", len(self.layer), group="route", rate=20, layer=self.layer)

    def build(self) -> None:
        circuit, weights = self.circuit, shipped_weights()
        assert circuit.aim
        self.cells = policy_cells(self, CELLS)
        first, second = (np.flatnonzero(self.layer == index) for index in range(len(CHANNELS)))
        self.cells.bias = np.concatenate([weights[f"{name}_bias"] for name in CHANNELS])
        link(self.cells, circuit.aim.inputs, None, "aiming", *AIMS)
        for name, own in zip(AIMS, weights["vectors"], strict=True):
            setattr(self.cells, f"{name}_weight", np.pad(own, (0, len(second))))
        sight = weights["boundaries"][circuit.boundary.tunings] / BOUNDARY_RATE
        self._project("route_sight", circuit.boundary.cells, first, sight)
        self._project("route_layers", self.cells, second, weights["between"] / UNIT_RATE)
        to_motor(self, self.cells, second, weights["heading"])

    def _project(self, name: str, source: b2.NeuronGroup, targets: Ints, weights: Floats) -> None:
        """From the source's first cells, with weights for each Hz."""
        i, j = all_pairs(*weights.shape)
        synapses = self.connect(
            name, source, self.cells, i, targets[j], model="w : 1 (constant)", on_pre="from_cells_post += w"
        )
        synapses.w = weights.ravel() / SYNAPSE_TIME

    def enter(self, state: BrainState) -> None:
        self.wake(state.steering or (state.quiet and state.met_an_object))

    def expected(self, senses: Senses, state: BrainState) -> list[str]:
        return ["policy"] * state.steering
