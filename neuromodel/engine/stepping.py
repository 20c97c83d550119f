"""Steps a Brian2 network from outside, so that the world can answer it every few milliseconds.

``Network.run`` prepares every object anew at each call, swallows Ctrl-C, and cannot switch an object off
while it runs. This loop runs the same objects in the same order.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any, Literal

import brian2 as b2
import numpy as np
from brian2.core.variables import ArrayVariable

from neuromodel._util.arrays import Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.progress import Progress, silent
from neuromodel.engine.compiler import compile_network
from neuromodel.engine.internals import array
from neuromodel.engine.kernels import Kernel, in_turn

Backend = Literal["engine", "brian2"]


class Samples:
    """One variable of chosen cells, held only until it is taken."""

    def __init__(self, values: Any, cells: Ints, every: int) -> None:
        self._values, self._cells, self._every = values, cells, every
        self._samples: dict[int, Any] = {}

    def __call__(self, step: int) -> None:
        if step % self._every == 0:
            self._samples[step] = self._values[self._cells]

    def take(self) -> tuple[Ints, Any]:
        """The steps since the last call, and a row of values for each."""
        samples, self._samples = self._samples, {}
        values = np.array(list(samples.values()), self._values.dtype)
        return np.array(list(samples), int), values.reshape(-1, len(self._cells))


class Engine:
    def __init__(
        self,
        network: b2.Network,
        clock: b2.Clock,
        progress: Progress = silent,
        *,
        seed: int = 0,
        backend: Backend = "engine",
    ) -> None:
        if backend != "engine":
            raise NotImplementedError(backend)
        compile_network(network, progress)
        self.network, self.clock = network, clock
        # One entry of a memoryview is far cheaper to read and write than one of an array.
        self._timestep, self._t = array(clock, "timestep").data, array(clock, "t").data
        self._dt = float(clock.dt)
        self._schedule = [(obj, run) for obj in network.sorted_objects for run in self._runners(obj)]
        self._plans: dict[tuple[bool, ...], list[Callable[[], None]]] = {}
        self._spikes: dict[b2.NeuronGroup, tuple[memoryview, list[int], bytearray]] = {}
        self._probes: list[Callable[[int], None]] = []
        self.replan()

    def replan(self) -> None:
        """Take up changes to the objects' ``active`` attributes."""
        active = tuple(obj.active for obj, _ in self._schedule)
        if active not in self._plans:
            self._plans[active] = list(_joined(run for obj, run in self._schedule if obj.active))
        self._plan = self._plans[active]
        for group, (space, _, _) in self._spikes.items():
            if not group.active:
                space[-1] = 0  # Or a sleeping group would repeat its last spikes at every step.

    def sample(self, group: b2.NeuronGroup, variable: str, cells: Ints, every: int = 1) -> Samples:
        """Collect a variable of these cells, before each step whose number is a multiple of ``every``."""
        self._probes.append(samples := Samples(array(group, variable), cells, every))
        return samples

    def watch(self, group: b2.NeuronGroup) -> None:
        """Collect a group's spikes until they are taken."""
        self._spikes[group] = (array(group, "_spikespace").data, [], bytearray())

    def take_spikes(self, group: b2.NeuronGroup) -> tuple[Ints, Ints]:
        """The step and cell of each spike since the last call."""
        _, batches, cells = self._spikes[group]
        self.watch(group)
        steps, counts = np.array(batches, dtype=int).reshape(-1, 2).T
        return np.repeat(steps, counts), np.frombuffer(cells, np.int32)

    def step(self, steps: int) -> None:
        first = self._timestep[0]
        watched = tuple(self._spikes.values())
        for step in range(first, first + steps):
            for sample in self._probes:
                sample(step)
            for run in self._plan:
                run()
            for space, batches, cells in watched:
                if count := space[-1]:
                    batches += step, count
                    cells += space[:count]
            self.set_step(step + 1)

    def set_step(self, step: int) -> None:
        self._timestep[0] = step
        self._t[0] = self.network.t_ = step * self._dt

    def state(self) -> dict[str, Any]:
        """A copy of every variable that can change. With no synaptic delays, no spike is ever in flight."""
        return {name: values.copy() for name, values in self._variables()} | {
            "step": np.array(self._timestep)
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        for name, values in self._variables():
            values[:] = state[name]
        self.set_step(int(state["step"][0]))

    def _variables(self) -> Iterator[tuple[str, Any]]:
        for obj in self.network.sorted_objects:
            if isinstance(obj, b2.NeuronGroup | b2.Synapses):
                for name, variable in obj.variables.items():
                    changes = isinstance(variable, ArrayVariable) and not (
                        variable.constant or variable.read_only
                    )
                    if changes and variable.owner.name == obj.name and not name.startswith("_"):
                        yield f"{obj.name}.{name}", variable.get_value()

    def _runners(self, obj: b2.BrianObject) -> list[Callable[[], None]]:
        """Runs an object; one on a slower clock, such as a user's monitor, only when it is due."""
        if obj.clock is self.clock:
            return [obj.run] if isinstance(obj, b2.NetworkOperation) else list(obj.code_objects)
        every = round(float(obj.clock.dt) / self._dt, 6)
        if every % 1:
            raise NeuromodelError(
                f"'{obj.name}' has a time step of {obj.clock.dt}. Give it a multiple of the "
                f"circuit's, {self.clock.dt}."
            )
        timestep, t = array(obj.clock, "timestep"), array(obj.clock, "t")

        def run_when_due() -> None:
            if self._timestep[0] % every == 0:
                timestep[0], t[0] = self._timestep[0] // every, self._t[0]
                obj.run()

        return [run_when_due]


def _joined(runners: Iterable[Any]) -> Iterator[Callable[[], None]]:
    """The same work, with each stretch of kernels as one call."""
    for compiled, stretch in groupby(runners, lambda run: isinstance(run, Kernel)):
        runs = list(stretch)
        yield from [in_turn(runs)] if compiled else runs
