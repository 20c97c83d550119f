"""Reads a run's file."""

import tomllib
from bisect import bisect_left
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from neuromodel.arrays import Floats
from neuromodel.dataset.layout import FORMAT, FORMAT_VERSION
from neuromodel.errors import NeuromodelError, suggest
from neuromodel.files import check_readable
from neuromodel.recording import Population, Spikes
from neuromodel.world.arena import Arena
from neuromodel.world.trajectory import Trajectory


class Run:
    """A finished run. Spikes stay on disk until they are asked for, one population and time window at a
    time."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        with _open(self.path) as file:
            self.attributes: dict[str, Any] = dict(file.attrs)
            self.settings: dict[str, Any] = tomllib.loads(file.attrs["settings"])
            low, high = file["world/bounds"][:]
            self.arena = Arena(low, high, file["world/walls"][:])
            self.goal: Floats = file["world/goal"][:]
            self.behaviour = Trajectory(file["behaviour/time"][:], file["behaviour/position"][:])
            self.imagined = Trajectory(file["truth/replay_time"][:], file["truth/replay_position"][:])
            self._spans = np.column_stack([file["epochs/start"][:], file["epochs/stop"][:]])
            self.labels: list[str] = list(file["epochs/label"].asstr()[:])
            self.populations: dict[str, Population] = {}
            self.spike_counts: dict[str, int] = {}
            for name, group in file.get("populations", {}).items():
                cells = {column: values[:] for column, values in group["cells"].items()}
                self.populations[name] = Population(
                    name, group.attrs["kind"], int(group.attrs["size"]), cells
                )
                self.spike_counts[name] = len(group["spike_times"])

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    @property
    def duration(self) -> float:
        return float(self.behaviour.times[-1])

    def epochs(self, label: str) -> Floats:
        """The start and stop of each epoch with this label, shape (n, 2)."""
        return self._spans[[index for index, own in enumerate(self.labels) if own == label]]

    def names(self, kind: str) -> list[str]:
        """The populations of one kind, such as "grid"."""
        return [name for name, population in self.populations.items() if population.kind == kind]

    def spikes(self, name: str, start: float = -np.inf, stop: float = np.inf) -> Spikes:
        if name not in self.populations:
            hint = suggest(name, self.populations) if self.populations else "Its agent does not spike."
            raise NeuromodelError(f"{self.path} has no population '{name}'. {hint}")
        with h5py.File(self.path) as file:
            times, cells = (file[f"populations/{name}/spike_{column}"] for column in ("times", "cells"))
            span = slice(bisect_left(times, start), bisect_left(times, stop))
            return Spikes(self.populations[name], times[span], cells[span])


def _open(path: Path) -> h5py.File:
    check_readable(path, np.inf)
    if not h5py.is_hdf5(path):
        raise NeuromodelError(f"{path} is not an HDF5 file. Give a run that 'neuromodel simulate' wrote.")
    try:
        file = h5py.File(path)
    except OSError as error:
        raise NeuromodelError(f"{path} is truncated, damaged or still being written: {error}") from None
    fault = None
    if str(file.attrs.get("format")) != FORMAT:
        fault = "is an HDF5 file, but not a run that 'neuromodel simulate' wrote."
    elif (found := file.attrs["format_version"]) > FORMAT_VERSION:
        fault = (
            f"has the newer format version {found}; this neuromodel reads up to {FORMAT_VERSION}. Upgrade it."
        )
    elif not file.attrs["complete"]:
        fault = "is incomplete: its simulation was interrupted. Run it again."
    if fault:
        file.close()
        raise NeuromodelError(f"{path} {fault}")
    return file
