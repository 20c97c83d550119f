"""Lays a run out in the arrays of its file."""

import os
import shutil
from collections.abc import Mapping, Sequence
from errno import EIO, ENOSPC
from pathlib import Path
from platform import python_version
from typing import Any

import h5py
import numpy as np

from neuromodel.experiment.agent import Agent
from neuromodel.experiment.driver import Driver
from neuromodel.experiment.phases.follow import Following
from neuromodel.io.run_file import FORMAT, FORMAT_VERSION
from neuromodel.io.runs.inputs import Inputs, installed
from neuromodel.io.runs.journal import Journal
from neuromodel.io.runs.past import as_arrays
from neuromodel.io.runs.selection import recorded_cells, traced_cells
from neuromodel.io.runs.units import UNIT_OF
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.loading import to_toml

LIBRARIES = ("neuromodel", "brian2", "numpy", "scipy", "h5py")


class RunWriter:
    def __init__(self, journal: Journal, inputs: Inputs, agent: Agent) -> None:
        self._journal, self._inputs, self._agent = journal, inputs, agent
        experiment = inputs.protocol.experiment
        self._populations = recorded_cells(experiment, agent.populations)
        self._recorded = {p.name: np.isin(np.arange(p.size), p.cells["id"]) for p in self._populations}
        self._traced = traced_cells(experiment, agent.populations)
        for name, cells in self._traced.items():
            agent.trace(name, cells, experiment.record.trace_steps)

    def begin(self) -> None:
        """Write what is known before the first step, and open the arrays that may stay empty."""
        protocol, numbers, ids, points = (
            self._inputs.protocol,
            np.zeros(0),
            np.zeros(0, int),
            np.zeros((0, 2)),
        )
        arena = protocol.arena
        self._put("world", bounds=[arena.low, arena.high], walls=arena.walls, goal=protocol.goal)
        if arena.floor is not None:
            ring = np.repeat(np.arange(len(arena.rings)), [len(corners) for corners in arena.rings])
            self._put("world/outline", position=np.vstack(arena.rings), ring=ring)
        if len(protocol.layout.barriers):
            self._put("world/barriers", time=numbers, id=ids, position=np.zeros((0, 2, 2)))
        self._put("world/objects", time=numbers, id=ids, room=ids, position=points)
        self._put("world/scenery", position=protocol.scenery.centres)
        paths = {
            f"followed/{n}": p.path
            for n, p in enumerate(protocol.phases)
            if isinstance(p, Following) and p.settings.file
        }
        for name, path in ({"trajectory": protocol.route} | paths).items():
            self._put(f"input/{name}", time=path.times, position=path.positions, gaps=path.gaps)
        self._put("input/memory", **self._inputs.memories)
        self._put("input/past", **(as_arrays(protocol.past) if protocol.past else {}))
        self._put("truth", replay_time=numbers, replay_position=points, replay_vector_position=points)
        self._put("truth/replays", start=numbers, stop=numbers, length=numbers, object=ids)
        self._put("interventions", start=numbers, stop=numbers, id=ids)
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
        if (lfp := self._agent.take_lfp()) is not None:
            self._put("lfp", hippocampus=lfp)
        if interval := self._inputs.protocol.experiment.record.snapshot_interval:
            self._snapshot(rows.get("behaviour/time", []), interval)

    def finish(self, path: Path, driver: Driver, experiment: Experiment, fingerprint: str) -> None:
        body = driver.body
        body.finish()
        self._journal.append(body.take_log())
        self._put("memory", **self._agent.memories())
        self._put("known", **body.known.arrays(), touched=driver.protocol.planning.touched)
        edges = np.array([*(start for start, _ in body.now.epochs), body.time], float)
        self._put("epochs", start=edges[:-1], stop=edges[1:])
        texts = {
            "epochs/label": [label for _, label in body.now.epochs],
            "health": self._agent.health(),
            "notes": driver.protocol.notes,
        }
        if shutil.disk_usage(path.parent).free < self._journal.size:
            raise OSError(ENOSPC, os.strerror(ENOSPC))  # Before HDF5 finds out, since it would crash.
        try:
            with h5py.File(path, "w", locking=False) as file:  # Nothing else knows the draft's name.
                self._fill(file, experiment, fingerprint, texts)
        except RuntimeError as error:  # As which h5py reports a write that fails while it closes the file.
            raise OSError(EIO, os.strerror(EIO), str(path)) from error

    def _fill(
        self, file: h5py.File, experiment: Experiment, fingerprint: str, texts: Mapping[str, Sequence[str]]
    ) -> None:
        versions = [f"{name} {installed(name)}" for name in LIBRARIES]
        file.attrs.update(
            format=FORMAT,
            format_version=FORMAT_VERSION,
            complete=False,
            simulated=True,
            seed=experiment.seed,
            settings=to_toml(experiment),
            fingerprint=fingerprint,
            backend=self._agent.backend,
            versions=", ".join([*versions, f"python {python_version()}"]),
        )
        self._journal.copy_to(file)
        names, kinds = np.array(list(experiment.world.objects.items()))[
            file["world/objects/id"][:]
        ].T.tolist()
        for name, words in {**texts, "world/objects/name": names, "world/objects/kind": kinds}.items():
            file[name] = np.array(words, h5py.string_dtype())
        for population in self._populations:
            file[f"populations/{population.name}"].attrs.update(size=population.size, kind=population.kind)
        if "lfp" in file:
            file["lfp/hippocampus"].attrs.update(rate=round(1 / experiment.circuit.time_step, 6), start=0.0)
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
