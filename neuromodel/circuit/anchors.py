"""Anchor cells: the memory from an object's zero vector back to the grid code, and its test for novelty.

An anchor cell fires when the animal touches its object, and its synapses on the sheets learn their phases.
Fired later by the vector cells near zero, it draws the bumps there. If at a touch the grid code is far from
what it stored, the object has moved, and a novelty cell fires.
"""

import brian2 as b2
import numpy as np
from scipy.special import j0

from neuromodel.circuit.modes import TUNED, each, total
from neuromodel.circuit.neurons import Parts, rectified
from neuromodel.circuit.sheets import Sheets
from neuromodel.circuit.vector_cells import VectorCells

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

NOVELTY = """
g_exc = drive * surprise : siemens
g_inh = 0*nS : siemens
surprise : 1 (linked)
fired : 1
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

DRIVE = 0.4
"""Excitation by a touch, in leak conductances."""
ZERO_TIME, SURPRISE_TIME = 0.01 * b2.second, 0.06 * b2.second
NEAR_ZERO = 0.15
"""The length of the vectors whose cells excite an anchor, over the arena's side."""
SLOWEST_LEARNING = 0.005


class Anchors:
    def __init__(self, parts: Parts, sheets: Sheets, vector_cells: VectorCells, objects: int) -> None:
        settings, modules = parts.settings.anchors, parts.settings.grid.modules
        drive = DRIVE * parts.g_leak
        self.cells = parts.cells(
            "anchor",
            objects,
            ANCHOR,
            settings.membrane_time,
            reset="encoded += storing",
            drive=drive,
            tau_zero=ZERO_TIME,
            tau_surprise=SURPRISE_TIME,
        )
        self.novelty = parts.cells(
            "novelty", objects, NOVELTY, settings.membrane_time, reset="fired = 1", drive=drive
        )
        self.novelty.surprise = b2.linked_var(self.cells, "surprise")

        lengths = np.linalg.norm(vector_cells.vectors / vector_cells.vectors.max(), axis=1)
        sources = np.flatnonzero(np.tile(lengths < NEAR_ZERO, objects))
        self.zero = parts.synapses(
            "zero_vector",
            vector_cells.cells,
            self.cells,
            sources,
            sources // vector_cells.size,
            on_pre="at_zero_post += 0.3",
        )

        anchor, sheet = np.divmod(np.arange(objects * (modules + 1)), modules + 1)
        grid = sheet < modules
        sheet[~grid] += anchor[~grid]
        self.synapses = parts.synapses(
            "anchoring",
            self.cells,
            sheets.inputs,
            anchor,
            sheet,
            model=SYNAPSE,
            on_pre=TRANSMIT,
            namespace={"slowest": SLOWEST_LEARNING},
        )
        self.synapses.grid = grid
        wavelengths = np.array([torus.wavelength for torus in sheets.tori])[sheet]
        # The match of two codes that are the tolerance apart, averaged over directions.
        self.synapses.familiar = j0(2 * np.pi * settings.tolerance * sheets.tori[0].period / wavelengths)
        self.objects = [self.cells, self.novelty, self.zero, self.synapses]
