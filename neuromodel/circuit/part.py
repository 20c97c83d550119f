"""A part of the circuit, declared once. Recording, lesions, checkpoints, saved memory and estimates
follow."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import brian2 as b2
import numpy as np
from numpy.typing import ArrayLike

from neuromodel._util.arrays import Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.progress import Progress
from neuromodel._util.seeds import stream
from neuromodel.circuit.neurons import neuron_model
from neuromodel.circuit.states import BrainState
from neuromodel.engine import array, connect, declare_single, euler
from neuromodel.experiment.agent import Action, Senses
from neuromodel.io.recording import Population
from neuromodel.settings.cells import Cell
from neuromodel.settings.circuit import CircuitSettings
from neuromodel.settings.neurons import Leaky

if TYPE_CHECKING:
    from neuromodel.circuit.network import Circuit


CELLS = 1000
"""The place of the cells in Brian2's order of updates, which is after every pool."""


@dataclass(frozen=True, eq=False)
class Cells:
    """A population, and where it lies in a Brian2 group. Populations of one design share a group, for
    speed."""

    population: Population
    group: str
    indices: Ints
    rate: float
    """Spikes a second that a cell fires on average, roughly."""


class Part:
    """One or more populations, with their synapses and their answer to each brain state.

    Write ``declare`` and ``build``. The other methods do nothing unless they are overridden.

    Parameters
    ----------
    circuit
        The circuit so far, whose parts this one may connect to.
    """

    synapse_count = 0
    """Roughly how many synapses it will build, for the estimate of memory,"""
    plastic_count = 0
    """and how many of them learn."""
    silences: Sequence[str] = ()
    """The populations that it silences itself, in ``enter``, so that they also forget what they held."""

    def __init__(self, circuit: Circuit) -> None:
        self.circuit = circuit
        self.populations: list[Cells] = []
        self.objects: list[b2.BrianObject] = []
        self.plastic: dict[str, tuple[b2.Group, str]] = {}
        """What it learns, as a group and a variable, by its path under the dataset's /memory:
        "mine/weight"."""
        self.driven: list[tuple[b2.Group, str]] = []
        self.declare()

    @property
    def settings(self) -> CircuitSettings:
        """The circuit's settings as they are now, a phase's changes included."""
        return self.circuit.settings

    @property
    def g_leak(self) -> b2.Quantity:
        return self.settings.membrane.leak * b2.siemens

    def declare(self) -> None:
        """Name its populations, with ``population``. This comes before anything is built, and must be
        quick."""

    def build(self) -> None:
        """Make its Brian2 objects, with ``neurons``, ``pool`` and ``connect``, or add any to ``objects``."""

    def prepare(self, progress: Progress) -> None:
        """Do any slow set-up, just before the run.

        Parameters
        ----------
        progress
            Takes a task's name, the amount done and the amount expected.
        """

    def enter(self, state: BrainState) -> None:
        """Answer to a change of brain state.

        Parameters
        ----------
        state
            The new state.
        """

    def sense(self, senses: Senses, state: BrainState) -> None:
        """Take in the senses, before every 10 ms.

        Parameters
        ----------
        senses
            What the animal senses in this step.
        state
            The brain state.
        """

    def act(self, senses: Senses, state: BrainState, action: Action) -> None:
        """Add to what the agent does, after every 10 ms.

        Parameters
        ----------
        senses
            What the animal senses in this step.
        state
            The brain state.
        action
            What the agent does. Change its fields.
        """

    def expected(self, senses: Senses, state: BrainState) -> Iterable[str]:
        """The populations that ought to fire now. One that never does is reported.

        Parameters
        ----------
        senses
            What the animal senses in this step.
        state
            The brain state.
        """
        return [cells.population.name for cells in self.populations]

    def faults(self, senses: Senses, state: BrainState) -> Iterable[str]:
        """What is wrong with it now, in words. What stays wrong for a second is reported.

        Parameters
        ----------
        senses
            What the animal senses in this step.
        state
            The brain state.
        """
        return ()

    def memories(self) -> dict[str, Any]:
        """What it has learned, for the dataset."""
        return {name: array(*variable).copy() for name, variable in self.plastic.items()}

    def remember(self, memories: Mapping[str, Any]) -> None:
        """Begin with what was learned in another run.

        Parameters
        ----------
        memories
            What ``memories`` gave there.
        """
        for name, variable in self.plastic.items():
            if name in memories:
                if len(memories[name]) != len(array(*variable)):
                    raise NeuromodelError(f"The saved memory does not fit: its '{name}' has another size.")
                array(*variable)[:] = memories[name]

    def state(self) -> dict[str, Any]:
        """Whatever changes in a run and is not a Brian2 variable, for a checkpoint."""
        return {}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Take that up again.

        Parameters
        ----------
        state
            What ``state`` gave.
        """

    def population(
        self,
        name: str,
        kind: str,
        cells: int | Ints,
        *,
        group: str | None = None,
        rate: float = 10.0,
        **columns: ArrayLike,
    ) -> None:
        """Declare a population.

        Parameters
        ----------
        name
            Its name in datasets, lesions and settings.
        kind
            A word for populations like it, such as "interneuron".
        cells
            Its size, or the indices of its cells in a group that it shares.
        group
            The name of that group. By default, its own.
        rate
            A cell's usual mean rate, Hz. It sizes the estimates, and a runaway is judged against it.
        **columns
            Arrays that describe its cells, with a row for each.
        """
        indices = np.arange(cells) if isinstance(cells, int) else cells
        table = {"id": np.arange(len(indices), dtype=np.int32)} | {
            k: np.asarray(v) for k, v in columns.items()
        }
        if not name.isidentifier() or {len(column) for column in table.values()} != {len(indices)}:
            raise NeuromodelError(
                f"The population '{name}' needs a one-word name, and a row of each column for each cell."
            )
        self.populations.append(
            Cells(Population(name, kind, len(indices), table), group or name, indices, rate)
        )

    def neurons(
        self,
        name: str,
        equations: str,
        membrane_time: float | Cell,
        reset: str = "",
        *,
        clock: b2.Clock | None = None,
        **constants: Any,
    ) -> b2.NeuronGroup:
        """Build the cells of a declared population, with the neuron model that the settings give it.

        Parameters
        ----------
        name
            The population, or the group that several share.
        equations
            Brian2 equations that define the conductances ``g_exc`` and ``g_inh``.
        membrane_time
            The membrane's time constant, s. Or a table of settings such as ``self.settings.basket``, for
            cells that are noisy and refractory like those.
        reset
            What a spike does, before it resets the potential.
        clock
            Another clock than the circuit's.
        **constants
            The values of names in the equations.
        """
        circuit, membrane = self.circuit, self.settings.membrane
        if not (members := [cells for cells in self.populations if cells.group == name]):
            raise NeuromodelError(
                f"'{name}' is built but not declared. Name it with 'population' in 'declare'."
            )
        chosen = {cells: circuit.neurons.get(cells.population.name, Leaky()) for cells in members}
        other = {cells: neuron for cells, neuron in chosen.items() if neuron != Leaky()}
        if len(set(other.values())) > 1:
            names = ", ".join(cells.population.name for cells in other)
            raise NeuromodelError(
                f"{names} share their equations, and so can have only one model besides the leaky one."
            )
        stimulated, mixed = (
            any(c.population.name in circuit.stimulated for c in members),
            0 < len(other) < len(members),
        )
        clock, noisy = clock or circuit.clock, isinstance(membrane_time, Cell)
        neuron = next(iter(other.values()), Leaky())
        model = neuron_model(neuron, membrane, membrane_time, clock.dt_, stimulated, mixed)
        whole = b2.Equations(model.equations + equations)
        group = b2.NeuronGroup(
            size := sum(len(cells.indices) for cells in members),
            whole,
            threshold=model.threshold,
            reset=f"{reset}\n{model.reset}",
            refractory=model.refractory,
            method=euler,
            dtype=_single(whole) if noisy else {"noise": np.int64, "v": np.float32},
            clock=clock,
            name=name,
            order=CELLS,
            namespace=model.constants | constants,
        )
        rng = stream(circuit.experiment.seed, name)
        if noisy:
            group.v_, group.since_spike_ = membrane.rest, 1
            if not model.refractory:
                declare_single(group)
        else:
            group.v_ = rng.uniform(membrane.rest, membrane.threshold, size)
            group.noise = rng.integers(1, 2147483647, size)
        for cells in other if mixed else ():
            array(group, "other_model")[cells.indices] = 1
        self.objects.append(group)
        return group

    def pool(
        self,
        name: str,
        size: int,
        equations: str,
        *,
        single: bool = False,
        clock: b2.Clock | None = None,
        **constants: Any,
    ) -> b2.NeuronGroup:
        """Build synaptic variables that many cells have in common, to integrate them once for all.

        Parameters
        ----------
        name
            The name of the Brian2 group.
        size
            Its number of units.
        equations
            Their Brian2 equations. Pools are updated in the order in which they are built, before any cell.
        single
            Whether single precision will do, as for a large pool.
        clock
            Another clock than the circuit's.
        **constants
            The values of names in the equations.
        """
        whole = b2.Equations(equations)
        group = b2.NeuronGroup(
            size,
            whole,
            method=euler,
            dtype=_single(whole) if single else None,
            clock=clock or self.circuit.clock,
            name=name,
            order=next(self.circuit.pools),
            namespace=constants,
        )
        if single:
            declare_single(group)
        self.objects.append(group)
        return group

    def connect(
        self, name: str, source: b2.Group, target: b2.Group, i: Ints, j: Ints, **options: Any
    ) -> b2.Synapses:
        """Build synapses.

        Parameters
        ----------
        name
            Their name in Brian2.
        source, target
            The groups that they join.
        i, j
            For each synapse, its cell in the source and in the target.
        **options
            As for ``brian2.Synapses``. Without a ``delay``, they have that of ``circuit.membrane``.
        """
        delay = {"pre": self.settings.membrane.delay * b2.second, "post": 0 * b2.second}
        delay = {pathway: time for pathway, time in delay.items() if f"on_{pathway}" in options}
        options = {"delay": delay, "namespace": {}, "clock": source.clock} | options
        synapses = b2.Synapses(source, target, name=name, **options)
        connect(synapses, i, j)
        self.objects.append(synapses)
        return synapses

    def converge(
        self, name: str, source: b2.Group, target: b2.Group, on_pre: str, model: str = "", **constants: Any
    ) -> b2.Synapses:
        """Build one synapse from each cell onto the first unit of a pool, as for uniform weights.

        Parameters
        ----------
        name
            A name for the synapses.
        source, target
            The cells and the pool.
        on_pre
            What a spike does.
        model
            Any variables of the synapses.
        **constants
            The values of names in that code.
        """
        cells = np.arange(len(source))
        return self.connect(
            name, source, target, cells, 0 * cells, model=model, on_pre=on_pre, namespace=constants
        )

    def drive(self, group: b2.Group, *names: str) -> dict[str, Any]:
        """The live arrays, in SI units, of variables that this part sets as the run goes.

        Parameters
        ----------
        group
            The group that has them.
        *names
            The variables.
        """
        self.driven += [(group, name) for name in names]
        return {name: array(group, name) for name in names}

    def wake(self, awake: bool) -> None:
        """Switch all its objects on or off. What sleeps costs no time.

        Parameters
        ----------
        awake
            Whether they run.
        """
        for obj in self.objects:
            obj.active = awake


def _single(equations: b2.Equations) -> dict[str, type]:
    return {name: np.float32 for name, line in equations.items() if line.var_type == "float"}


class ObjectPart(Part):
    """A part that serves objects, and so sleeps until one is met. It need not fire."""

    def enter(self, state: BrainState) -> None:
        self.wake(state.met_an_object)

    def expected(self, senses: Senses, state: BrainState) -> Iterable[str]:
        return ()
