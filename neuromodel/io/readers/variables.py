"""Spikes and positions in NPZ and MAT files, whose variables the description names."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel._util.spans import always, union
from neuromodel._util.tables import read_arrays
from neuromodel.io.readers.columns import frame_times, names_a_file
from neuromodel.io.readers.matlab import read_mat
from neuromodel.io.readers.raw import RawPosition, RawSpikes, on_floor, reading
from neuromodel.io.readers.units import SITES, numbered
from neuromodel.settings.description import PositionSource, SpikeSource

COLUMN = re.compile(r"(.+?)\s*(?:\(\s*:\s*,\s*(\d+)\s*\)|\[\s*:\s*,\s*(\d+)\s*\])")
"""A matrix's column, as MATLAB counts in ``pos(:, 2)`` or as Python does in ``pos[:, 1]``."""


class Variables:
    """The variables of a file, each read when it is first asked for. Others may hold raw signal."""

    def __init__(self, path: Path, matlab: bool) -> None:
        self.path, self._read = path, read_mat if matlab else read_arrays
        self._values = self._read(path, ())
        self.names = list(self._values)

    def __getitem__(self, name: str) -> Any:
        """A variable, a field of a struct as in ``track.x``, or a column of either."""
        if match := COLUMN.fullmatch(name):
            matrix, index = np.asarray(self[match[1]]), int(match[3] or int(match[2]) - 1)
            if matrix.ndim != 2 or not 0 <= index < matrix.shape[1]:
                raise NeuromodelError(f"{self.path} has no '{name}': its shape is {matrix.shape}.")
            return matrix[:, index]
        parts = [name] if name in self.names else name.split(".")
        if parts[0] in self.names and self._values[parts[0]] is None:
            self._values[parts[0]] = self._read(self.path, parts[:1])[parts[0]]
        node: Any = self._values
        for part in parts:
            items = node if isinstance(node, list) and node else [node]
            known = list(items[0]) if isinstance(items[0], dict) else []
            if part not in known:
                hint = suggest(part, known) if known else ""
                raise NeuromodelError(f"{self.path} has no variable '{name}'. {hint}")
            node = [item[part] for item in items] if items is node else node[part]
        return node

    def numbers(self, name: str) -> Floats:
        return np.squeeze(np.asarray(self[name], dtype=float))

    def vector(self, name: str, dtype: Any = float) -> NDArray[Any]:
        if np.squeeze(values := np.asarray(self[name], dtype)).ndim > 1:
            raise NeuromodelError(
                f"{self.path}: '{name}' has shape {values.shape}. Name one column, as in '{name}(:, 1)'."
            )
        return values.ravel()

    @property
    def support(self) -> Floats:
        """The time support, if pynapple saved the file."""
        if not {"type", "t", "start", "end"} <= set(self.names):
            return always()
        return union(np.column_stack([self["start"], self["end"]]))


def array_spikes(path: Path, source: SpikeSource, matlab: bool) -> RawSpikes:
    with reading(path, "named arrays"):
        variables, name, given = Variables(path, matlab), source.times or "spike_times", source.units
        if given:
            names = [given] if isinstance(given, str) else given
            times = variables.vector(name)
            sites = [site for site in SITES if site in variables.names and isinstance(given, str)]
            sites = [site for site in sites if site != given and np.size(variables[site]) == len(times)]
            spikes = numbered(times, names, sites, lambda column: variables.vector(column, None))
        else:
            first, *fields = [name] if name in variables.names or COLUMN.fullmatch(name) else name.split(".")
            trains = dict(_leaves(variables[first], fields, ()))
            if list(trains) == [""] and np.squeeze(trains[""]).ndim > 1:
                spikes = _paired(np.asarray(trains[""], float), name, path)
            elif any(np.squeeze(train).ndim > 1 and np.size(train) for train in trains.values()):
                raise ValueError(f"each unit's spike times in '{name}' must be a vector")
            else:
                spikes = RawSpikes.of_trains(trains)
        rate = source.rate or 1
        return replace(spikes, times=spikes.times / rate, observed=variables.support / rate)


def array_position(path: Path, source: PositionSource, matlab: bool) -> RawPosition:
    with reading(path, "named arrays"):
        variables, clock, notes = Variables(path, matlab), source.time, tuple[str, ...]()
        if matrix := source.xy:
            values = variables.numbers(matrix)
            values = values.reshape(len(values), -1)
            values = values.T if len(values) < values.shape[1] else values
            if clock == matrix:  # The times are its first column.
                times, values = values[:, 0], values[:, 1:]
                if not values.size or (np.diff(times) < 0).mean() > 0.1:
                    raise NeuromodelError(
                        f"{path}: the first column of '{matrix}' is not time. Name each column in "
                        f"'position.time', 'x' and 'y', as in '{matrix}(:, 3)'."
                    )
            positions, notes = on_floor(values, source, f"{path}: '{matrix}'", skipped=int(clock == matrix))
            if {"type", "columns"} <= set(variables.names) and not source.columns:
                notes += ("pynapple pickles the names of columns, so x and y were taken by their order.",)
        else:
            axes = [source.x or "x"] if source.linear else [source.x or "x", source.y or "y"]
            positions = np.column_stack([variables.vector(axis) for axis in axes])
        files: tuple[Path, ...] = ()
        if names_a_file(clock) or not (clock or "time" in variables.names):
            # Numbering frames would hide times that are there under another name.
            for name in () if clock else set(variables.names) & {"t", "ts", "times", "timestamps", "post"}:
                raise NeuromodelError(f"{path} has no variable 'time'. Set 'position.time' to '{name}'.")
            times, files = frame_times(np.arange(len(positions), dtype=float), source, path)
        else:
            times = times if matrix and clock == matrix else variables.vector(clock or "time")
            times = times / (source.rate or 1)
        return RawPosition(times, positions, False, notes, variables.support / (source.rate or 1), files)


def _paired(matrix: Floats, name: str, path: Path) -> RawSpikes:
    """A matrix with a row for each spike: one column of a few whole numbers, and one of times."""
    matrix = matrix.T if len(matrix) == 2 else matrix
    counts = [len(np.unique(column)) for column in matrix.T[:3]]
    units = int(np.argmin(counts))
    if matrix.shape[1] != 2 or (matrix[:, units] % 1).any() or 10 * min(counts) > max(counts):
        raise NeuromodelError(
            f"{path}: '{name}' has shape {matrix.shape}. Name its columns, as in times = '{name}(:, 2)' and "
            f"units = '{name}(:, 1)'."
        )
    note = f"Column {units + 1} of '{name}' was taken to be the unit, and column {2 - units} the time."
    spikes = RawSpikes.of_columns(matrix[:, 1 - units], matrix[:, units], notes=(note,))
    if name == "cluster_class" and spikes.units[0].label == "0":
        unsorted = "Dropped class 0, in which Wave_clus keeps the spikes that it did not sort."
        return spikes.select(np.arange(len(spikes.units)) > 0, unsorted)
    return spikes


def _leaves(node: Any, fields: list[str], place: tuple[int, ...]) -> Iterator[tuple[str, Any]]:
    """The arrays under nested cells and structs, labelled by their MATLAB indices, as in "3.2"."""
    if isinstance(node, dict):
        if not fields or fields[0] not in node:
            raise ValueError(f"'spikes.times' must go on to one of the struct's fields: {', '.join(node)}")
        yield from _leaves(node[fields[0]], fields[1:], place)
    elif isinstance(node, list):
        for index, item in enumerate(node, 1):
            yield from _leaves(item, fields, (*place, index))
    elif not fields:
        yield ".".join(map(str, place)), node
