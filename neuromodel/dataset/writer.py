"""Streams a run into an open HDF5 file."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

import h5py
import numpy as np

from neuromodel.arrays import Bools
from neuromodel.dataset.layout import FORMAT, FORMAT_VERSION, UNIT_OF
from neuromodel.experiment.agent import Agent
from neuromodel.experiment.scene import Scene
from neuromodel.recording import Population
from neuromodel.seeds import stream
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.loading import to_toml

CHUNK = 32_768
"""Rows in one compressed chunk, and the number that is held back until it is worth writing."""


class RunWriter:
    def __init__(self, file: h5py.File, experiment: Experiment, scene: Scene, agent: Agent) -> None:
        self._file = file
        self._pending: dict[str, list[Any]] = defaultdict(list)
        self._recorded: dict[str, Bools] = {}
        world = experiment.world.model_copy(update={"path": scene.source})
        file.attrs.update(
            format=FORMAT,
            format_version=FORMAT_VERSION,
            complete=False,
            seed=experiment.seed,
            settings=to_toml(experiment.model_copy(update={"world": world})),
            backend=agent.backend,
            versions=", ".join(f"{name} {version(name)}" for name in ("neuromodel", "brian2", "numpy")),
        )
        count = len(scene.objects)
        self._put("world/bounds", [scene.arena.low, scene.arena.high])
        self._put("world/walls", scene.arena.walls)
        self._put("world/goal", scene.objects[0])
        self._put("world/objects/time", np.zeros(count))
        self._put("world/objects/id", np.arange(count))
        self._put("world/objects/kind", np.array(["goal"] + ["landmark"] * (count - 1), h5py.string_dtype()))
        self._put("world/objects/room", np.zeros(count, int))
        self._put("world/objects/position", scene.objects)
        for name in ("behaviour/time", "truth/replay_time"):
            self._open(name, float)
        for name in ("behaviour/position", "truth/replay_position", "truth/replay_vector_position"):
            self._open(name, float, 2)
        for population in agent.populations:
            self._add_population(population, experiment)

    def append(self, rows: Mapping[str, Any]) -> None:
        rows = dict(rows)
        for group, recorded in self._recorded.items():
            if (cells := rows.get(f"{group}/spike_cells")) is not None:
                keep = np.flatnonzero(recorded[cells])
                rows |= {name: rows[name][keep] for name in (f"{group}/spike_cells", f"{group}/spike_times")}
        for name, values in rows.items():
            if len(values):
                self._pending[name].append(values)
                if sum(map(len, self._pending[name])) >= CHUNK:
                    self._flush(name)

    def finish(self, epochs: Sequence[tuple[float, float, str]]) -> None:
        for name in list(self._pending):
            self._flush(name)
        for column, (name, dtype) in enumerate(
            {"start": float, "stop": float, "label": h5py.string_dtype()}.items()
        ):
            self._put(f"epochs/{name}", np.array([epoch[column] for epoch in epochs], dtype))
        self._file.attrs["complete"] = True

    def _add_population(self, population: Population, experiment: Experiment) -> None:
        group = f"populations/{population.name}"
        if population.kind in ("grid", "attractor"):
            order = stream(experiment.seed, f"record {population.name}").permutation(population.size)
            population = population.select(np.sort(order[: experiment.record.sheet_cells]))
            self._recorded[group] = np.isin(np.arange(population.size), population.cells["id"])
        self._file.create_group(group).attrs.update(size=population.size, kind=population.kind)
        for name, column in population.cells.items():
            self._put(f"{group}/cells/{name}", column)
        self._open(f"{group}/spike_times", float)
        self._open(f"{group}/spike_cells", np.int32)

    def _put(self, name: str, data: Any, **options: Any) -> None:
        dataset = self._file.create_dataset(name, data=data, **options)
        if unit := UNIT_OF.get(name.rpartition("/")[2]):
            dataset.attrs["unit"] = unit

    def _open(self, name: str, dtype: type, *shape: int) -> None:
        # Spike times repeat whole, which byte shuffling would hide from the compressor.
        options = {"compression": "gzip", "compression_opts": 1, "shuffle": not name.endswith("spike_times")}
        self._put(
            name, np.zeros((0, *shape), dtype), maxshape=(None, *shape), chunks=(CHUNK, *shape), **options
        )

    def _flush(self, name: str) -> None:
        values, dataset = np.concatenate(self._pending.pop(name)), self._file[name]
        dataset.resize(len(dataset) + len(values), axis=0)
        dataset[-len(values) :] = values
