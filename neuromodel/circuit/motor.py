"""A ring of motor cells, and the policy for open ground: each is excited by the vector cells that point its
way."""

from collections.abc import Sequence

import brian2 as b2
import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.circuit.neurons import Parts, all_pairs
from neuromodel.circuit.vector_cells import VectorCells
from neuromodel.engine import array

EQUATIONS = """
g_exc = drive + g_towards : siemens
dg_towards/dt = -g_towards / tau_synapse : siemens
dg_inh/dt = -g_inh / tau_synapse : siemens
dmuscle/dt = -muscle / tau_muscle : 1
"""

STEER = "g_towards_post += chosen*weight*clip(w, 0, 1); g_inh_post += chosen*weight*clip(-w, 0, 1)"

# Weights grow with a vector's length up to about this many metres, so that short vectors interpolate.
FULL_LENGTH = 0.15


class Motor:
    def __init__(self, parts: Parts) -> None:
        settings = parts.settings.motor
        headings = np.arange(settings.size) * 2 * np.pi / settings.size
        self.directions = np.column_stack([np.cos(headings), np.sin(headings)])
        self.cells = parts.cells(
            "motor",
            settings.size,
            EQUATIONS,
            settings.membrane_time,
            reset="muscle += 1",
            drive=settings.drive * parts.g_leak,
            tau_synapse=settings.synapse_time * b2.second,
            tau_muscle=settings.muscle_time * b2.second,
        )
        self.objects = [self.cells]
        self._muscle = array(self.cells, "muscle")

    def heading(self) -> Floats | None:
        """The direction of the population vector of recent spikes."""
        pull = self._muscle @ self.directions
        length = np.hypot(*pull)
        return pull / length if length > 1e-3 else None


def straight_route(
    parts: Parts,
    vector_cells: VectorCells,
    motor: Motor,
    targets: Sequence[int] = (0,),
    choice: b2.NeuronGroup | None = None,
) -> b2.Synapses:
    """From the cells of each target object. With several, the cells of ``choice`` gate one each."""
    sources, cells = all_pairs(vector_cells.size, len(motor.cells))
    synapses = parts.synapses(
        "policy",
        vector_cells.cells,
        motor.cells,
        np.add.outer(np.multiply(targets, vector_cells.size), sources).ravel(),
        np.tile(cells, len(targets)),
        model="w : 1 (constant)"
        + "\nchosen : 1 (linked)\noption : integer (constant)" * (choice is not None),
        on_pre=STEER,
        namespace={"weight": parts.settings.motor.weight * parts.g_leak}
        | ({"chosen": 1} if choice is None else {}),
    )
    lengths = np.linalg.norm(vector_cells.vectors, axis=1, keepdims=True)
    weights = vector_cells.vectors / np.hypot(lengths, FULL_LENGTH) @ motor.directions.T
    synapses.w = np.tile(weights.ravel(), len(targets))
    if choice is not None:
        synapses.option = np.repeat(np.arange(len(targets)), len(sources))
        synapses.variables.add_reference("chosen", choice, index="option")
    return synapses
