"""The Hopfield-style memory: plastic synapses among conjunctive cells, and the cells that read a recall out.

Synapses join cells that share a vector channel and differ in module, so a channel stores the combinations of
grid phases at which it was active. A grid cue makes a few cells of every channel fire; where those cells were
stored together they excite each other, outlast the inhibition, and drive their channel's recall cell.
"""

from collections.abc import Mapping
from typing import Any

import brian2 as b2
import numpy as np

from neuromodel._util.torus import waves
from neuromodel.circuit import modes
from neuromodel.circuit.modes import TUNED, each
from neuromodel.circuit.part import ObjectPart
from neuromodel.circuit.states import BrainState, Theta
from neuromodel.circuit.wiring import rectified
from neuromodel.engine import array

# A synapse takes time to recover from a release, so a winning channel's input levels off in proportion to its
# weights.
TRANSMIT = "g_recurrent_post += strength * w * clip((t - released_at_pre) / tau_recovery, 0, 1)"
PRESYNAPTIC_TRACE = "presynaptic_trace = trace_pre * exp((traced_at_pre - t) / tau_trace)\n"

RECALL_CELLS = f"""
g_exc = gain * {rectified("(activity - background)")} : siemens
g_inh = 0*nS : siemens
activity : 1 (linked)
"""


class Memory(ObjectPart):
    by_room = True

    def declare(self) -> None:
        layer, modules = self.circuit.conjunctive, self.settings.grid.modules
        for index, name in enumerate(self.circuit.objects):
            cells = index * len(layer.vectors) + np.arange(len(layer.vectors))
            self.population(
                f"{name}_recall",
                "recall",
                cells,
                group="recall",
                rate=80 / len(cells),
                channel_vector=layer.vectors,
            )
        self.synapse_count = self.plastic_count = layer.columns * layer.rows**2 * (modules - 1) // modules

    def build(self) -> None:
        settings, sheets, layer = self.settings.memory, self.circuit.sheets, self.circuit.conjunctive
        columns = np.arange(layer.columns, dtype=np.int32)
        # Rows to which each row projects; every column repeats this pattern.
        module = layer.grid_channels.module
        self._partners = partners = np.nonzero(module[:, None] != module)[1].reshape(layer.rows, -1)
        targets = partners[:, None, :].astype(np.int32) * layer.columns + columns[:, None]
        cells = np.arange(len(layer.cells), dtype=np.int32)
        self.synapses = self.connect(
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
                "strength": settings.strength * self.g_leak,
                "tau_trace": settings.trace_time * b2.second,
                "tau_recovery": settings.recovery_time * b2.second,
                "prior_spikes": settings.prior_spikes,
            },
        )
        self.feedback = self.connect(
            "channel_feedback",
            layer.cells,
            layer.channels,
            cells,
            cells % layer.columns,
            on_pre="activity_post += 1",
        )

        self.cells = self.neurons(
            "recall",
            RECALL_CELLS,
            self.settings.conjunctive.membrane_time,
            gain=settings.output_gain * self.g_leak,
            background=settings.output_background,
        )
        self.cells.activity = b2.linked_var(layer.channels, "activity")
        reseating = self.connect(
            "reseating",
            self.cells,
            sheets.inputs,
            columns,
            layer.column_sheet,
            model=each("phase@ : 1 (constant)", TUNED),
            on_pre="recalled0_post += 1" + each("recalled@_post += phase@", TUNED),
        )
        vectors = np.tile(layer.vectors, (len(self.circuit.objects), 1))
        modes.assign(reseating, "phase", waves(sheets.tori[-1].phases(vectors)))
        self.plastic["weight"] = self.synapses, "w"

    def pace(self, state: BrainState, theta: Theta) -> None:
        self.synapses.post.active = self.circuit.conjunctive.learning
        self.synapses.pre.active = theta is Theta.RECALL and self.circuit.experiment.controls.recurrence
        self.feedback.active = theta is Theta.RECALL

    def erase(self, index: int) -> None:
        """An object's synapses and learning rates start afresh."""
        layer = self.circuit.conjunctive
        own = layer.populations[index].indices
        self._weights[own] = array(layer.cells, "encoded")[own] = array(layer.cells, "trace")[own] = 0

    def memories(self) -> dict[str, Any]:
        """The synapses whose weight is not zero, by the ids of each object's conjunctive cells."""
        layer, tables = self.circuit.conjunctive, dict[str, Any]()
        for name, cells in zip(self.circuit.objects, layer.populations, strict=True):
            weights = self._weights[cells.indices]
            pre, partner = np.nonzero(weights)
            row, channel = np.divmod(pre, len(layer.vectors))
            post = self._partners[row, partner] * len(layer.vectors) + channel
            tables |= {
                f"{name}/pre": pre.astype(np.int32),
                f"{name}/post": post.astype(np.int32),
                f"{name}/weight": weights[pre, partner],
            }
        return tables

    def remember(self, memories: Mapping[str, Any]) -> None:
        layer = self.circuit.conjunctive
        rank = np.zeros((layer.rows, layer.rows), int)
        np.put_along_axis(rank, self._partners, np.arange(self._partners.shape[1])[None], axis=1)
        for name, cells in zip(self.circuit.objects, layer.populations, strict=True):
            pre, post = memories[f"{name}/pre"], memories[f"{name}/post"]
            partner = rank[pre // len(layer.vectors), post // len(layer.vectors)]
            self._weights[cells.indices[pre], partner] = memories[f"{name}/weight"]

    @property
    def _weights(self) -> Any:
        """A live row for each presynaptic cell."""
        return array(self.synapses, "w").reshape(-1, self._partners.shape[1])
