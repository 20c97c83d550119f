"""Neurodata Without Borders, in seconds and metres with no conversion factors."""

import hashlib
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from neuromodel.export.sample import COLUMNS, Sample
from neuromodel.extras import needs

with needs("nwb"):
    import pynwb
    from hdmf.common import DynamicTable, VectorData, VectorIndex


def write_nwb(sample: Sample, path: Path) -> None:
    run = sample.run
    identity = run.attributes["fingerprint"] + sample.thinning.model_dump_json()
    file = pynwb.NWBFile(
        session_description=f"Simulated data: {run.settings['name']}, seed {run.attributes['seed']}.",
        experiment_description="Simulated by neuromodel, a model of hippocampal composition and replay.",
        identifier=hashlib.sha256(identity.encode()).hexdigest(),
        session_id=f"seed-{run.attributes['seed']}",
        session_start_time=datetime.fromtimestamp(run.path.stat().st_mtime, UTC),
        keywords=["simulated", "hippocampus", "grid cells", "replay"],
        notes=sample.provenance,
        # The format demands a species, a sex and an age.
        subject=pynwb.file.Subject(
            subject_id=f"simulated-{run.attributes['seed']}",
            description=f"A simulated agent ({run.settings['agent']}), not an animal.",
            species="Simulated agent",
            sex="U",
            age="P0D",
        ),
    )
    position = pynwb.behavior.SpatialSeries(
        name="position",
        description="The simulated agent's position, x and y.",
        data=_compressed(sample.tracking.positions),
        unit="meters",
        reference_frame=f"The arena runs from {run.arena.low.tolist()} to {run.arena.high.tolist()} m.",
        rate=float(sample.tracking_rate),
    )
    file.create_processing_module("behavior", "Simulated behaviour.").add(pynwb.behavior.Position(position))
    if run.labels:
        file.epochs = _epochs(sample.epochs)
    if len(sample.units):
        file.units = _units(sample)
    file.add_analysis(_table("objects", "Where each object is, in metres.", sample.objects))
    if len(run.imagined.times):
        imagined = pd.DataFrame(run.imagined.positions, columns=["x", "y"]).assign(time=run.imagined.times)
        meaning = "Ground truth, which no experiment has: the commanded replay path, in metres and seconds."
        file.add_analysis(_table("truth_replay_path", meaning, imagined))
    # HDF5 crashes the process when it meets a full disk, so it writes to memory.
    image = BytesIO()
    with h5py.File(image, "w") as hdf5, pynwb.NWBHDF5IO(file=hdf5, mode="w") as io:
        io.write(file)
    path.write_bytes(image.getbuffer())


def _compressed(values: Any) -> Any:
    return pynwb.H5DataIO(values, compression="gzip", compression_opts=1) if len(values) else values


def _column(name: str, meaning: str, values: pd.Series) -> VectorData:
    numeric = pd.api.types.is_numeric_dtype(values)
    return VectorData(name=name, description=meaning, data=values.to_numpy() if numeric else values.tolist())


def _table(name: str, meaning: str, table: pd.DataFrame) -> DynamicTable:
    columns = [_column(column, meaning, table[column]) for column in table]
    return DynamicTable(name=name, description=meaning, id=np.arange(len(table)), columns=columns)


def _epochs(epochs: pd.DataFrame) -> Any:
    tags = _column("tags", "What the agent was doing.", epochs["label"])
    columns = [
        _column("start_time", "Start, in seconds.", epochs["start"]),
        _column("stop_time", "Stop, in seconds.", epochs["stop"]),
        tags,
        VectorIndex(name="tags_index", data=np.arange(1, len(epochs) + 1, dtype=np.uint32), target=tags),
    ]
    return pynwb.epoch.TimeIntervals(
        name="epochs", description="The simulated protocol.", id=np.arange(len(epochs)), columns=columns
    )


def _units(sample: Sample) -> Any:
    by_unit = sample.times[np.argsort(sample.spike_units, kind="stable")]
    ends = np.bincount(sample.spike_units, minlength=len(sample.units)).cumsum().astype(np.uint64)
    times = VectorData(name="spike_times", description="Spike times, in seconds.", data=_compressed(by_unit))
    columns = [times, VectorIndex(name="spike_times_index", data=ends, target=times)]
    for name, values in sample.units.items():
        columns.append(_column(name, COLUMNS[name.removesuffix("_x").removesuffix("_y")], values))
    return pynwb.misc.Units(
        name="units",
        description="Simulated cells. A column is NaN for the kinds of cell to which it does not apply.",
        id=sample.units.index.to_numpy(),
        columns=columns,
        resolution=float(sample.run.settings["circuit"]["time_step"]),
    )
