"""NWB files, through pynwb."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel._util.spans import always, difference, intersection, union
from neuromodel._util.tables import UNITS
from neuromodel.io.readers.epochs import STATES, Labelled, state_name
from neuromodel.io.readers.raw import (
    RawPosition,
    RawSpikes,
    Unit,
    as_labels,
    check_count,
    extra,
    on_floor,
    reading,
)
from neuromodel.io.readers.units import SITES, kept, verdict_column
from neuromodel.settings.description import PositionSource, SpikeSource

ANGLES = ("radians", "radian", "degrees", "degree", "rad", "deg")
VALID = ("valid_times", "valid_intervals", "time_support")
"""Tables of intervals under these names say when the whole file holds."""
EPOCH_NAMES = ("label", "name", "epoch_name", "tags", "session_type", "epoch_type")


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """It may be of any size: most of a large file is raw signal, which is read in pieces if at all."""
    with reading(path, "NWB", np.inf), extra("pynwb").NWBHDF5IO(path) as io:
        yield io.read()


def is_simulated(file: Any) -> bool:
    return bool(file.session_description.startswith("Simulated data"))


def of_type(file: Any, kind: type) -> dict[str, Any]:
    """The objects of a type by their place, as in "behavior/Position/head"."""

    def place(item: Any) -> str:
        if item.parent is not file:
            return f"{place(item.parent)}/{item.name}"
        homes = ("acquisition", "processing", "analysis")
        return "/".join([*(home for home in homes if getattr(file, home).get(item.name) is item), item.name])

    found = {place(item): item for item in file.objects.values() if isinstance(item, kind)}
    return dict(sorted(found.items()))


def one_of(found: Mapping[str, Any], name: str | None, key: str, path: Path) -> Any:
    """The object whose place ends with this name, or the only one."""
    matches = [place for place in found if not name or f"/{place}".endswith(f"/{name.strip('/')}")]
    if len(matches := [name] if name and name in found else matches) != 1:
        hint = f"Choose from: {', '.join(matches)}." if matches else suggest(name or "", found)
        raise NeuromodelError(f"Set '{key}', in a TOML description, to one of those in {path}. {hint}")
    return found[matches[0]]


def valid_times(file: Any, kind: type, *own_tables: str) -> Floats:
    """When data of a kind hold. A row of ``invalid_times`` applies to all, unless it names other series."""
    valid = always()
    for name, table in file.intervals.items():
        if name.lower() in (*VALID, *own_tables) and len(table):
            valid = intersection(valid, _spans(table))
    if (invalid := file.invalid_times) is None or not len(invalid):
        return valid
    rows = invalid["timeseries"][:] if "timeseries" in invalid.colnames else [[]] * len(invalid)
    applies = [not len(row) or any(isinstance(link.timeseries, kind) for link in row) for row in rows]
    return difference(valid, _spans(invalid)[applies])


def nwb_spikes(path: Path, source: SpikeSource) -> RawSpikes:
    """A table of units, wherever it is in the file, with their verdicts, kinds, sites and valid intervals."""
    pynwb = extra("pynwb")
    with opened(path) as file:
        tables = {k: table for k, table in of_type(file, pynwb.misc.Units).items() if "spike_times" in table}
        if not tables:
            raise NeuromodelError(f"{path} has no units with spike times. Sort its spikes first.")
        table = one_of(tables, source.table or ("units" if "units" in tables else None), "spikes.table", path)
        check_count(len(table.spike_times.data), "spikes")
        counts = np.diff(table.spike_times_index.data[:].astype(np.int64), prepend=0)
        ticks, rate, columns = table.spike_times.data[:], source.rate or 1, _plain_columns(table)
        spikes = RawSpikes(
            [Unit(str(label)) for label in table.id.data[:]],
            ticks / rate,
            np.repeat(np.arange(len(counts)), counts),
            observed=valid_times(file, pynwb.ecephys.ElectricalSeries),
        )
        if "obs_intervals" in table:
            spans = [union(own) for own in table["obs_intervals"][:]]
            # Where the spikes are not in seconds, these may be or not.
            end, last = np.vstack(spans).max(initial=0), np.nanmax(ticks, initial=0)
            if abs(end - last) < abs(end * rate - last):
                spans = [own / rate for own in spans]
            spikes = spikes.described(valid=[own if len(own) else None for own in spans])
        if "electrode_group" in table:
            spikes = spikes.described(group=[group.name for group in table["electrode_group"][:]])
        elif site := next((name for name in columns if name.lower() in SITES), None):
            spikes = spikes.described(group=as_labels(columns[site]).tolist())
    if "kind" in columns:
        spikes = spikes.described(kind=np.char.lower(as_labels(columns["kind"])).tolist())
    name = verdict_column(columns, source)
    return kept(spikes, columns[name], source, f"the column '{name}'") if name else spikes


def nwb_position(path: Path, source: PositionSource) -> RawPosition:
    """One spatial series or several in a row, with their conversion factors and offsets applied."""
    pynwb = extra("pynwb")
    with opened(path) as file:
        every = of_type(file, pynwb.TimeSeries)
        if is_simulated(file) and any(item.name == "room" for item in every.values()):
            raise NeuromodelError(
                f"{path} holds several rooms, each with its own maps. Give the run itself, and a 'room'."
            )
        spatial = pynwb.behavior.SpatialSeries
        found = {k: s for k, s in every.items() if isinstance(s, spatial) and s.unit.lower() not in ANGLES}
        if not (found or source.series):
            raise NeuromodelError(
                f"{path} has no position (no SpatialSeries). Pair it with tracking in a TOML description."
            )
        chosen = [
            one_of(every if name in every or not found else found, name, "position.series", path)
            for name in source.series or [None]
        ]
        check_count(sum(len(series.data) for series in chosen), "frames")
        parts = sorted((_series(series, source) for series in chosen), key=lambda part: np.nanmin(part.times))
        valid = valid_times(file, type(chosen[0]), "position_time_support", f"{chosen[0].name}_timesupport")
    for before, after in pairwise(parts):
        if np.nanmax(before.times) > np.nanmin(after.times) or before.metres != after.metres:
            raise NeuromodelError(
                f"The series in 'position.series' overlap in time, or differ in unit. Give one of {path}, or "
                "several that follow one another."
            )
    positions, notes = on_floor(
        np.vstack([part.positions for part in parts]), source, f"The position in {path}"
    )
    times = np.concatenate([part.times for part in parts])
    return replace(parts[0], times=times, positions=positions, notes=parts[0].notes + notes, valid=valid)


def nwb_epochs(file: Any) -> Labelled:
    if file.epochs is None or not len(file.epochs):
        return Labelled()
    labels = [""] * len(file.epochs)
    for name in (name for name in EPOCH_NAMES if name in file.epochs):
        given = [" ".join(as_labels(value)) for value in file.epochs[name][:]]
        labels = [own or new for own, new in zip(labels, given, strict=True)]
    return Labelled(_spans(file.epochs), [label or "epoch" for label in labels])


def nwb_states(file: Any) -> Labelled:
    """A table of intervals with a column of sleep states, or else tables that are each named after one."""
    tables = {k: t for k, t in of_type(file, extra("pynwb").epoch.TimeIntervals).items() if len(t)}
    for table in (t for place, t in tables.items() if re.search("sleep|state|stage|hypno", place, re.I)):
        for column in map(as_labels, _plain_columns(table).values()):
            if {"nrem", "rem"} & set(map(state_name, column)):
                return Labelled(_spans(table), column.tolist())
    own = [table for table in tables.values() if state_name(table.name) in STATES]
    spans = np.vstack([np.zeros((0, 2)), *map(_spans, own)])
    return Labelled(spans, [table.name for table in own for _ in range(len(table))])


def _series(series: Any, source: PositionSource) -> RawPosition:
    values = np.asarray(series.get_data_in_units(), dtype=float).reshape(len(series.data), -1)
    times = np.asarray(series.get_timestamps()[:], dtype=float) / (source.rate or 1)
    unit = series.unit.strip().lower()
    if source.units_per_metre:
        note = f"The position's stated unit, '{unit}', was replaced by 'position.units_per_metre'."
        return RawPosition(times, values, False, (note,))
    return RawPosition(times, values * UNITS["m"].get(unit, 1), unit in UNITS["m"])


def _spans(table: Any) -> Floats:
    return np.column_stack([table["start_time"].data[:], table["stop_time"].data[:]]).astype(float)


def _plain_columns(table: Any) -> dict[str, Any]:
    """Those with one number or text for each row."""
    columns = {name: table[name] for name in table.colnames if name != "electrode_group"}
    return {
        name: np.asarray(column.data[:])
        for name, column in columns.items()
        if column.data_type == "VectorData" and len(column.data.shape) == 1
    }
