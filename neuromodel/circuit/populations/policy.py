"""The learned policy f(goal, walls): layers of cells between the vector cells and the motor ring.

A first-layer cell weights each vector cell by a linear function of its preferred vector. Such weights have
rank three, so spikes are summed into three variables for each object. Feedforward inhibition divides by the
object's spike count, which removes theta, and shuts the cells of an object whose vector cells are silent.
"""

import brian2 as b2
import numpy as np

from neuromodel._util.arrays import Floats, Ints
from neuromodel.circuit.part import ObjectPart, Part
from neuromodel.circuit.states import BrainState
from neuromodel.circuit.wiring import all_pairs, rectified
from neuromodel.policy.spiking.network import (
    MEMBRANE_TIME,
    PROJECTIONS,
    SYNAPSE_TIME,
    UNIT_RATE,
    WALL_LAYERS,
    WIDTHS,
    shipped_weights,
)
from neuromodel.settings.cells import Membrane

INPUTS = """
dcount/dt = -count / tau : 1
dsum_x/dt = -sum_x / tau : 1
dsum_y/dt = -sum_y / tau : 1
x = sum_x / (count + 0.01) : 1 (constant over dt)
y = sum_y / (count + 0.01) : 1 (constant over dt)
known = clip(count/least_count - 1, 0, 1) : 1 (constant over dt)
"""

POOL = """
count_post += listening
sum_x_post += listening * preferred_x
sum_y_post += listening * preferred_y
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


class LearnedRoute(ObjectPart):
    """No weight ever changes."""

    def declare(self) -> None:
        self._walls = np.array(self.circuit.experiment.world.wall_ends)
        self._copies = {name: len(self._walls) if name in WALL_LAYERS else 1 for name in WIDTHS}
        self.layer: Ints = np.repeat(
            np.arange(len(WIDTHS)), [self._copies[name] * WIDTHS[name] for name in WIDTHS]
        )
        self.population("policy", "policy", len(self.layer), group="route", rate=20, layer=self.layer)

    def build(self) -> None:
        self._weights, copies = shipped_weights(), self._copies
        self.cells = policy_cells(self, CELLS)
        self._blocks = {
            name: np.flatnonzero(self.layer == index).reshape(copies[name], -1)
            for index, name in enumerate(WIDTHS)
        }
        self.cells.bias = np.concatenate([np.tile(self._weights[f"{n}_bias"], copies[n]) for n in WIDTHS])
        self._see(self._inputs(), self._walls)
        self._layers()
        to_motor(self, self.cells, self._blocks["trunk2"][0], self._weights["heading"])

    def enter(self, state: BrainState) -> None:
        self.wake(state.met_an_object and (state.steering or state.quiet))

    def _inputs(self) -> b2.NeuronGroup:
        """Each object's recent spikes, by each vector cell's one synapse on them."""
        settings, vector_cells = self.settings.policy, self.circuit.vector_cells
        cells = np.arange(len(vector_cells.cells))
        objects, own = np.divmod(cells, vector_cells.size)
        inputs = self.pool(
            "route_inputs",
            objects[-1] + 1,
            INPUTS,
            tau=settings.input_time * b2.second,
            least_count=settings.least_rate * settings.input_time,
        )
        pooling = self.connect(
            "route_pooling",
            vector_cells.cells,
            inputs,
            cells,
            objects,
            model="preferred_x : 1 (constant)\npreferred_y : 1 (constant)\nlistening : 1 (linked)",
            on_pre=POOL,
        )
        self.circuit.rhythms.reach(pooling, "listening")
        pooling.preferred_x, pooling.preferred_y = (vector_cells.vectors[own] / self.circuit.reach).T
        return inputs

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

    def _layers(self) -> None:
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
        synapses = self.connect(
            "route_layers",
            self.cells,
            self.cells,
            sources,
            targets,
            model="w : 1 (constant)",
            on_pre="from_layers_post += w",
        )
        synapses.w = weights / (UNIT_RATE * SYNAPSE_TIME)


def policy_cells(part: Part, equations: str) -> b2.NeuronGroup:
    """With the time constants and the rate curve for which a policy's weights were trained."""
    rheobase, gain = response(part.circuit.calibrated.membrane)
    return part.neurons(
        "route",
        equations,
        MEMBRANE_TIME,
        rheobase=rheobase * part.g_leak,
        gain=gain * part.g_leak,
        tau_synapse=SYNAPSE_TIME * b2.second,
    )


def to_motor(part: Part, cells: b2.NeuronGroup, last: Ints, headings: Floats) -> None:
    """From a policy's last layer, in which each cell stands for a row of ``headings``."""
    motor, plain = part.circuit.motor, part.circuit.calibrated
    membrane = plain.membrane
    sources, targets = all_pairs(len(last), len(motor.cells))
    synapses = part.connect(
        "route_output",
        cells,
        motor.cells,
        last[sources],
        targets,
        model="excitation : siemens (constant)\ninhibition : siemens (constant)",
        on_pre="g_towards_post += excitation; g_inh_post += inhibition",
    )
    weights = (headings @ motor.directions.T).ravel()
    weights *= part.settings.policy.motor_drive * membrane.leak / (UNIT_RATE * plain.motor.synapse_time)
    # Inhibition has the smaller driving force. Scaled up, equal weights cancel at threshold.
    forces = abs(membrane.threshold - np.array([membrane.excitatory_reversal, membrane.inhibitory_reversal]))
    synapses.excitation_ = np.maximum(weights, 0)
    synapses.inhibition_ = np.maximum(-weights, 0) * forces[0] / forces[1]


def response(membrane: Membrane) -> tuple[float, float]:
    """The excitation at which a cell starts to fire, and that which adds ``UNIT_RATE``, in units of leak."""
    force = membrane.excitatory_reversal - membrane.threshold
    rise = np.log((membrane.excitatory_reversal - membrane.reset) / force)
    return (membrane.threshold - membrane.rest) / force, UNIT_RATE * MEMBRANE_TIME * rise
