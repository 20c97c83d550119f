"""Continuous attractors: the grid modules and one vector integrator for each object.

Recurrence is purely inhibitory and spares cells of like phase, so tonic excitation leaves one bump. Each
cell's output is shifted along its preferred direction; exciting one direction more moves the bump.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import brian2 as b2
import numpy as np
from numpy.typing import ArrayLike

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.seeds import stream
from neuromodel._util.torus import Torus, square_lattice, waves
from neuromodel.circuit import modes
from neuromodel.circuit.modes import TUNED, each, total
from neuromodel.circuit.part import Part
from neuromodel.circuit.states import BrainState, Theta
from neuromodel.circuit.wiring import all_pairs, link
from neuromodel.engine import array, declare_rows
from neuromodel.experiment.agent import MOVING, REPLAYING, Mode, Senses

CELLS = f"""
g_exc = tonic + tonic_x*direction_x + tonic_y*direction_y : siemens
g_inh = (net_inhibition + abs(net_inhibition)) * 0.5 : siemens
net_inhibition = g_explicit + inhibition0 + {total("inhibition@*phase@")} : siemens
tonic : siemens (linked)
tonic_x : siemens (linked)
tonic_y : siemens (linked)
{each("inhibition@ : siemens (linked)")}
{each("phase@ : 1 (linked)", TUNED)}
direction_x : 1 (linked)
direction_y : 1 (linked)
row : integer (constant)
column : integer (constant)
"""

TUNING = each("phase@ : 1 (constant)", TUNED) + "direction_x : 1 (constant)\ndirection_y : 1 (constant)"

# Slow synapses integrate walking with little drift; fast ones keep up with replay. The slow ones hold still
# meanwhile, and so bring the bump back afterwards.
RECURRENCE = """
dslow@/dt = -slow@ * ((1 - replaying)/tau_slow + (1 - enabled)/tau_clear) : Hz
dfast@/dt = -fast@ / tau_fast : Hz
recurrent@ = replaying*fast@ + (1 - replaying)*slow@ : Hz
"""
JUMPS = "slow_jump : Hz (constant)\nfast_jump : Hz (constant)\n"
TRANSMIT = """
slow@_post += (1 - replaying_post) * output@ * slow_jump
fast@_post += fast_jump * output@
"""

INPUTS = f"""
{each(RECURRENCE)}
{each("dreadout@/dt = -readout@ / tau_readout : Hz")}
{each("drecalled@/dt = -recalled@ * (1/tau_recalled + wiping) : 1")}

# A vector sheet excites itself once it fires, so it stays silent until the sense or a recall ignites it.
ignition = clip(2*excited + slow0/sustaining_rate + recalled0 - 1, 0, 1) : 1
rhythm = 1 - theta_depth*theta_on*cos(2*pi*theta*(t - theta_start)) : 1
tonic = enabled * ignition * rhythm
    * (replaying*carried*replay_drive + (1 - replaying)*drive) : siemens (constant over dt)
tonic_x = tonic * push_x : siemens (constant over dt)
tonic_y = tonic * push_y : siemens (constant over dt)

# The senses and recall draw the bump by relieving inhibition around the phase that they signal. Their share
# of the input comes at the expense of the bump's own, which keeps the bump's shape, and so its answer to
# velocity.
{each("pull@ = tau_slow * (sensed@ + recall_pull*recalled@/(recalled0 + 1)) : 1")}
own_share = 1 / (1 + pull0) : 1 (constant over dt)
inhibition0 = uniform_weight * own_share * (factorised + pull0)*recurrent0 : siemens (constant over dt)
# The input is as deep as the bump's own, and deeper in a silent sheet, so that a new bump forms beneath it.
depth = coherence*recurrent0 + seeding*clip(1 - recurrent0/forming_rate, 0, 1) : Hz
{each("tuned@ = factorised*recurrent@ + pull@*depth : Hz", TUNED)}
{each("inhibition@ = -tuned_weight * own_share * tuned@ : siemens (constant over dt)", TUNED)}

{each("sensed@ : Hz")}
push_x : 1
push_y : 1
enabled : 1
excited : 1
carried : 1
recall_pull : Hz (shared)
wiping : Hz (shared)
replaying : 1 (shared)
theta_on : 1 (shared)
theta_start : second (shared)
tau_slow : second (constant)
tau_fast : second (constant)
theta_depth : 1 (constant)
"""

# With explicit synapses each cell integrates its own recurrent input, under the same equations.
EXPLICIT = (
    RECURRENCE.replace("@", "")
    + """
g_explicit = weight_unit * own_share * recurrent : siemens
own_share : 1 (linked)
replaying : 1 (linked)
enabled : 1 (linked)
tau_slow : second (linked)
tau_fast : second (linked)
"""
)

SENSED = modes.names("sensed", TUNED)
DIRECTIONS = np.array([[1.0, 0], [0, 1], [-1, 0], [0, -1]])
# A lit vector sheet fires at over LIT_RATE. A sheet's spikes form a bump if their phases are this coherent.
LIT_RATE, LEAST_COHERENCE = 1.0, 0.45


class Sheets(Part):
    """A sheet for each grid module and then for each object, in a single group of cells."""

    def __init__(self, circuit: Any, grids: Mapping[str, Torus], objects: Mapping[str, Torus]) -> None:
        self.modules, self.tori = len(grids), (*grids.values(), *objects.values())
        self.names = [*grids, *(f"{name}_attractor" for name in objects)]
        self.silences = [*grids, *(f"{name}_vector" for name in objects)]
        super().__init__(circuit)

    def declare(self) -> None:
        side = self.settings.sheets.side
        self.size = 4 * side**2
        lattice = square_lattice(np.arange(side) / side)
        # Two lattices, half a step apart, leave a smoother landscape than one.
        self.phases = np.vstack([lattice, lattice + np.array([0.5 / side, 0])] * 2)
        self.directions = np.repeat(DIRECTIONS, side**2, axis=0)
        for index, (name, torus) in enumerate(zip(self.names, self.tori, strict=True)):
            grid = index < self.modules
            columns = {"spacing": torus.period, "orientation": torus.angle} | (
                {"module": index} if grid else {}
            )
            self.population(
                name,
                "grid" if grid else "attractor",
                index * self.size + np.arange(self.size),
                group="sheets",
                rate=4,
                phase=self.phases,
                direction=self.directions,
                **{column: np.full(self.size, value) for column, value in columns.items()},
            )
        self.synapse_count = len(self.tori) * self.size**2 * (self.settings.sheets.synapses != "factorised")

    def build(self) -> None:
        settings, tori = self.settings.sheets, self.tori
        factorised = settings.synapses == "factorised"
        shared = {
            "weight_unit": self.g_leak * settings.membrane_time * b2.second,
            "tau_clear": settings.clear_time * b2.second,
        }
        self.inputs = self._inputs(factorised, shared)
        self._live = self.drive(
            self.inputs,
            *(n for n in self.inputs.equations.parameter_names if not self.inputs.variables[n].constant),
        )
        self._wave_vectors = np.array([2 * np.pi * torus.directions / torus.wavelength for torus in tori])
        self._readouts = [array(self.inputs, name) for name in modes.names("readout")]

        tuning = self.pool("sheet_tuning", self.size, TUNING)
        tuning.direction_x, tuning.direction_y = self.directions.T
        modes.assign(tuning, "phase", waves(self.phases))
        equations = CELLS + ("g_explicit = 0*nS : siemens" if factorised else EXPLICIT)
        self.cells = self.neurons("sheets", equations, settings.membrane_time, **shared)
        self.cells.row, self.cells.column = np.divmod(np.arange(len(self.cells)), self.size)
        declare_rows(self.cells, self.size)
        link(self.cells, tuning, "column", "direction_x", "direction_y", *modes.names("phase", TUNED))
        link(self.cells, self.inputs, "row", "tonic", "tonic_x", "tonic_y", *modes.names("inhibition"))

        own = np.tile(waves(self.phases), (len(tori), 1))
        along = np.vstack([self.directions @ torus.directions.T for torus in tori])
        shifted = own * np.exp(1j * settings.shift * along)
        self._outputs(own, shifted)
        if not factorised:
            self._explicit_synapses(shifted)

    def enter(self, state: BrainState) -> None:
        memory, mode, objects = self.settings.memory, state.mode, np.arange(len(self.tori)) - self.modules
        pulls = {
            Mode.EXPLORE: memory.exploring_pull,
            Mode.NAVIGATE: memory.navigating_pull,
            Mode.REPLAY_CUE: self.settings.anchors.pull,
        }
        self.set(
            "enabled", [mode is not Mode.LIFTED and name not in state.silenced for name in self.silences]
        )
        self.set("carried", (objects < 0) | (objects == state.carried) | (state.carried is None))
        self.set("replaying", mode in REPLAYING)
        self.set("theta_on", mode in MOVING)
        self.set("theta_start", state.theta_start)
        self.set("recall_pull", pulls.get(mode, 0))

    def pace(self, state: BrainState, theta: Theta) -> None:
        self.set("wiping", self.settings.memory.wiping_rate * (theta is Theta.WIPE))

    def sense(self, senses: Senses, state: BrainState) -> None:
        count, modules, vector = len(self.tori), self.modules, self.settings.vector
        points, pulls, excited = np.zeros((count, 2)), np.zeros(count), np.arange(count) < modules
        if senses.position_cue is not None:
            points[:modules], pulls[:modules] = senses.position_cue, self.settings.grid.cue_pull
        for index, offset in senses.objects.items():
            points[modules + index], pulls[modules + index], excited[modules + index] = (
                offset,
                vector.sense_pull,
                True,
            )
        if state.remote and state.carried is not None:
            pulls[modules + state.carried] = vector.zero_pull * (state.mode is Mode.REPLAY_CUE)
            excited[modules + state.carried] = True
        self.draw(points, pulls)
        self.set("excited", excited)

    def expected(self, senses: Senses, state: BrainState) -> list[str]:
        return self.names[: self.modules] + [self.names[self.modules + index] for index in senses.objects]

    def faults(self, senses: Senses, state: BrainState) -> Iterator[str]:
        """An experimenter's check: the position cue says where a grid bump ought to be."""
        rates, bumps, enabled = self._readouts[0], self.readout(), self.get("enabled")
        shapeless = np.abs(bumps).mean(axis=1) <= LEAST_COHERENCE * rates
        lit = (np.arange(len(rates)) < self.modules) | (array(self.inputs, "slow0") > LIT_RATE)
        for sheet in np.flatnonzero(enabled * shapeless * lit * self.get("carried")):
            yield f"{self.names[sheet]} had no bump"
        if senses.position_cue is not None:
            match = (bumps * np.exp(-1j * self._wave_vectors @ senses.position_cue)).real.sum(axis=1)
            for sheet in np.flatnonzero((enabled * (match < 0))[: self.modules]):
                yield f"{self.names[sheet]} had lost the animal's place"

    def _inputs(self, factorised: bool, shared: dict[str, b2.Quantity]) -> b2.NeuronGroup:
        settings = self.settings.sheets
        inputs = self.pool(
            "sheet_inputs",
            len(self.tori),
            INPUTS,
            uniform_weight=settings.uniform_weight * shared["weight_unit"],
            tuned_weight=settings.tuned_weight * shared["weight_unit"],
            factorised=float(factorised),
            coherence=settings.coherence,
            seeding=settings.seeding * b2.Hz,
            forming_rate=settings.forming_rate * b2.Hz,
            sustaining_rate=settings.sustaining_rate * b2.Hz,
            drive=settings.drive * self.g_leak,
            replay_drive=settings.replay_drive * self.g_leak,
            theta=self.settings.theta * b2.Hz,
            tau_readout=settings.readout_time * b2.second,
            tau_recalled=self.settings.memory.output_time * b2.second,
            **shared,
        )
        inputs.carried = 1
        periods = np.array([torus.period for torus in self.tori])
        inputs.tau_slow_ = np.minimum(
            settings.slow_stride * periods / settings.design_speed, settings.longest_slow
        )
        inputs.tau_fast_ = np.minimum(
            settings.fast_stride * periods / settings.replay_design_speed, settings.longest_fast
        )
        inputs.theta_depth = settings.theta_depth * np.minimum(
            1, settings.follows_theta / inputs.tau_slow_[:]
        )
        return inputs

    def _outputs(self, own: Floats, shifted: Floats) -> None:
        """Each cell's one synapse, on the modes of its sheet."""
        sheet = self.cells.row[:]
        outputs = self.connect(
            "sheet_outputs",
            self.cells,
            self.inputs,
            np.arange(len(sheet)),
            sheet,
            model=JUMPS + each("output@ : 1 (constant)\nunshifted@ : 1 (constant)", TUNED),
            on_pre=each(TRANSMIT) + each("readout@_post += readout_jump * unshifted@"),
            namespace={
                "readout_jump": b2.Hz / (self.size * self.settings.sheets.readout_time),
                "output0": 1.0,
                "unshifted0": 1.0,
            },
        )
        modes.assign(outputs, "output", shifted)
        modes.assign(outputs, "unshifted", own)
        self._set_jumps(outputs, sheet)

    def _explicit_synapses(self, shifted: Floats) -> None:
        settings = self.settings.sheets
        self.cells.replaying = b2.linked_var(self.inputs, "replaying")
        link(self.cells, self.inputs, "row", "own_share", "enabled", "tau_slow", "tau_fast")
        source, target = all_pairs(self.size, self.size, len(self.tori))
        overlap = (shifted @ waves(self.phases).conj().T).real
        weights = settings.uniform_weight - settings.tuned_weight * overlap.ravel()
        if settings.synapses == "shuffled":
            stream(self.circuit.experiment.seed, "shuffled weights").shuffle(weights)
        synapses = self.connect(
            "sheet_recurrence",
            self.cells,
            self.cells,
            source,
            target,
            model=JUMPS + "output : 1 (constant)",
            on_pre=TRANSMIT.replace("@", ""),
        )
        synapses.output = weights
        self._set_jumps(synapses, source // self.size)

    def _set_jumps(self, synapses: b2.Synapses, sheet: Ints) -> None:
        synapses.slow_jump_ = (1 / (self.size * self.inputs.tau_slow_[:]))[sheet]
        synapses.fast_jump_ = (1 / (self.size * self.inputs.tau_fast_[:]))[sheet]

    def set(self, name: str, values: ArrayLike) -> None:
        """Set one of the parameters in ``INPUTS``, in SI units."""
        self._live[name][:] = values

    def get(self, name: str) -> Floats:
        return self._live[name]

    def clear(self, sheet: int) -> None:
        """Make a sheet forget its bump at once."""
        for name in (*modes.names("slow"), *modes.names("recalled")):
            array(self.inputs, name)[sheet] = 0

    def push(self, pushes: Floats) -> None:
        """Favour the cells that prefer one direction, by one vector for each sheet."""
        self.set("push_x", pushes[:, 0])
        self.set("push_y", pushes[:, 1])

    def draw(self, points: Floats, pulls: Floats) -> None:
        """Draw each bump towards a point, at a rate in 1/s."""
        angles = (self._wave_vectors @ points[:, :, None])[..., 0]
        tuned = pulls[:, None] * modes.components(np.exp(1j * angles))
        self.set("sensed0", pulls)
        for name, values in zip(SENSED, tuned.T, strict=True):
            self.set(name, values)

    def readout(self) -> Floats:
        """The three waves of each sheet's recent spikes, as complex rates."""
        tuned = np.column_stack(self._readouts[1:])
        return tuned[:, :3] + 1j * tuned[:, 3:]
