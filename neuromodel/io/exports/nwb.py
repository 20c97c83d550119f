"""Neurodata Without Borders, in seconds and metres with no conversion factors."""

import hashlib
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from neuromodel._util.extras import needs
from neuromodel.io.exports import protocol
from neuromodel.io.exports.sample import Sample
from neuromodel.io.recording import Lfp
from neuromodel.measures import trials

with needs("nwb"):
    import pynwb
    from hdmf.common import DynamicTable, VectorData, VectorIndex

COLUMNS = {
    "population": "The simulated population.",
    "kind": "The cell type.",
    "cell": "The cell's id within its population.",
    "module": "The grid module, from 0.",
    "phase": "Preferred phase on the module's torus, in cycles.",
    "direction": "Preferred direction, as a unit vector.",
    "spacing": "Period of the attractor, in metres.",
    "orientation": "Orientation of the attractor, in radians.",
    "vector": "The object's position minus the animal's at the field's centre, in metres.",
    "channel_vector": "The vector for which the cell's vector channel stands, in metres.",
    "distance": "How far off the boundary is to which a cell answers, in metres.",
    "feature": "The cell's input from the population 'sensory', by cell id.",
    "room": "The place on the loop of rooms for which a ring cell stands, in rooms.",
    "layer": "The layer of the policy network, from 0.",
}


def write_nwb(sample: Sample, path: Path) -> None:
    run, seed = sample.run, sample.run.attributes["seed"]
    identity = run.attributes["fingerprint"] + sample.thinning.model_dump_json()
    unhealthy = f" The run was unhealthy: {sample.health}" if run.health else ""
    file = pynwb.NWBFile(
        session_description=f"Simulated data: {run.settings['name']}, seed {seed}.{unhealthy}",
        experiment_description="Simulated by neuromodel, a model of hippocampal composition and replay.",
        identifier=hashlib.sha256(identity.encode()).hexdigest(),
        session_id=f"seed-{seed}",
        session_start_time=datetime.fromtimestamp(run.path.stat().st_mtime, UTC),
        keywords=["simulated", "hippocampus", "grid cells", "replay"],
        notes=sample.provenance,
        # Archives demand a sex, an age and a species that they know.
        subject=pynwb.file.Subject(
            subject_id=f"simulated-{seed}",
            description=f"A simulated agent ({run.settings['agent']}), not an animal: a model of a rat.",
            species="Rattus norvegicus",
            strain="simulated",
            sex="U",
            age="P0D",
        ),
    )
    file.create_processing_module("behavior", "Simulated behaviour.").add(_behaviour(sample))
    if run.labels:
        file.epochs = _epochs(protocol.epochs(run))
    if len(table := trials.score_trials(run)):
        file.trials = _trials(table)
    if lfp := run.lfp():
        _add_lfp(file, lfp)
    if len(sample.units):
        file.units = _units(sample)
    for name, (table, meaning) in protocol.tables(run).items():
        if len(table):
            file.add_analysis(_table(name, f"{meaning} In metres and seconds.", table))
    # HDF5 crashes the process when it meets a full disk, so it writes to memory.
    image = BytesIO()
    with h5py.File(image, "w") as hdf5, pynwb.NWBHDF5IO(file=hdf5, mode="w") as io:
        io.write(file)
    path.write_bytes(image.getbuffer())


def _behaviour(sample: Sample) -> list[Any]:
    tracking, arena = sample.tracking, sample.run.arena
    position = pynwb.behavior.SpatialSeries(
        name="position",
        description="The simulated agent's position, x and y.",
        data=_compressed(tracking.path.positions),
        unit="meters",
        reference_frame=f"The arena runs from {arena.low.tolist()} to {arena.high.tolist()} m.",
        rate=float(tracking.rate),
    )
    if tracking.rooms is None:
        return [pynwb.behavior.Position(position)]
    room = pynwb.TimeSeries(
        name="room",
        description="The room that the agent is in, from 0. All rooms have the same coordinates.",
        data=_compressed(tracking.rooms),
        unit="n.a.",
        rate=float(tracking.rate),
        continuity="step",
    )
    return [pynwb.behavior.Position(position), room]


def _add_lfp(file: Any, lfp: Lfp) -> None:
    device = file.create_device(name="simulated", description="No electrode: the LFP is simulated.")
    site = file.create_electrode_group("hippocampus", "The simulated pyramidal layer.", "hippocampus", device)
    file.add_electrode(group=site, location="hippocampus")
    container = pynwb.ecephys.LFP()
    file.create_processing_module("ecephys", "Simulated field potentials.").add(container)
    container.create_electrical_series(
        name="hippocampus",
        description="The synaptic currents into pyramidal cells, as volts on an arbitrary scale.",
        data=_compressed(lfp.samples),
        electrodes=file.create_electrode_table_region([0], "The one simulated site."),
        rate=lfp.rate,
        starting_time=lfp.start,
    )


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


def _trials(table: pd.DataFrame) -> Any:
    names = {"start": "start_time", "stop": "stop_time"}
    columns = [
        _column(names.get(name, name), meaning, table[name]) for name, meaning in trials.COLUMNS.items()
    ]
    return pynwb.epoch.TimeIntervals(
        name="trials", description="The trials that the agent ran.", id=np.arange(len(table)), columns=columns
    )


def _units(sample: Sample) -> Any:
    by_unit = sample.times[np.argsort(sample.spike_units, kind="stable")]
    ends = np.bincount(sample.spike_units, minlength=len(sample.units)).cumsum().astype(np.uint64)
    times = VectorData(name="spike_times", description="Spike times, in seconds.", data=_compressed(by_unit))
    columns = [times, VectorIndex(name="spike_times_index", data=ends, target=times)]
    for name, values in sample.units.items():
        meaning = COLUMNS.get(name.removesuffix("_x").removesuffix("_y"), "A column of the run's cell table.")
        columns.append(_column(name, meaning, values))
    return pynwb.misc.Units(
        name="units",
        description="Simulated cells. A column is NaN or empty for cells to which it does not apply.",
        id=sample.units.index.to_numpy(),
        columns=columns,
        resolution=float(sample.run.settings["circuit"]["time_step"]),
    )
