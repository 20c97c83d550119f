"""The policy: a ring of motor cells, each excited by the goal-vector cells that point its way."""

import brian2 as b2
import numpy as np

from neuromodel.arrays import Floats
from neuromodel.circuit.neurons import Parts, all_pairs, array
from neuromodel.circuit.vector_cells import VectorCells

EQUATIONS = """
g_exc = drive + g_towards : siemens
dg_towards/dt = -g_towards / tau_synapse : siemens
dg_inh/dt = -g_inh / tau_synapse : siemens
dmuscle/dt = -muscle / tau_muscle : 1
"""

# Weights grow with a vector's length up to about this many metres, so that short vectors interpolate.
FULL_LENGTH = 0.15


class Motor:
    def __init__(self, parts: Parts, vector_cells: VectorCells) -> None:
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
        # The goal is the first object, so its cells come first.
        policy = parts.synapses(
            "policy",
            vector_cells.cells,
            self.cells,
            *all_pairs(vector_cells.size, settings.size),
            model="w : 1 (constant)",
            on_pre="g_towards_post += weight*clip(w, 0, 1); g_inh_post += weight*clip(-w, 0, 1)",
            namespace={"weight": settings.weight * parts.g_leak},
        )
        lengths = np.linalg.norm(vector_cells.vectors, axis=1, keepdims=True)
        policy.w = (vector_cells.vectors / np.hypot(lengths, FULL_LENGTH) @ self.directions.T).ravel()
        self.objects = [self.cells, policy]
        self._muscle = array(self.cells, "muscle")

    def heading(self) -> Floats | None:
        """The direction of the population vector of recent spikes."""
        pull = self._muscle @ self.directions
        length = np.hypot(*pull)
        return pull / length if length > 1e-3 else None
