"""Anchor cells: the memory from an object's zero vector back to the grid code, and its test for novelty.

An anchor cell fires when the animal touches its object, and its synapses on the sheets learn their phases.
Fired later by the vector cells near zero, it draws the bumps there. If at a touch the grid code is far from
what it stored, the object has moved, and a novelty cell fires.
"""

from collections.abc import Mapping
from typing import Any

import brian2 as b2
import numpy as np
from scipy.special import j0

from neuromodel.circuit import modes
from neuromodel.circuit.modes import TUNED, each, total
from neuromodel.circuit.part import ObjectPart
from neuromodel.circuit.states import BrainState
from neuromodel.circuit.wiring import rectified
from neuromodel.engine import array
from neuromodel.experiment.agent import Mode, Senses

ANCHOR = """
g_exc = drive * (touching + cued*clip(at_zero, 0, 1.5)) : siemens
g_inh = 0*nS : siemens
dat_zero/dt = -at_zero / tau_zero : 1
dsurprise/dt = -surprise / tau_surprise : 1
storing = learning * int(surprise < 0.1) : 1 (constant over dt)
touching : 1
cued : 1
encoded : 1
learning : 1 (shared)
"""

# A synapse on a grid sheet learns its activity, and one on the object's own sheet the sensed offset.
SYNAPSE = f"""
{each("w@ : 1", TUNED)}
{each("now@ = (grid*readout@_post + (1 - grid)*sensed@_post) / scale : 1", TUNED)}
scale = grid*0.84*readout0_post + (1 - grid)*sensed0_post + 0.01*Hz : Hz
grid : 1 (constant)
familiar : 1 (constant)
"""
TRANSMIT = f"""
size = sqrt({total("w@*w@")} * {total("now@*now@")})
mismatch = (familiar*size - {total("w@*now@")}) / 3
rate = storing_pre * (1/(encoded_pre + 1) + slowest)
{each("w@ += rate * (now@ - w@)", TUNED)}
surprise_pre += learning_pre * grid * {rectified("mismatch")}
recalled0_post += cued_pre * int(encoded_pre > 0)
{each("recalled@_post += cued_pre * w@", TUNED)}
"""


class Anchors(ObjectPart):
    by_room = True
    novelty: b2.NeuronGroup

    def declare(self) -> None:
        for index, name in enumerate(self.circuit.objects):
            self.population(f"{name}_anchor", "anchor", np.array([index]), group="anchor", rate=5)

    def build(self) -> None:
        settings, sheets, vector_cells = self.settings.anchors, self.circuit.sheets, self.circuit.vector_cells
        objects, modules = len(self.circuit.objects), sheets.modules
        self.cells = self.neurons(
            "anchor",
            ANCHOR,
            settings.membrane_time,
            reset="encoded += storing",
            drive=settings.drive * self.g_leak,
            tau_zero=settings.zero_time * b2.second,
            tau_surprise=settings.surprise_time * b2.second,
        )
        self._live = self.drive(self.cells, "touching", "cued", "learning")
        self.stored = array(self.cells, "encoded")

        lengths = np.linalg.norm(vector_cells.vectors / vector_cells.vectors.max(), axis=1)
        sources = np.flatnonzero(np.tile(lengths < settings.near_zero, objects))
        self.zero = self.connect(
            "zero_vector",
            vector_cells.cells,
            self.cells,
            sources,
            sources // vector_cells.size,
            on_pre="at_zero_post += weight",
            namespace={"weight": settings.zero_weight},
        )

        anchor, sheet = np.divmod(np.arange(objects * (modules + 1)), modules + 1)
        grid = sheet < modules
        sheet[~grid] += anchor[~grid]
        self.synapses = self.connect(
            "anchoring",
            self.cells,
            sheets.inputs,
            anchor,
            sheet,
            model=SYNAPSE,
            on_pre=TRANSMIT,
            namespace={"slowest": settings.slowest_learning},
        )
        self.synapses.grid = grid
        wavelengths = np.array([torus.wavelength for torus in sheets.tori])[sheet]
        # The match of two codes that are the tolerance apart, averaged over directions.
        self.synapses.familiar = j0(2 * np.pi * settings.tolerance * sheets.tori[0].period / wavelengths)
        self.plastic = {"encoded": (self.cells, "encoded")} | {
            w: (self.synapses, w) for w in modes.names("w", TUNED)
        }

    def enter(self, state: BrainState) -> None:
        super().enter(state)
        self.zero.active = cueing = state.mode is Mode.REPLAY_CUE
        self._live["learning"][:] = state.learning and state.mode is Mode.EXPLORE
        self._live["cued"][:] = cueing & (np.arange(len(self.cells)) == state.carried)

    def sense(self, senses: Senses, state: BrainState) -> None:
        sheets, touching = self.circuit.sheets, self._live["touching"]
        touching[:] = 0
        for index, offset in senses.objects.items():
            touching[index] = sheets.get("enabled")[sheets.modules + index] * (
                np.hypot(*offset) < self.settings.anchors.contact
            )

    def erase(self, index: int) -> None:
        array(self.cells, "surprise")[index] = 0
        for values in self._learned(index):
            values[:] = 0

    def memories(self) -> dict[str, Any]:
        return {
            f"{name}/anchor": np.concatenate(self._learned(i)) for i, name in enumerate(self.circuit.objects)
        }

    def remember(self, memories: Mapping[str, Any]) -> None:
        for index, name in enumerate(self.circuit.objects):
            count, *weights = self._learned(index)
            count[:] = memories[f"{name}/anchor"][0]
            for values, saved in zip(
                weights, memories[f"{name}/anchor"][1:].reshape(len(weights), -1), strict=True
            ):
                values[:] = saved

    def _learned(self, index: int) -> list[Any]:
        """Live views of an anchor cell's spike count, and of its weights on each mode of its sheets."""
        return [array(*variable).reshape(len(self.cells), -1)[index] for variable in self.plastic.values()]
