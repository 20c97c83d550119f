"""Continuous attractors of excitatory cells and interneurons, on a torus of phases.

Each phase has an interneuron, and an excitatory cell for each preferred direction. Excitatory cells excite
the interneurons near their own phase, which inhibit every other phase, so tonic excitation leaves one bump. A
cell's output is shifted along its direction, and so exciting one direction more moves the bump.

With c the sum of three cosines of the difference in phase, from -1.5 to 3, the weights are ``excitation``
times (1.5 + c) and ``inhibition`` times (``uniformity`` - c). Neither is ever negative.
"""

from collections.abc import Mapping
from typing import Any, ClassVar

import brian2 as b2
import numpy as np
from numpy.typing import ArrayLike

from neuromodel._util.arrays import Floats
from neuromodel._util.seeds import stream
from neuromodel._util.torus import Torus, ring, square_lattice, waves
from neuromodel.circuit import modes
from neuromodel.circuit.modes import TUNED, each, total
from neuromodel.circuit.part import Part
from neuromodel.circuit.states import BrainState
from neuromodel.circuit.wiring import all_pairs, link
from neuromodel.engine import array, declare_rows
from neuromodel.experiment.agent import Mode, Senses
from neuromodel.settings.attractors import COARSE, FINE, Attractor

EXCITATORY = """
g_exc = tonic + tonic_x*direction_x + tonic_y*direction_y + afferent : siemens
g_inh : siemens (linked)
afferent : siemens (linked)
tonic : siemens (linked)
tonic_x : siemens (linked)
tonic_y : siemens (linked)
direction_x : 1 (linked)
direction_y : 1 (linked)
sheet : integer (constant)
site : integer (constant)
direction : integer (constant)
"""

# What every cell and site reads: its sheet's variables, and its own phase.
PLACED = each("phase@ : 1 (linked)", TUNED) + "sheet : integer (constant)\ncolumn : integer (constant)\n"

INTERNEURONS = f"""
g_exc = explicit + exciting0 + {total("exciting@*phase@")} : siemens
g_inh : siemens (linked)
{each("exciting@ : siemens (linked)")}
{PLACED}
"""

# The cells of one phase have the same synapses, which are therefore summed once for all of them.
SITES = f"""
inhibited = explicit + inhibiting0 - {total("inhibiting@*phase@")} : siemens
g_inh = clip(inhibited, 0*nS, ceiling) : siemens (constant over dt)
afferent = afferent0 + {total("afferent@*phase@")} : siemens (constant over dt)
{each("inhibiting@ : siemens (linked)")}
{each("afferent@ : siemens (linked)")}
{PLACED}
"""

WAVE = """
strength@ = sqrt(readout@**2 + readout#**2) + 1e-6*Hz : Hz
code@ = readout@ / strength@ : 1 (constant over dt)
code# = readout# / strength@ : 1 (constant over dt)
"""

# The recent spikes of each sheet, as modes. Each kind of sheet adds what drives it.
SYNAPSES = f"""
{each("dexcited@/dt = -excited@ * (1/tau_excitation + (1 - enabled)/tau_readout) : Hz")}
{each("dinhibited@/dt = -inhibited@ / tau_inhibition : Hz")}
{each("dreadout@/dt = -readout@ / tau_readout : Hz")}
dprompted/dt = -prompted / tau_prompt : Hz
dmutually/dt = -mutually / tau_mutual : Hz

# What other populations read: feedforward inhibition divides each wave by its own strength.
{"".join(WAVE.replace("@", str(wave)).replace("#", str(wave + 3)) for wave in (1, 2, 3))}
signalling = clip((strength1 + strength2 + strength3)/(3*faintest) - 1, 0, 1) : 1 (constant over dt)

{each("heard@ = own_share*factorised*excited@ + cue@ : Hz")}
exciting0 = bias + 1.5*excitation*heard0 + prompt*prompted : siemens (constant over dt)
{each("exciting@ = excitation * heard@ : siemens (constant over dt)", TUNED)}
inhibiting0 = factorised * uniformity * inhibition * inhibited0 : siemens (constant over dt)
{each("inhibiting@ = factorised * inhibition * inhibited@ : siemens (constant over dt)", TUNED)}
g_mutual = clip(mutual * mutually, 0*nS, ceiling) : siemens (constant over dt)
tonic_x = tonic * push_x : siemens (constant over dt)
tonic_y = tonic * push_y : siemens (constant over dt)
excitation : siemens*second (constant)
tau_excitation : second (constant)
is_vector : 1 (constant)
enabled : 1
"""

EXCITE = f"""
{each("excited@_post += shifted@ / (cells*tau_excitation_post)")}
{each("readout@_post += read@ / (cells*tau_readout)")}
prompted_post += 1 / (cells*tau_prompt)
"""
INHIBIT = each("inhibited@_post += own@ / (sites*tau_inhibition)") + "mutually_post += 1 / (sites*tau_mutual)"

# With explicit synapses, each interneuron and each site integrates its own input.
NO_EXPLICIT = "explicit = 0*nS : siemens"
EXPLICIT_EXCITATION = """
explicit = own_share * excitation * summed : siemens
dsummed/dt = -summed / tau_excitation : Hz
own_share : 1 (linked)
excitation : siemens*second (linked)
tau_excitation : second (linked)
"""
EXPLICIT_INHIBITION = "explicit = inhibition * summed : siemens\ndsummed/dt = -summed / tau_inhibition : Hz"

CEILING = 10.0
"""Inhibition saturates at so many leak conductances."""
SLOWEST = 0.2
"""No synapse decays more slowly, s."""
LEAST_COHERENCE = 0.4
"""A sheet's spikes form a bump if their phases are this coherent."""


class Attractors(Part):
    """A sheet for each grid module and then for each object, in one group of cells and one of interneurons.

    A kind of sheet gives ``DRIVE``: equations for ``tonic``, ``bias``, ``push_x``, ``push_y``, ``own_share``
    and the modes of ``cue`` and ``afferent``.
    """

    GROUP: ClassVar[str]
    DIRECTIONS: ClassVar[int]
    DRIVE: ClassVar[str]

    def __init__(self, circuit: Any, grids: Mapping[str, Torus], objects: Mapping[str, Torus]) -> None:
        self.modules, self.tori = len(grids), (*grids.values(), *objects.values())
        self.codes = [*grids, *objects]
        self.wave_vectors = np.array([2 * np.pi * torus.directions / torus.wavelength for torus in self.tori])
        self.silences = [*grids, *(f"{name}_vector" for name in objects)]
        super().__init__(circuit)

    @property
    def own(self) -> Attractor:
        settings: Attractor = getattr(self.settings, self.GROUP)
        return settings

    def title(self, sheet: int) -> tuple[str, str]:
        """The name and the kind of a sheet's excitatory cells."""
        raise NotImplementedError

    def constants(self) -> dict[str, Any]:
        """The values of the names in ``DRIVE``."""
        raise NotImplementedError

    def haste(self) -> float:
        """The speed that the sheets are to follow, over that for which they were tuned."""
        return 1

    def lookahead(self) -> float:
        """The share of its shift with which a vector sheet's cell is read."""
        return 0

    def declare(self) -> None:
        side, self.directions = self.own.side, ring(self.DIRECTIONS)
        self.phases, self.sites = square_lattice(np.arange(side) / side), side**2
        self.size = self.sites * self.DIRECTIONS
        self.names = [self.title(sheet)[0] for sheet in range(len(self.tori))]
        for sheet, torus in enumerate(self.tori):
            columns: dict[str, Any] = {"spacing": torus.period, "orientation": torus.angle}
            columns |= {"module": sheet} if sheet < self.modules else {}
            columns = {column: np.full(self.size, value) for column, value in columns.items()}
            self.population(
                *self.title(sheet),
                sheet * self.size + np.arange(self.size),
                group=self.GROUP,
                rate=2.5,
                phase=np.tile(self.phases, (self.DIRECTIONS, 1)),
                direction=np.repeat(self.directions, self.sites, axis=0),
                **columns,
            )
            self.population(
                f"{self.names[sheet]}_interneurons",
                "interneuron",
                sheet * self.sites + np.arange(self.sites),
                group=f"{self.GROUP}_interneurons",
                rate=20,
                phase=self.phases,
            )
        self._explicit = self.settings.sheets.synapses != "factorised"
        self.synapse_count = len(self.tori) * (self.size + self.sites) * self.sites * self._explicit

    def build(self) -> None:
        name, count, explicit, constants = self.GROUP, len(self.tori), self._explicit, self.all_constants()
        self.inputs = self.pool(f"{name}_inputs", count, SYNAPSES + self.DRIVE, **constants)
        stored = self.inputs.equations.parameter_names - self.inputs.equations.subexpr_names
        self.inputs.is_vector = np.arange(count) >= self.modules
        self.drive(self.inputs, "enabled")
        self._live = {
            n: array(self.inputs, n) for n in stored if "linked" not in self.inputs.equations[n].flags
        }

        tuning = self.pool(f"{name}_phases", self.sites, each("phase@ : 1 (constant)", TUNED), single=True)
        modes.assign(tuning, "phase", waves(self.phases))
        ways = self.pool(f"{name}_directions", self.DIRECTIONS, "direction_x : 1\ndirection_y : 1")
        ways.direction_x, ways.direction_y = self.directions.T
        equations = SITES + (EXPLICIT_INHIBITION if explicit else NO_EXPLICIT)
        sites = self.pool(f"{name}_sites", count * self.sites, equations, single=True, **constants)
        equations = INTERNEURONS + (EXPLICIT_EXCITATION if explicit else NO_EXPLICIT)
        self.interneurons = self.neurons(f"{name}_interneurons", equations, self.settings.interneurons)
        for group in (sites, self.interneurons):
            group.sheet, group.column = np.divmod(np.arange(len(group)), self.sites)
            declare_rows(group, self.sites)
            link(group, tuning, "column", *modes.names("phase", TUNED))
        link(sites, self.inputs, "sheet", *modes.names("inhibiting"), *modes.names("afferent"))
        link(self.interneurons, self.inputs, "sheet", *modes.names("exciting"))
        self.interneurons.g_inh = b2.linked_var(self.inputs, "g_mutual", index="sheet")

        self.cells = self.neurons(name, EXCITATORY, self.own)
        sheet, direction, column = np.indices((count, self.DIRECTIONS, self.sites)).reshape(3, -1)
        self.cells.sheet, self.cells.direction, self.cells.site = (
            sheet,
            direction,
            sheet * self.sites + column,
        )
        declare_rows(self.cells, self.sites)
        link(self.cells, ways, "direction", "direction_x", "direction_y")
        link(self.cells, sites, "site", "g_inh", "afferent")
        link(self.cells, self.inputs, "sheet", "tonic", "tonic_x", "tonic_y")

        constants |= {"own0": 1.0, "read0": 1.0, "shifted0": 1.0}
        self._exciting = self._onto_modes("excitation", self.cells, EXCITE, "read shifted", constants)
        inhibiting = self._onto_modes("inhibition", self.interneurons, INHIBIT, "own", constants)
        modes.assign(inhibiting, "own", np.tile(waves(self.phases), (count, 1)))
        self.scale()
        if explicit:
            self._one_by_one(sites)

    def all_constants(self) -> dict[str, Any]:
        own, shared, weight = self.own, self.settings.sheets, self.g_leak * b2.second
        return self.constants() | {
            "factorised": float(not self._explicit),
            "cells": self.size,
            "sites": self.sites,
            "ceiling": CEILING * self.g_leak,
            "prompt": own.prompt * weight,
            "inhibition": own.inhibition * weight,
            "uniformity": own.uniformity,
            "mutual": own.mutual * weight,
            "tau_inhibition": own.inhibition_time * b2.second,
            "tau_prompt": shared.prompt_time * b2.second,
            "tau_mutual": shared.mutual_time * b2.second,
            "faintest": shared.faintest * b2.Hz,
            "tau_readout": shared.readout_time * b2.second,
        }

    @property
    def coarseness(self) -> Floats:
        """Where each sheet lies between the two periods that were tuned: 0 at the finer, and 1 from the
        coarser on."""
        periods = np.array([torus.period for torus in self.tori]) / self.haste()
        return np.log(np.minimum(periods, COARSE) / FINE) / np.log(COARSE / FINE)

    def slowness(self) -> Floats:
        """Beyond the coarsest period that was tuned, the synapses slow down, or noise would move a bump
        further."""
        return np.maximum([torus.period / self.haste() / COARSE for torus in self.tori], 1)

    def scale(self) -> None:
        """Suit each sheet's synapses to its period: the finer it is, the faster its bump must go round."""
        own, share = self.own, self.coarseness

        def between(fine: float, coarse: float) -> Floats:
            return fine ** (1 - share.clip(0)) * coarse ** share.clip(0)

        self.set("excitation", between(own.excitation, own.coarse_excitation) * self.settings.membrane.leak)
        # Below the finest period that was tuned, only the synapses become faster.
        times = between(own.excitation_time, own.coarse_excitation_time) * (COARSE / FINE) ** share.clip(
            max=0
        )
        self.set(
            "tau_excitation", np.clip(times * self.slowness(), self.settings.sheets.prompt_time, SLOWEST)
        )
        along = np.array([self.directions @ torus.directions.T for torus in self.tori])
        shifts = between(own.shift, own.coarse_shift)
        self._shifted, read = (
            (np.exp(1j * by[:, None, None] * along)[:, :, None] * waves(self.phases)).reshape(-1, 3)
            for by in (shifts, shifts * self.lookahead() / self.slowness() * self.get("is_vector"))
        )
        modes.assign(self._exciting, "read", read)
        modes.assign(self._exciting, "shifted", self._shifted)

    def _onto_modes(
        self, name: str, source: b2.NeuronGroup, code: str, prefixes: str, constants: Mapping[str, Any]
    ) -> b2.Synapses:
        """Each cell's one synapse, on the modes of its sheet."""
        return self.connect(
            f"{self.GROUP}_{name}",
            source,
            self.inputs,
            np.arange(len(source)),
            source.sheet[:],
            model="".join(each(prefix + "@ : 1 (constant)", TUNED) for prefix in prefixes.split()),
            on_pre=code,
            namespace=dict(constants),
        )

    def _one_by_one(self, sites: b2.NeuronGroup) -> None:
        link(self.interneurons, self.inputs, "sheet", "own_share", "excitation", "tau_excitation")
        own = waves(self.phases)
        excitation = 1.5 + (self._shifted @ own.conj().T).real
        inhibition = np.tile(self.own.uniformity - (own @ own.conj().T).real, (len(self.tori), 1))
        excitation /= self.size * np.repeat(self.get("tau_excitation"), self.size)[:, None]
        inhibition /= self.sites * self.own.inhibition_time
        for name, source, target, weights in (
            ("excitation", self.cells, self.interneurons, excitation),
            ("inhibition", self.interneurons, sites, inhibition),
        ):
            synapses = self.connect(
                f"{self.GROUP}_explicit_{name}",
                source,
                target,
                *all_pairs(len(source) // len(self.tori), self.sites, len(self.tori)),
                model="w : Hz (constant)",
                on_pre="summed_post += w",
            )
            if self.settings.sheets.synapses == "shuffled":
                rng = stream(self.circuit.experiment.seed, "shuffled weights")
                weights = rng.permuted(weights.reshape(len(self.tori), -1), axis=1)
            synapses.w_ = weights.ravel()

    def enter(self, state: BrainState) -> None:
        self.set(
            "enabled", [state.mode is not Mode.LIFTED and n not in state.silenced for n in self.silences]
        )

    def expected(self, senses: Senses, state: BrainState) -> list[str]:
        sheets = [*range(self.modules), *(self.modules + index for index in senses.objects)]
        return [self.names[sheet] + ending for sheet in sheets for ending in ("", "_interneurons")]

    def set(self, name: str, values: ArrayLike) -> None:
        """Set one of the sheets' parameters, in SI units."""
        self._live[name][:] = values

    def get(self, name: str) -> Floats:
        return self._live[name]

    def readout(self, synapses: str = "readout") -> Floats:
        """The three waves of each sheet's recent spikes, as complex rates."""
        tuned = np.column_stack([array(self.inputs, name) for name in modes.names(synapses, TUNED)])
        return tuned[:, :3] + 1j * tuned[:, 3:]
