"""Anchor cells: the memory from an object back to the grid code, and the choice of where a replay starts.

An object has one for each room. It fires at a touch, and its synapses learn the grid code and the sensed
offset. As a ripple begins, the anchor cells compete with each other and with a cell that stands for here. If
an anchor wins, it draws the sweepers to its object, and the replay carries that object's vector from there.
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
from neuromodel.circuit.wiring import all_pairs, link, rectified
from neuromodel.engine import array
from neuromodel.experiment.agent import REPLAYING, Action, Mode, Senses

ANCHOR = f"""
bid = present*int(encoded > 0)*(drive + keenness*interest + presence*touching + whimsy*whim) : siemens
rival = is_here * (here + whimsy*whim) : siemens
g_exc = present*drive*(theta_on*touching + 2*cued) + own_replay*{rectified("(bid + rival)")} : siemens
g_inh = own_replay * rivalry * rivals : siemens
drivals/dt = -rivals / tau_synapse : 1
dwinning/dt = -winning / tau_synapse : 1
dwhim/dt = -whim/tau_whim + sqrt(2/tau_whim)*xi_whim : 1
dinterest/dt = present*touching*(1 - interest)/tau_synapse - interest/tau_interest : 1
dsurprise/dt = -surprise / tau_surprise : 1
storing = learning * theta_on * touching : 1 (constant over dt)
starting = arousal * int(encoded > 0) : 1 (constant over dt)
encoded : 1
touching : 1
cued : 1
learning : 1 (shared)
is_here : 1 (constant)
room : integer (constant)
present : 1 (linked)
theta_on : 1 (linked)
arousal : 1 (linked)
own_replay : 1 (linked)
"""

# A synapse on a grid sheet learns its code, and one on the object's own sheet the sensed offset. With no
# position cue, a stored code is more to be trusted than the present one, and corrects it.
SYNAPSE = f"""
{each("w@ : 1", TUNED)}
{each("now@ = grid*code@_post + (1 - grid)*sensed@_post/(sensed0_post + 0.01*Hz) : 1", TUNED)}
grid : 1 (constant)
familiar : 1 (constant)
"""
TRANSMIT = f"""
correcting = grid * int(sensed0_post == 0*Hz and encoded_pre > settled)
size = sqrt({total("w@*w@")} * {total("now@*now@")})
mismatch = (familiar*size - {total("w@*now@")}) / 3
sure = int(sensed0_post > 0*Hz or (grid == 1 and correcting == 0))
rate = storing_pre * sure * (1/(encoded_pre + 1) + slowest)
{each("w@ += rate * (now@ - w@)", TUNED)}
surprise_pre += storing_pre * grid * (1 - correcting) * {rectified("mismatch")}
recalled0_post += correcting * touching_pre
{each("recalled@_post += correcting * touching_pre * w@", TUNED)}
remembered0_post += starting_pre
{each("remembered@_post += starting_pre * w@", TUNED)}
"""

SETTLED = 30
"""The spikes in which an anchor cell first learns its place."""
WHIM_TIME = 0.5
"""Time constant of the fluctuations in each cell's excitability, s."""


class Anchors(ObjectPart):
    def declare(self) -> None:
        self.rooms, count = self.circuit.experiment.world.rooms, len(self.circuit.objects)
        for index, name in enumerate(self.circuit.objects):
            cells = index * self.rooms + np.arange(self.rooms)
            self.population(f"{name}_anchor", "anchor", cells, group="anchor", rate=20)
        self.population("here", "anchor", np.array([count * self.rooms]), group="anchor", rate=5)
        self.object = np.arange(count * self.rooms + 1) // self.rooms
        """Of each cell. That of the cell for here is one past the last."""

    def build(self) -> None:
        circuit, settings, g_leak = self.circuit, self.settings.anchors, self.g_leak
        self.cells = self.neurons(
            "anchor",
            ANCHOR,
            settings,
            reset="winning += 1",
            drive=settings.drive * g_leak,
            keenness=settings.interest * g_leak,
            presence=settings.presence * g_leak,
            here=settings.here * g_leak,
            whimsy=settings.fluctuation * g_leak,
            rivalry=settings.rivalry * g_leak,
            tau_synapse=settings.synapse_time * b2.second,
            tau_whim=WHIM_TIME * b2.second,
            tau_interest=settings.interest_time * b2.second,
            tau_surprise=settings.surprise_time * b2.second,
        )
        self.cells.room = np.arange(len(self.cells)) % self.rooms
        self.cells.is_here = self.object == len(circuit.objects)
        link(self.cells, circuit.context.gates, "room", "present")
        circuit.rhythms.reach(self.cells, "theta_on", "arousal", "own_replay")
        self._live = self.drive(self.cells, "touching", "cued", "learning")
        self._winning, self._remote = array(self.cells, "winning"), array(circuit.rhythms.signals, "remote")

        source, target = all_pairs(len(self.cells), len(self.cells))
        rival = source != target
        self.connect(
            "anchor_rivalry", self.cells, self.cells, source[rival], target[rival], on_pre="rivals_post += 1"
        )
        self._onto_sheets()
        # After the synapses above, which take their learning rate from this count.
        code = "from_object_post += starting_pre; encoded_pre += storing_pre"
        self.converge("anchoring_start", self.cells, circuit.rhythms.signals, code)

    def _onto_sheets(self) -> None:
        settings, sheets = self.settings.anchors, self.circuit.integrators
        anchor, sheet = np.divmod(np.arange((len(self.cells) - 1) * (sheets.modules + 1)), sheets.modules + 1)
        grid = sheet < sheets.modules
        sheet[~grid] += self.object[anchor[~grid]]
        self.synapses = self.connect(
            "anchoring",
            self.cells,
            sheets.inputs,
            anchor,
            sheet,
            model=SYNAPSE,
            on_pre=TRANSMIT,
            namespace={"slowest": settings.slowest_learning, "settled": SETTLED},
        )
        self.synapses.grid = grid
        wavelengths = np.array([torus.wavelength for torus in sheets.tori])[sheet]
        # The match of two codes that are the tolerance apart, averaged over directions.
        self.synapses.familiar = j0(2 * np.pi * settings.tolerance * sheets.tori[0].period / wavelengths)

    def enter(self, state: BrainState) -> None:
        super().enter(state)
        self._live["learning"][:] = state.learning and state.mode is Mode.EXPLORE
        self._live["cued"][:] = (state.remote and state.mode in REPLAYING) * (self.object == state.carried)

    def sense(self, senses: Senses, state: BrainState) -> None:
        sheets, touching = self.circuit.integrators, self._live["touching"]
        touching[:] = 0
        for index, offset in senses.objects.items():
            near = np.hypot(*offset) < self.settings.anchors.contact
            touching[self.object == index] = near * sheets.get("enabled")[sheets.modules + index]

    def act(self, senses: Senses, state: BrainState, action: Action) -> None:
        if state.quiet and action.state is Mode.REPLAY and self._remote[0] > 0.5:
            action.remote, action.carried = True, int(self.object[self._winning[:-1].argmax()])

    def memories(self) -> dict[str, Any]:
        return {f"{name}/anchor": np.hstack(self._learned(i)) for i, name in enumerate(self.circuit.objects)}

    def remember(self, memories: Mapping[str, Any]) -> None:
        for index, name in enumerate(self.circuit.objects):
            count, *weights = self._learned(index)
            count[:], saved = np.hsplit(memories[f"{name}/anchor"], [1])
            for values, own in zip(weights, np.hsplit(saved, len(weights)), strict=True):
                values[:] = own

    def _learned(self, index: int) -> list[Any]:
        """Live views, with a row for each room, of an object's spike counts and of its weights on each
        mode."""
        counts, count = array(self.cells, "encoded")[:-1], len(self.circuit.objects)
        weights = (array(self.synapses, name) for name in modes.names("w", TUNED))
        return [values.reshape(count, self.rooms, -1)[index] for values in (counts, *weights)]
