"""The Hopfield-style memory: plastic synapses among conjunctive cells, and the cells that read a recall out.

Synapses join cells that share a vector channel and differ in module, so a channel stores the combinations of
grid phases at which it was active. They strengthen when both cells fire by coincidence, and weaken when the
channel is recalled although its vector is known to be wrong. A recall cell fires only if its channel has
plateaus in every module, so a code that was never stored recalls nothing.
"""

from collections.abc import Mapping
from functools import reduce
from typing import Any

import brian2 as b2
import numpy as np

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.torus import waves
from neuromodel.circuit import modes
from neuromodel.circuit.modes import TUNED, each
from neuromodel.circuit.part import ObjectPart
from neuromodel.circuit.states import BrainState
from neuromodel.circuit.wiring import all_pairs
from neuromodel.engine import array

TRANSMIT = "recurrent_post += w * transmitted_pre"
# The rule of the settings writes only for a spike that coincident input caused.
LEARN = """
presynaptic_trace = eligibility_pre * exp(-since_spike_pre / tau_trace)
before = w
{rule}
w = before + int(potentiation > 0)*(w - before) - depression*presynaptic_trace*before
"""
INHERITED_INPUT = 0.7
"""What a vector channel gets from its own vector."""
CEILING = 8.0
"""Inhibition among recall cells saturates at so many leak conductances."""


def recall_cells(modules: range) -> str:
    least = reduce(lambda rest, module: f"clip(evidence{module}, 0, {rest})", modules, "1")
    decays = each("devidence@/dt = -evidence@ / tau_evidence : 1", modules)
    return f"g_exc = gain * {least} : siemens\ndg_inh/dt = -g_inh / tau_evidence : siemens{decays}"


class Memory(ObjectPart):
    def declare(self) -> None:
        layer = self.circuit.conjunctive
        for index, name in enumerate(self.circuit.objects):
            cells = index * len(layer.vectors) + np.arange(len(layer.vectors))
            rate = 400 / len(cells)
            self.population(
                f"{name}_recall", "recall", cells, group="recall", rate=rate, channel_vector=layer.vectors
            )
        self._joined = layer.rows.module[:, None] != layer.rows.module
        self.synapse_count = self.plastic_count = layer.columns * int(self._joined.sum())

    def build(self) -> None:
        settings, layer, integrators = (
            self.settings.memory,
            self.circuit.conjunctive,
            self.circuit.integrators,
        )
        columns, cells = np.arange(layer.columns, dtype=np.int32), np.arange(len(layer.cells), dtype=np.int32)
        # Every column repeats one pattern of rows.
        targets = [
            np.flatnonzero(row).astype(np.int32) * layer.columns + columns[:, None] for row in self._joined
        ]
        self._counts = np.repeat(self._joined.sum(axis=1), layer.columns)
        self.synapses = self.connect(
            "memory",
            layer.cells,
            layer.cells,
            np.repeat(cells, self._counts),
            np.concatenate(targets, axis=None),
            model="w : 1",
            dtype={"w": np.float32},
            on_pre=TRANSMIT,
            on_post=LEARN.format(rule=settings.rule),
            delay=dict.fromkeys(("pre", "post"), self.settings.membrane.delay * b2.second),
            namespace={"tau_trace": settings.trace_time * b2.second},
        )

        modules = range(integrators.modules)
        self.cells = self.neurons(
            "recall",
            recall_cells(modules),
            self.settings.conjunctive.membrane_time,
            gain=settings.output_gain * self.g_leak,
            tau_evidence=settings.evidence_time * b2.second,
        )
        self.connect(
            "recall_rivalry",
            self.cells,
            self.cells,
            *all_pairs(len(layer.vectors), len(layer.vectors), len(self.circuit.objects)),
            on_pre="g_inh_post += rivalry * (1 - g_inh_post/ceiling)",
            namespace={"rivalry": settings.rivalry * self.g_leak, "ceiling": CEILING * self.g_leak},
        )
        testifying = self.connect(
            "testifying",
            layer.cells,
            self.cells,
            cells,
            cells % layer.columns,
            model="module : integer (constant)",
            on_pre=each("evidence@_post += testimony_pre * int(module == @)", modules),
        )
        testifying.module = layer.rows.module[cells // layer.columns]
        reseating = self.connect(
            "reseating",
            self.cells,
            integrators.inputs,
            columns,
            layer.column_sheet,
            model=each("phase@ : 1 (constant)", TUNED),
            on_pre="recalled0_post += 1" + each("recalled@_post += phase@", TUNED),
        )
        vectors = np.tile(layer.vectors, (len(self.circuit.objects), 1))
        modes.assign(reseating, "phase", waves(integrators.tori[-1].phases(vectors)))

    def enter(self, state: BrainState) -> None:
        super().enter(state)
        self.synapses.post.active &= self.circuit.conjunctive.learning
        self.synapses.pre.active &= self.circuit.experiment.controls.recurrence

    def memories(self) -> dict[str, Any]:
        """The synapses whose weight is not zero, by the ids of each object's conjunctive cells."""
        layer, weights = self.circuit.conjunctive, array(self.synapses, "w")
        kept, count, tables = np.flatnonzero(weights), len(layer.vectors), dict[str, Any]()
        ends = [array(self.synapses, name)[kept] for name in ("i", "j")]
        pre, post = (end // layer.columns * count + end % count for end in ends)
        for index, (name, cells) in enumerate(zip(self.circuit.objects, layer.populations, strict=True)):
            own = ends[0] % layer.columns // count == index
            tables |= {
                f"{name}/pre": pre[own].astype(np.int32),
                f"{name}/post": post[own].astype(np.int32),
                f"{name}/weight": weights[kept[own]],
                f"{name}/stored": array(layer.cells, "stored")[cells.indices],
            }
        return tables

    def remember(self, memories: Mapping[str, Any]) -> None:
        layer = self.circuit.conjunctive
        starts, ranks = np.cumsum(self._counts) - self._counts, np.cumsum(self._joined, axis=1) - 1
        for name, cells in zip(self.circuit.objects, layer.populations, strict=True):
            if f"{name}/inherited_phase" in memories:
                pre, post, weight, stored = self._storing(
                    *(memories[f"{name}/inherited_{n}"] for n in ("phase", "vector"))
                )
            else:
                pre, post, weight, stored = (
                    memories[f"{name}/{n}"] for n in ("pre", "post", "weight", "stored")
                )
            rank = ranks[pre // len(layer.vectors), post // len(layer.vectors)]
            array(self.synapses, "w")[starts[cells.indices[pre]] + rank] = weight
            array(layer.cells, "stored")[cells.indices] = stored

    def _storing(self, phases: Floats, vectors: Floats) -> tuple[Ints, Ints, Floats, Floats]:
        """The weights that hold pairs of a grid code and a vector, which another circuit learned."""
        layer, own, memory = self.circuit.conjunctive, self.settings.conjunctive, self.settings.memory
        channels = INHERITED_INPUT * layer.tuning(vectors)
        weights = np.zeros((len(layer.vectors), *self._joined.shape), np.float32)
        for rows, inputs in zip(layer.rows.inputs(phases, own.grid_threshold), channels, strict=True):
            written = np.clip(
                memory.learning_rate * (np.outer(inputs, rows) - memory.least_coincidence), 0, 1
            )
            at = written.any(axis=1)
            weights[at] = np.maximum(weights[at], np.minimum(written[at, :, None], written[at, None]))
        channel, pre, post = np.nonzero(weights * self._joined)
        stored = np.diagonal(weights, axis1=1, axis2=2).T.ravel()
        return (
            pre * len(weights) + channel,
            post * len(weights) + channel,
            weights[channel, pre, post],
            stored,
        )
