"""Collects spikes and potentials by population, and holds them only until they are taken."""

import numpy as np

from neuromodel._util.arrays import Floats, Ints
from neuromodel.circuit.assembly import Assembly
from neuromodel.engine import Engine, Samples


class Recorder:
    def __init__(self, circuit: Assembly, engine: Engine) -> None:
        self._circuit, self._engine, self._step = circuit, engine, circuit.settings.time_step
        self._groups = {cells.group: circuit.group(name) for name, cells in circuit.populations.items()}
        self._held: dict[str, list[tuple[Ints, Ints]]] = {name: [] for name in self._groups}
        self._traces: dict[str, Samples] = {}
        self._ids: dict[str, Ints] = {}
        """For each cell of a population's group, its id within the population, or -1."""
        for name, cells in circuit.populations.items():
            self._ids[name] = np.full(len(self._groups[cells.group]), -1, np.int32)
            self._ids[name][cells.indices] = cells.population.cells["id"]
        for group in self._groups.values():
            engine.watch(group)

    def since(self, population: str, step: int) -> tuple[Floats, Ints]:
        """A population's spikes from a recent step on. They are still there to be taken."""
        held = self._held[group := self._circuit.populations[population].group]
        if len((new := self._engine.take_spikes(self._groups[group]))[0]):
            held.append(new)
        steps, cells = held[-1] if held else new
        recent = steps >= round(step * self._step / self._groups[group].clock.dt_)
        return self._own(population, steps[recent], cells[recent])

    def take_spikes(self) -> dict[str, tuple[Floats, Ints]]:
        taken = {}
        for name, group in self._groups.items():
            batches, self._held[name] = [*self._held[name], self._engine.take_spikes(group)], []
            taken[name] = [np.concatenate(column) for column in zip(*batches, strict=True)]
        return {
            name: self._own(name, *taken[cells.group]) for name, cells in self._circuit.populations.items()
        }

    def trace(self, population: str, cells: Ints, steps: int) -> None:
        indices = self._circuit.populations[population].indices[cells]
        self._traces[population] = self._engine.sample(self._circuit.group(population), "v", indices, steps)

    def take_traces(self) -> dict[str, tuple[Floats, Floats]]:
        taken = {name: samples.take() for name, samples in self._traces.items()}
        return {name: (steps * self._step, values) for name, (steps, values) in taken.items()}

    def _own(self, population: str, steps: Ints, cells: Ints) -> tuple[Floats, Ints]:
        ids = self._ids[population][cells]
        own = np.flatnonzero(ids >= 0)
        return steps[own] * self._groups[self._circuit.populations[population].group].clock.dt_, ids[own]
