"""Lays a run out in the arrays of its file."""

import os
import shutil
from collections.abc import Mapping, Sequence
from errno import ENOSPC
from pathlib import Path
from platform import python_version
from typing import Any

import h5py
import numpy as np

from neuromodel.experiment.agent import Agent
from neuromodel.io.run_file import FORMAT, FORMAT_VERSION
from neuromodel.io.runs.inputs import Inputs, installed
from neuromodel.io.runs.journal import Journal
from neuromodel.io.runs.layout import UNIT_OF
from neuromodel.io.runs.selection import recorded_cells, traced_cells
from neuromodel.settings.loading import to_toml
from neuromodel.settings.phases import Follow
from neuromodel.world.trajectory import Trajectory

LIBRARIES = ("neuromodel", "brian2", "numpy", "scipy", "h5py")
TEXT_COLUMNS = ("epochs/label", "world/objects/name", "world/objects/kind")
REPLAY_COLUMNS = ("start", "stop", "length")


class RunWriter:
    def __init__(self, journal: Journal, inputs: Inputs, agent: Agent) -> None:
        self._journal, self._inputs, self._agent = journal, inputs, agent
        experiment = inputs.scene.experiment
        self._populations = recorded_cells(experiment, agent.populations)
        self._recorded = {p.name: np.isin(np.arange(p.size), p.cells["id"]) for p in self._populations}
        self._traced = traced_cells(experiment, agent.populations)
        for name, cells in self._traced.items():
            agent.trace(name, cells, experiment.record.trace_steps)

    def begin(self) -> None:
        """Write what is known before the first step, and open the arrays that may stay empty."""
        scene, numbers, ids, points = self._inputs.scene, np.zeros(0), np.zeros(0, int), np.zeros((0, 2))
        self._put("world", bounds=[scene.arena.low, scene.arena.high], walls=scene.arena.walls)
        self._put("world", goal=scene.goal)
        self._put("world/objects", time=numbers, id=ids, room=ids, position=points)
        self._put("world/scenery", position=scene.scenery.centres)
        for number, (phase, act) in enumerate(zip(scene.experiment.phases, scene.acts, strict=True)):
            if isinstance(phase, Follow) and phase.file and act.path:
                self._put(f"input/followed/{number}", time=act.path.times, position=act.path.positions)
        self._put("input/trajectory", time=scene.route.times, position=scene.route.positions)
        self._put("input/memory", **self._inputs.memories)
        self._put("truth", replay_time=numbers, replay_position=points, replay_vector_position=points)
        self._put("truth/replays", **dict.fromkeys(REPLAY_COLUMNS, numbers), object=ids)
        for population in self._populations:
            group = f"populations/{population.name}"
            self._put(f"{group}/cells", **population.cells)
            self._put(group, spike_times=numbers, spike_cells=np.zeros(0, np.int32))
        for name, cells in self._traced.items():
            self._put(f"traces/{name}", cells=cells)

    def append(self, bout: Mapping[str, Any]) -> None:
        rows = {name: values for name, values in bout.items() if not name.startswith("populations/")}
        self._journal.append(rows)
        for name, recorded in self._recorded.items():
            group = f"populations/{name}"
            if (cells := bout.get(f"{group}/spike_cells")) is not None:
                keep = np.flatnonzero(recorded[cells])
                self._put(group, spike_times=bout[f"{group}/spike_times"][keep], spike_cells=cells[keep])
        for name, (times, potentials) in self._agent.take_traces().items():
            self._put(f"traces/{name}", time=times, potential=potentials)
        if len(times := rows.get("truth/replay_time", ())) > 1:
            length = Trajectory(times, rows["truth/replay_position"]).length
            self._put("truth/replays", start=times[:1], stop=times[-1:], length=[length])
        if interval := self._inputs.scene.experiment.record.snapshot_interval:
            self._snapshot(rows.get("behaviour/time", []), interval)

    def finish(self, path: Path, epochs: Sequence[tuple[float, float, str]]) -> None:
        self._put("memory", **self._agent.memories())
        self._put("epochs", start=[epoch[0] for epoch in epochs], stop=[epoch[1] for epoch in epochs])
        if shutil.disk_usage(path.parent).free < self._journal.size:
            raise OSError(ENOSPC, os.strerror(ENOSPC))  # Before HDF5 finds out, since it would crash.
        with h5py.File(path, "w") as file:
            self._fill(file, [label for _, _, label in epochs])

    def _fill(self, file: h5py.File, labels: Sequence[str]) -> None:
        experiment = self._inputs.scene.experiment
        versions = [f"{name} {installed(name)}" for name in LIBRARIES]
        file.attrs.update(
            format=FORMAT,
            format_version=FORMAT_VERSION,
            complete=False,
            simulated=True,
            seed=experiment.seed,
            settings=to_toml(experiment),
            fingerprint=self._inputs.fingerprint,
            backend=self._agent.backend,
            versions=", ".join([*versions, f"python {python_version()}"]),
        )
        self._journal.copy_to(file)
        objects = np.array(list(experiment.world.objects.items()))[file["world/objects/id"][:]].T.tolist()
        for name, words in zip(TEXT_COLUMNS, [labels, *objects], strict=True):
            file[name] = np.array(words, h5py.string_dtype())
        for population in self._populations:
            file[f"populations/{population.name}"].attrs.update(size=population.size, kind=population.kind)
        file.visititems(_label_unit)
        file.attrs["complete"] = True

    def _snapshot(self, times: Sequence[float], interval: float) -> None:
        """Take one if the bout that logged these times reached a multiple of the interval."""
        if not len(times):
            return
        before, now = np.floor(
            np.round(np.array([times[0] - self._agent.step_time, times[-1]]) / interval, 6)
        )
        if now > before:
            self._put("snapshots", time=times[-1:])
            for name, values in self._agent.memories().items():
                self._put("snapshots", **{name: values, f"{name}_count": [len(values)]})

    def _put(self, group: str, /, **arrays: Any) -> None:
        self._journal.append({f"{group}/{name}": values for name, values in arrays.items()})


def _label_unit(name: str, node: h5py.HLObject) -> None:
    if isinstance(node, h5py.Dataset) and (unit := UNIT_OF.get(name.rpartition("/")[2])):
        node.attrs["unit"] = unit
