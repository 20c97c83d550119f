"""NWB files, through pynwb."""

from pathlib import Path

import numpy as np

from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel._util.tables import UNITS
from neuromodel.io.readers.raw import RawPosition, RawSpikes, check_count, extra, reading
from neuromodel.settings.description import PositionSource, SpikeSource

LENGTHS = UNITS["m"] | {"meter": 1.0, "metre": 1.0, "centimeters": 1e-2, "millimeters": 1e-3}
ANGLES = ("radians", "degrees", "rad", "deg")
ANY_SIZE = np.inf
"""Most of a large file is raw signal, which is never read."""


def nwb_spikes(path: Path, source: SpikeSource) -> RawSpikes:
    """The units table. A text column named ``kind`` labels grid and object-vector cells."""
    pynwb = extra("pynwb")
    with reading(path, "NWB", ANY_SIZE), pynwb.NWBHDF5IO(path) as io:
        units = io.read().units
        if units is None or "spike_times" not in units.colnames:
            raise NeuromodelError(f"{path} has no units with spike times. Sort its spikes first.")
        check_count(len(units.spike_times.data), "spikes")
        counts = np.diff(units.spike_times_index.data[:].astype(np.int64), prepend=0)
        return RawSpikes(
            [str(label) for label in units.id.data[:]],
            units.spike_times.data[:],
            np.repeat(np.arange(len(counts)), counts),
            list(units["kind"].data[:]) if "kind" in units.colnames else None,
        )


def nwb_position(path: Path, source: PositionSource) -> RawPosition:
    """A spatial series, with its conversion factor and offset applied."""
    pynwb = extra("pynwb")
    with reading(path, "NWB", ANY_SIZE), pynwb.NWBHDF5IO(path) as io:
        file = io.read()
        objects = file.objects.values()
        if file.session_description.startswith("Simulated data") and any(
            item.name == "room" for item in objects
        ):
            raise NeuromodelError(
                f"{path} holds several rooms, each with its own maps. Give the run itself, and a 'room'."
            )
        found = {
            f"{item.parent.name}/{item.name}": item
            for item in objects
            if isinstance(item, pynwb.behavior.SpatialSeries) and item.unit.lower() not in ANGLES
        }
        if not found:
            raise NeuromodelError(
                f"{path} has no position (no SpatialSeries). Pair it with tracking in a TOML description."
            )
        chosen = [item for name, item in found.items() if source.series in (None, name, item.name)]
        if len(chosen) != 1:
            hint = suggest(source.series or "", sorted(found))
            raise NeuromodelError(f"Set 'position.series', in a TOML description, to one in {path}. {hint}")
        series = chosen[0]
        check_count(len(series.data), "frames")
        values = np.asarray(series.get_data_in_units(), dtype=float).reshape(len(series.data), -1)
        positions = np.column_stack([values, np.zeros(len(values))])[:, :2]
        times = np.asarray(series.get_timestamps()[:], dtype=float)
        unit = series.unit.lower()
    if source.units_per_metre:
        note = f"The position's stated unit, '{unit}', was replaced by 'position.units_per_metre'."
        return RawPosition(times, positions, False, (note,))
    return RawPosition(times, positions * LENGTHS.get(unit, 1), unit in LENGTHS)
