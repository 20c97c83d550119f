"""Tables, NPZ and MAT files, whose columns or variables the description names."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy.io import whosmat

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel._util.tables import column_name, read_arrays, read_columns
from neuromodel.io.readers.raw import RawPosition, RawSpikes, extra, reading
from neuromodel.settings.description import PositionSource, SpikeSource


def table_spikes(path: Path, source: SpikeSource) -> RawSpikes:
    time, unit = column_name(source.times or "time"), column_name(source.units or "unit")
    columns = read_columns(path, {unit: "text", time: "raw" if source.rate else "s"})
    named = columns[unit] != ""
    unnamed = int(np.isfinite(columns[time][~named]).sum())
    notes = (f"Dropped {unnamed:,} spikes with no unit.",) if unnamed else ()
    return RawSpikes.of_columns(columns[time][named] / (source.rate or 1), columns[unit][named], notes)


def table_position(path: Path, source: PositionSource) -> RawPosition:
    time, x, y = map(column_name, (source.time, source.x, source.y))
    unit = "raw" if source.units_per_metre else "m"
    columns = read_columns(path, {time: "raw" if source.rate else "s", x: unit, y: unit})
    rows = np.column_stack([columns[time] / (source.rate or 1), columns[x], columns[y]])
    rows = rows[~np.isnan(rows).all(axis=1)]
    return RawPosition(rows[:, 0], rows[:, 1:], unit == "m")


def array_spikes(path: Path, source: SpikeSource) -> RawSpikes:
    with reading(path, "named arrays"):
        name = source.times or "spike_times"
        variables = _load(path, source.format, name, source.units or name)
        if source.units:
            units = np.ravel(_find(path, variables, source.units))
            spikes = RawSpikes.of_columns(_numbers(path, variables, name).ravel(), units)
        else:
            first, *fields = name.split(".")
            trains = dict(_leaves(_find(path, variables, first), fields, ()))
            if len(trains) < 2:
                raise NeuromodelError(
                    f"{path}: '{name}' holds {len(trains)} spike trains. Name an array for each unit, as in "
                    "'neuron.spikeTimes', or set 'spikes.units' to the variable with each spike's unit."
                )
            spikes = RawSpikes.of_trains(trains)
    return replace(spikes, times=spikes.times / (source.rate or 1))


def array_position(path: Path, source: PositionSource) -> RawPosition:
    with reading(path, "named arrays"):
        names = [source.xy] if source.xy else [source.x, source.y]
        variables = _load(path, source.format, source.time, *names)
        times = _numbers(path, variables, source.time).ravel() / (source.rate or 1)
        if source.xy:
            positions = _numbers(path, variables, source.xy)
            positions = positions.T if len(positions) == 2 else positions
        else:
            positions = np.column_stack([_numbers(path, variables, n).ravel() for n in names])
    return RawPosition(times, positions, metres=False)


def _load(path: Path, kind: str | None, *names: str) -> dict[str, Any]:
    """The variables that the names begin with. Others, which may hold raw signal, are listed but not read."""
    wanted = {name.partition(".")[0] for name in names}
    if kind != "mat":
        return read_arrays(path, wanted)
    if h5py.is_hdf5(path):
        with h5py.File(path) as file:
            known = [name for name in file if not name.startswith("#")]
    else:
        known = [name for name, _, _ in whosmat(path)]
    return dict.fromkeys(known) | extra("pymatreader").read_mat(path, list(wanted & set(known)) or known[:1])


def _find(path: Path, node: Any, name: str) -> Any:
    for part in name.split("."):
        known = list(node) if isinstance(node, dict) else []
        if part not in known:
            raise NeuromodelError(f"{path} has no variable '{name}'. {suggest(part, known) if known else ''}")
        node = node[part]
    return node


def _numbers(path: Path, variables: dict[str, Any], name: str) -> Floats:
    return np.asarray(_find(path, variables, name), dtype=float)


def _leaves(node: Any, fields: list[str], place: tuple[int, ...]) -> Iterator[tuple[str, Any]]:
    """The arrays under nested cells and structs, labelled by their MATLAB indices, as in "3.2"."""
    if isinstance(node, dict):
        if not fields or fields[0] not in node:
            raise ValueError(f"'spikes.times' must go on to one of the struct's fields: {', '.join(node)}")
        yield from _leaves(node[fields[0]], fields[1:], place)
    elif isinstance(node, list) or getattr(node, "dtype", None) == np.dtype(object):
        for index, item in enumerate(node, 1):
            yield from _leaves(item, fields, (*place, index))
    elif not fields:
        if np.squeeze(node).ndim > 1 and np.size(node):
            raise ValueError(f"a unit's spike times must be a vector, not of shape {np.shape(node)}")
        yield ".".join(map(str, place)), [] if node is None else node
