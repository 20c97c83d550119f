"""The Hopfield-style memory: plastic synapses among conjunctive cells, and the cells that read a recall out.

Synapses join cells that share a vector channel and differ in module, so a channel stores the combinations of
grid phases at which it was active. A grid cue makes a few cells of every channel fire; where those cells were
stored together they excite each other, outlast the inhibition, and drive their channel's recall cell.
"""

import brian2 as b2
import numpy as np

from neuromodel._util.torus import waves
from neuromodel.circuit import modes
from neuromodel.circuit.conjunctive import ConjunctiveLayer
from neuromodel.circuit.modes import TUNED, each
from neuromodel.circuit.neurons import Parts, rectified
from neuromodel.circuit.sheets import Sheets

# A synapse takes time to recover from a release, so a winning channel's input levels off in proportion to its
# weights.
TRANSMIT = "g_recurrent_post += strength * w * clip((t - released_at_pre) / tau_recovery, 0, 1)"
PRESYNAPTIC_TRACE = "presynaptic_trace = trace_pre * exp((traced_at_pre - t) / tau_trace)\n"

RECALL_CELLS = f"""
g_exc = gain * {rectified("(activity - background)")} : siemens
g_inh = 0*nS : siemens
activity : 1 (linked)
"""


class Memory:
    def __init__(self, parts: Parts, sheets: Sheets, layer: ConjunctiveLayer) -> None:
        settings = parts.settings.memory
        columns = np.arange(layer.columns, dtype=np.int32)
        # Rows to which each row projects; every column repeats this pattern.
        module = layer.grid_channels.module
        partners = np.nonzero(module[:, None] != module)[1].reshape(layer.rows, -1)
        targets = partners[:, None, :].astype(np.int32) * layer.columns + columns[:, None]
        cells = np.arange(len(layer.cells), dtype=np.int32)
        self.synapses = parts.synapses(
            "memory",
            layer.cells,
            layer.cells,
            np.repeat(cells, partners.shape[1]),
            targets.ravel(),
            model="w : 1",
            dtype={"w": np.float32},
            on_pre=TRANSMIT,
            on_post=PRESYNAPTIC_TRACE + settings.rule,
            namespace={
                "strength": settings.strength * parts.g_leak,
                "tau_trace": settings.trace_time * b2.second,
                "tau_recovery": settings.recovery_time * b2.second,
                "prior_spikes": settings.prior_spikes,
            },
        )
        self.feedback = parts.synapses(
            "channel_feedback",
            layer.cells,
            layer.channels,
            cells,
            cells % layer.columns,
            on_pre="activity_post += 1",
        )

        self.cells = parts.cells(
            "recall",
            layer.columns,
            RECALL_CELLS,
            parts.settings.conjunctive.membrane_time,
            gain=settings.output_gain * parts.g_leak,
            background=settings.output_background,
        )
        self.cells.activity = b2.linked_var(layer.channels, "activity")
        reseating = parts.synapses(
            "reseating",
            self.cells,
            sheets.inputs,
            columns,
            layer.column_sheet,
            model=each("phase@ : 1 (constant)", TUNED),
            on_pre="recalled0_post += 1" + each("recalled@_post += phase@", TUNED),
        )
        modes.assign(reseating, "phase", waves(sheets.tori[-1].phases(layer.column_vector)))
        self.objects = [self.synapses, self.feedback, self.cells, reseating]
