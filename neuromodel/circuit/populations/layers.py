"""What the place and the conjunctive layer share: rows of pyramidal cells, each row with one grid channel.

A channel is the input that a row has from one module, at one phase. It is near 1 under the bump, and nothing
elsewhere or if the module is silent.
"""

from collections.abc import Sequence
from typing import Any

import brian2 as b2
import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.seeds import stream
from neuromodel._util.torus import square_lattice, waves
from neuromodel.circuit import modes
from neuromodel.circuit.modes import TUNED, each, total
from neuromodel.circuit.part import Part
from neuromodel.circuit.wiring import link
from neuromodel.engine import declare_rows
from neuromodel.settings.hippocampus import Layer

CHANNELS = f"""
match = ({total("code@*phase@")}/3 - threshold) / (1 - threshold) : 1
dgrid_input/dt = (signalling*clip(match, 0, 1) - grid_input) / tau_channel : 1
{each("code@ : 1 (linked)", TUNED)}
{each("phase@ : 1 (constant)", TUNED)}
signalling : 1 (linked)
threshold : 1 (constant)
sheet : integer (constant)
"""

CELLS = """
g_exc = tonic + sharp_wave_weight*sharp_wave + g_dendrites : siemens
g_inh = basket_weight * basket_rate : siemens
tonic : siemens (constant)
sharp_wave : Hz (linked)
basket_rate : Hz (linked)
grid_input : 1 (linked)
row : integer (constant)
column : integer (constant)
"""


class Rows:
    """Grid channels, module by module, with so many along each side of each module's torus."""

    def __init__(self, sides: Sequence[int]) -> None:
        self.sides = np.array(sides)
        self.module = np.repeat(np.arange(len(sides)), self.sides**2)
        self.phase = np.vstack([square_lattice(np.arange(side) / side) for side in sides])
        self.size = len(self.module)

    def thresholds(self, first: float) -> Floats:
        """Each channel is as much narrower than those of the first module as its own module has more."""
        return 1 - (1 - first) * (self.sides[0] / self.sides[self.module]) ** 2

    def inputs(self, phases: Floats, first: float) -> Floats:
        """The steady input of each channel, for bumps at these phases of shape (..., modules, 2)."""
        match = (waves(phases)[..., self.module, :] * waves(self.phase).conj()).real.mean(axis=-1)
        return np.maximum(match - self.thresholds(first), 0) / (1 - self.thresholds(first))


def grid_channels(part: Part, name: str, rows: Rows, own: Layer, more: str = "", **constants: Any) -> Any:
    tau = own.grid_time * b2.second
    pool = part.pool(f"{name}_rows", rows.size, CHANNELS + more, single=True, tau_channel=tau, **constants)
    pool.sheet, pool.threshold = rows.module, rows.thresholds(own.grid_threshold)
    modes.assign(pool, "phase", waves(rows.phase))
    link(pool, part.circuit.sweepers.inputs, "sheet", "signalling", *modes.names("code", TUNED))
    return pool


def pyramidal_cells(
    part: Part, name: str, channels: b2.NeuronGroup, own: Layer, dendrites: str, reset: str, **constants: Any
) -> b2.NeuronGroup:
    """A layer whose equations give ``g_dendrites``. Sharp waves excite it, and basket cells hold it in
    check."""
    ripples, weight = part.circuit.ripples, part.g_leak * b2.second
    constants |= {"sharp_wave_weight": own.sharp_wave * weight, "basket_weight": own.inhibition * weight}
    cells = part.neurons(name, CELLS + dendrites, own, reset, **constants)
    columns = len(cells) // len(channels)
    cells.row, cells.column = np.divmod(np.arange(len(cells)), columns)
    spread = stream(part.circuit.experiment.seed, f"{name} excitability").standard_normal(len(cells))
    cells.tonic = own.tonic * np.clip(1 + own.spread * spread.clip(-2.5, 2.5), 0, None) * part.g_leak
    declare_rows(cells, columns)
    link(cells, channels, "row", "grid_input")
    ripples.reach(cells, "sharp_wave", "basket_rate")
    part.converge(f"{name}_feedback", cells, ripples.feedback, "fed_back_post += weight", weight=own.feedback)
    return cells
