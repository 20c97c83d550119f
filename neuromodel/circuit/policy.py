"""The learned policy f(goal, walls): layers of cells between the vector cells and the motor ring.

A first-layer cell weights each vector cell by a linear function of its preferred vector. Such weights have
rank three, so spikes are summed into three variables for each object. Feedforward inhibition divides by the
object's spike count, which removes theta, and shuts the cells of an object whose vector cells are silent.
"""

from collections.abc import Sequence

import brian2 as b2
import numpy as np

from neuromodel._util.arrays import Floats, Ints
from neuromodel.circuit.motor import Motor
from neuromodel.circuit.neurons import Parts, all_pairs, rectified
from neuromodel.circuit.vector_cells import VectorCells
from neuromodel.policy.spiking.network import (
    MEMBRANE_TIME,
    PROJECTIONS,
    SYNAPSE_TIME,
    UNIT_RATE,
    WALL_LAYERS,
    WIDTHS,
    policy_size,
    shipped_weights,
)
from neuromodel.settings.circuit import Membrane

INPUTS = """
dcount/dt = -count / tau : 1
dsum_x/dt = -sum_x / tau : 1
dsum_y/dt = -sum_y / tau : 1
x = sum_x / (count + 0.01) : 1 (constant over dt)
y = sum_y / (count + 0.01) : 1 (constant over dt)
known = clip(count/least_count - 1, 0, 1) : 1 (constant over dt)
"""

SEEN = ("goal", "first", "second")
"""The objects that a cell sees: the goal and its wall's ends. One with no wall sees the goal thrice."""
SEEING = """
@_x : 1 (linked)
@_y : 1 (linked)
@_known : 1 (linked)
@_weight_x : 1 (constant)
@_weight_y : 1 (constant)
@_object : integer (constant)
"""

CELLS = f"""
dendrite = rheobase + gain*(bias + from_layers + from_vectors) : siemens
from_vectors = {" + ".join(f"{name}_weight_{axis}*{name}_{axis}" for name in SEEN for axis in "xy")} : 1
dfrom_layers/dt = -from_layers / tau_synapse : 1
g_exc = goal_known*first_known*second_known * {rectified("dendrite")} : siemens
g_inh = 0*nS : siemens
bias : 1 (constant)
{"".join(SEEING.replace("@", name) for name in SEEN)}
"""

INPUT_TIME = 0.03
"""Decay of the synapses from vector cells, s."""
LEAST_RATE = 100.0
"""Spikes a second below which an object's vector cells count as silent. Twice as many open its gate fully."""
MOTOR_DRIVE = 0.8
"""Excitation of the motor cell that lies along a sure heading, in leak conductances."""


class LearnedRoute:
    """``walls`` holds the objects at each wall's ends, and the goal is object 0. No weight ever changes."""

    def __init__(
        self,
        parts: Parts,
        vector_cells: VectorCells,
        motor: Motor,
        walls: Sequence[tuple[int, int]],
        reach: Floats,
    ) -> None:
        self._weights = shipped_weights()
        rheobase, gain = response(parts.settings.membrane)
        self.cells = parts.cells(
            "route",
            policy_size(len(walls)),
            CELLS,
            MEMBRANE_TIME,
            rheobase=rheobase * parts.g_leak,
            gain=gain * parts.g_leak,
            tau_synapse=SYNAPSE_TIME * b2.second,
        )
        copies = {name: len(walls) if name in WALL_LAYERS else 1 for name in WIDTHS}
        self.layer: Ints = np.repeat(np.arange(len(WIDTHS)), [copies[name] * WIDTHS[name] for name in WIDTHS])
        self._blocks = {
            name: np.flatnonzero(self.layer == index).reshape(copies[name], -1)
            for index, name in enumerate(WIDTHS)
        }
        self.cells.bias = np.concatenate([np.tile(self._weights[f"{n}_bias"], copies[n]) for n in WIDTHS])
        inputs, pooling = _inputs(parts, vector_cells, reach)
        self._see(inputs, np.array(walls))
        self.objects = [inputs, pooling, self.cells, self._layers(parts), self._output(parts, motor, reach)]

    def _see(self, inputs: b2.NeuronGroup, walls: Ints) -> None:
        objects, tuning = np.zeros((len(self.cells), 3), int), np.zeros((len(self.cells), 3, 2))
        for name in WALL_LAYERS:
            objects[self._blocks[name], 1:] = walls[:, None]
        tuning[self._blocks["goal"], 0] = self._weights["goal_tuning"].T
        tuning[self._blocks["wall1"]] = self._weights["wall1_tuning"].T.reshape(-1, 3, 2)
        for index, name in enumerate(SEEN):
            setattr(self.cells, f"{name}_object", objects[:, index])
            setattr(self.cells, f"{name}_weight_x", tuning[:, index, 0])
            setattr(self.cells, f"{name}_weight_y", tuning[:, index, 1])
            for variable in ("x", "y", "known"):
                linked = b2.linked_var(inputs, variable, index=f"{name}_object")
                setattr(self.cells, f"{name}_{variable}", linked)

    def _layers(self, parts: Parts) -> b2.Synapses:
        """All to all from one layer to the next, but never from one wall's cells to another's."""
        wiring = [
            np.broadcast_arrays(
                self._blocks[source][:, :, None],
                self._blocks[target][:, None],
                self._weights[f"{source}_{target}"],
            )
            for source, target in PROJECTIONS
        ]
        sources, targets, weights = (
            np.concatenate(column, axis=None) for column in zip(*wiring, strict=True)
        )
        synapses = parts.synapses(
            "route_layers",
            self.cells,
            self.cells,
            sources,
            targets,
            model="w : 1 (constant)",
            on_pre="from_layers_post += w",
        )
        synapses.w = weights / (UNIT_RATE * SYNAPSE_TIME)
        return synapses

    def _output(self, parts: Parts, motor: Motor, reach: Floats) -> b2.Synapses:
        last, membrane = self._blocks["trunk2"][0], parts.settings.membrane
        sources, targets = all_pairs(len(last), len(motor.cells))
        synapses = parts.synapses(
            "route_output",
            self.cells,
            motor.cells,
            last[sources],
            targets,
            model="excitation : siemens (constant)\ninhibition : siemens (constant)",
            on_pre="g_towards_post += excitation; g_inh_post += inhibition",
        )
        # The network sees the arena as a square, so its heading is stretched back.
        weights = (self._weights["heading"] * reach / reach.max() @ motor.directions.T).ravel()
        weights *= MOTOR_DRIVE * membrane.leak / (UNIT_RATE * parts.settings.motor.synapse_time)
        # Inhibition has the smaller driving force. Scaled up, equal weights cancel at threshold.
        forces = abs(
            membrane.threshold - np.array([membrane.excitatory_reversal, membrane.inhibitory_reversal])
        )
        synapses.excitation_ = np.maximum(weights, 0)
        synapses.inhibition_ = np.maximum(-weights, 0) * forces[0] / forces[1]
        return synapses


def response(membrane: Membrane) -> tuple[float, float]:
    """The excitation at which a cell starts to fire, and that which adds ``UNIT_RATE``, in units of leak."""
    force = membrane.excitatory_reversal - membrane.threshold
    rise = np.log((membrane.excitatory_reversal - membrane.reset) / force)
    return (membrane.threshold - membrane.rest) / force, UNIT_RATE * MEMBRANE_TIME * rise


def _inputs(parts: Parts, vector_cells: VectorCells, reach: Floats) -> tuple[b2.NeuronGroup, b2.Synapses]:
    """Each object's recent spikes, and each vector cell's one synapse on them."""
    cells = np.arange(len(vector_cells.cells))
    objects, own = np.divmod(cells, vector_cells.size)
    inputs = parts.pool(
        "route_inputs",
        objects[-1] + 1,
        INPUTS,
        tau=INPUT_TIME * b2.second,
        least_count=LEAST_RATE * INPUT_TIME,
    )
    pooling = parts.synapses(
        "route_pooling",
        vector_cells.cells,
        inputs,
        cells,
        objects,
        model="preferred_x : 1 (constant)\npreferred_y : 1 (constant)",
        on_pre="count_post += 1; sum_x_post += preferred_x; sum_y_post += preferred_y",
    )
    pooling.preferred_x, pooling.preferred_y = (vector_cells.vectors[own] / reach).T
    return inputs, pooling
