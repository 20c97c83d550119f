"""Finds the reader for whatever the user names."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from glob import glob
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.tables import read_columns
from neuromodel.io.readers import nwb, sorters, trackers, variables
from neuromodel.io.readers.cleaning import assemble, with_kinds
from neuromodel.io.readers.description import read_table, validated
from neuromodel.io.readers.raw import RawPosition, RawSpikes
from neuromodel.io.readers.runs import from_run
from neuromodel.io.recording import Recording
from neuromodel.io.runs.run import Run
from neuromodel.settings.description import Context, Description, PositionSource, SpikeSource

Raw = TypeVar("Raw", RawSpikes, RawPosition)

# Replay can fill half of a run's rest, and then no burst is 3 SD above the mean.
RUN_DEFAULTS = {"burst_threshold": 1.0}

# Each format with its reader, and the file endings that stand for it.
SPIKES: dict[str, tuple[Callable[[Path, SpikeSource], RawSpikes], str]] = {
    "nwb": (nwb.nwb_spikes, "nwb"),
    "table": (variables.table_spikes, "csv|tsv|txt"),
    "npz": (variables.array_spikes, "npz"),
    "mat": (variables.array_spikes, "mat"),
    "neurosuite": (sorters.neurosuite, r"(res|clu)\.\d+"),
    "mclust": (sorters.mclust, "_?t(32|64)?"),
    "phy": (sorters.phy, "/"),
}
POSITIONS: dict[str, tuple[Callable[[Path, PositionSource], RawPosition], str]] = {
    "nwb": (nwb.nwb_position, "nwb"),
    "table": (variables.table_position, "csv|tsv|txt"),
    "npz": (variables.array_position, "npz"),
    "mat": (variables.array_position, "mat"),
    "whl": (trackers.whl, "whl"),
    "neuralynx": (trackers.neuralynx, "nvt"),
    "trodes": (trackers.trodes, "videoPositionTracking"),
    "deeplabcut": (trackers.deeplabcut, "(?!)"),
}


def read_recording(source: str | Path, analysis: Mapping[str, Any] | None = None) -> Recording:
    """A run, an NWB file, a TOML description, or a folder with ``spikes.csv`` and ``position.csv``.

    ``analysis`` changes settings of the description's table of that name, as in ``{"shuffles": 500}``.
    """
    path, changes = Path(source), dict(analysis or {})
    ending = path.suffix.lower()
    if not path.exists():
        raise NeuromodelError(f"{path} does not exist. Check the name.")
    if path.is_dir():
        for name in ("spikes.csv", "position.csv"):
            if not (path / name).is_file():
                raise NeuromodelError(f"{path} has no {name}. Add it, or describe its files in a TOML file.")
        table: dict[str, Any] = {"spikes": {"file": "spikes.csv"}, "position": {"file": "position.csv"}}
    elif ending == ".nwb":
        table = {"spikes": {"file": path.name}, "position": {"file": path.name}}
    elif ending == ".toml":
        table = read_table(path)
    elif ending in (".h5", ".hdf5"):
        return from_run(Run(path), validated(Context, {"analysis": RUN_DEFAULTS | changes}).analysis)
    else:
        raise NeuromodelError(
            f"{path} is not a run (.h5), an NWB file, a description (.toml) or a folder. "
            "Write a TOML description that pairs it with its spikes or tracking."
        )
    if isinstance(own := table.setdefault("analysis", {}), dict):
        own.update(changes)
    description = validated(Description, {"name": path.resolve().stem} | table)
    return read_described(description, path if path.is_dir() else path.parent)


def read_sessions(source: str | Path, analysis: Mapping[str, Any] | None = None) -> Sequence[Recording]:
    """Every session of a description, or the one session of anything that ``read_recording`` takes."""
    return [read_recording(source, analysis)]


def read_described(description: Description, folder: Path) -> Recording:
    """The description's files are looked for from ``folder``."""
    spikes = read_spikes(description.spikes, folder)
    source = description.position
    position = _read(folder / source.file, source, POSITIONS, "position")
    if isinstance(events := description.epochs.events, str):
        epochs = description.epochs.model_copy(update={"events": _read_events(folder / events)})
        description = description.model_copy(update={"epochs": epochs})
    return assemble(spikes, position, description, source.units_per_metre)


def _read_events(path: Path) -> list[list[float]]:
    spans = np.column_stack(list(read_columns(path, {"start": "s", "stop": "s"}).values()))
    spans = spans[~np.isnan(spans).all(axis=1)]
    if not len(spans):
        raise NeuromodelError(f"{path} lists no event. Leave out 'epochs.events' to search for bursts.")
    if (bad := ~(np.isfinite(spans).all(axis=1) & (spans[:, 0] < spans[:, 1]))).any():
        raise NeuromodelError(
            f"{path}: event {bad.argmax() + 1} is {spans[bad][0].tolist()}. Give a start and a later stop."
        )
    return list(spans.tolist())


def read_spikes(source: SpikeSource, folder: Path) -> RawSpikes:
    paths = []
    for pattern in source.file:
        # Path.glob takes no absolute pattern, and a plain name may hold brackets.
        names = [pattern] if (folder / pattern).exists() else sorted(glob(pattern, root_dir=folder))  # noqa: PTH207
        if not names:
            raise NeuromodelError(f"No file in {folder} matches '{pattern}'. Check 'spikes.file'.")
        paths += [folder / name for name in names]
    parts = [_read(path, source, SPIKES, "spikes") for path in dict.fromkeys(paths)]
    starts = np.cumsum([0, *(len(part.labels) for part in parts)])
    spikes = RawSpikes(
        [label for part in parts for label in part.labels],
        np.concatenate([part.times for part in parts]),
        np.concatenate([part.rows + start for part, start in zip(parts, starts, strict=False)]),
        [kind for part in parts for kind in part.kinds or ["place"] * len(part.labels)],
        tuple(note for part in parts for note in part.notes),
    )
    return with_kinds(spikes, grid=source.grid, vector=source.vector)


def _read(
    path: Path,
    source: SpikeSource | PositionSource,
    formats: Mapping[str, tuple[Callable[[Path, Any], Raw], str]],
    table: str,
) -> Raw:
    name = "./" if path.is_dir() else path.name
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise NeuromodelError(f"{path} is a workbook. Save its sheet as CSV UTF-8.")
    matching = [key for key, (_, ending) in formats.items() if re.search(rf"\.({ending})$", name, re.I)]
    if not (chosen := source.format or "".join(matching)):
        raise NeuromodelError(f"Set '{table}.format' for {path} to one of: {', '.join(formats)}.")
    raw = formats[chosen][0](path, source.model_copy(update={"format": chosen}))
    return replace(raw, times=raw.times + source.offset)
