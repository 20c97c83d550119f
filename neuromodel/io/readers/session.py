"""Reads the files of one described session, each with the reader for its format."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from glob import glob
from pathlib import Path
from typing import Any

from neuromodel._util.errors import NeuromodelError
from neuromodel.io.readers import columns, lfp, nwb, sorters, trackers, variables
from neuromodel.io.readers.assembly import assemble
from neuromodel.io.readers.description import Model, every_key_used
from neuromodel.io.readers.epochs import (
    MOST_EPOCHS,
    read_buzcode_states,
    read_events,
    read_labelled,
    simulated_epochs,
)
from neuromodel.io.readers.raw import RawPosition, RawSpikes
from neuromodel.io.readers.sampling import sampled, side_by_side
from neuromodel.io.readers.units import joined
from neuromodel.io.recording import Lfp, Recording
from neuromodel.settings.description import Description, LfpSource, PositionSource, Sampling, SpikeSource

Formats = Mapping[str, tuple[Callable[[Path, Any], Any], str]]
"""Each format with its reader, and the file endings that stand for it."""
SPIKES: Formats = {
    "nwb": (nwb.nwb_spikes, "nwb"),
    "table": (columns.table_spikes, "csv|tsv|txt"),
    "npz": (partial(variables.array_spikes, matlab=False), "npz"),
    "mat": (partial(variables.array_spikes, matlab=True), "mat"),
    "neurosuite": (sorters.neurosuite, r"(res|clu)\.\d+"),
    "mclust": (sorters.mclust, "_?t(32|64)?"),
    "phy": (sorters.phy, "/"),
}
POSITIONS: Formats = {
    "nwb": (nwb.nwb_position, "nwb"),
    "table": (columns.table_position, "csv|tsv|txt"),
    "npz": (partial(variables.array_position, matlab=False), "npz"),
    "mat": (partial(variables.array_position, matlab=True), "mat"),
    "whl": (trackers.whl, "whl"),
    "neuralynx": (trackers.neuralynx, "nvt"),
    "trodes": (trackers.trodes, "videoPositionTracking"),
    "deeplabcut": (trackers.deeplabcut, "(?!)"),
}
SIGNALS: Formats = {
    "nwb": (lfp.nwb_signal, "nwb"),
    "binary": (lfp.binary, "lfp|eeg|dat|bin"),
    "ncs": (lfp.ncs, "ncs"),
    "npy": (lfp.npy, "npy"),
    "mat": (lfp.mat, "mat"),
}
FILES = ("named", "states", "events")
"""The keys of [epochs] that may name a file."""
WHERE = "on these files"
CONVERT = {
    r"\.(xlsx?|ods)$": "is a workbook. Save its sheet as CSV UTF-8.",
    r"\.(h5|hdf5|slp|pickle)$": "is not read. If it is from DeepLabCut or SLEAP, export the tracking as CSV.",
}


def read_described(description: Description, folder: Path) -> Recording:
    """The description's files are looked for from ``folder``."""
    if (clock := description.position.time) and columns.names_a_file(clock):
        description = _with(
            description, position=_with(description.position, time=str(_located(folder, clock)))
        )
    tables = {
        key: _located(folder, name)
        for key in FILES
        if isinstance(name := getattr(description.epochs, key), str)
    }
    epochs = _with(description.epochs, **{key: _read_intervals(key, path) for key, path in tables.items()})
    description = _with(description, epochs=epochs)
    with every_key_used(description.position, "position", WHERE) as tracker:
        position, scale = _position(tracker, folder), tracker.units_per_metre
    signal, files = _lfp(description.lfp, folder) if description.lfp else (None, [])
    with every_key_used(description.spikes, "spikes", WHERE) as source:
        spikes = _spikes(source, folder)
        if _reader(spikes.files[0], source.format, SPIKES, "spikes") is nwb.nwb_spikes:
            notes = list(spikes.notes)
            with nwb.opened(spikes.files[0]) as file:
                description = _completed(description, file, notes)
                if "lfp" not in description.model_fields_set:
                    signal = _own_lfp(file, source.offset, notes)
            spikes = replace(spikes, notes=tuple(notes))
        recording = assemble(spikes, source, position, scale, description, signal)
    files += [*spikes.files, *position.files, *tables.values()]
    return replace(recording, files=tuple(dict.fromkeys(f.absolute() for f in files if f.is_file())))


def _with(section: Model, **changes: Any) -> Model:
    return section.model_copy(update=changes)


def _spikes(source: SpikeSource, folder: Path) -> RawSpikes:
    paths = _matching(source.file, folder, "spikes")
    parts = {path: _reader(path, source.format, SPIKES, "spikes")(path, source) for path in paths}
    if len(paths) == 1 and paths[0].suffix.lower() in (".mat", ".npz") and len(parts[paths[0]].units) < 2:
        raise NeuromodelError(
            f"{paths[0]} holds one spike train there. Name an array for each unit, as in "
            "'neuron.spikeTimes'; set 'spikes.units' to the variable with each spike's unit; or give a file "
            "for each unit, as in '*.mat'."
        )
    return joined(parts).shifted(source.offset)


def _position(source: PositionSource, folder: Path) -> RawPosition:
    path = _located(folder, source.file)
    position: RawPosition = _reader(path, source.format, POSITIONS, "position")(path, source)
    return replace(position.shifted(source.offset), files=(path, *position.files))


def _lfp(section: LfpSource, folder: Path) -> tuple[Lfp, list[Path]]:
    parts, files = [], []
    with every_key_used(section, "lfp", WHERE) as source:
        for path in _matching(source.file, folder, "lfp"):
            with _reader(path, source.format, SIGNALS, "lfp")(path, source) as signal:
                parts.append(sampled(signal, source, str(path)))
                files += [path, *signal.files]
    return side_by_side(parts), files


def _own_lfp(file: Any, offset: float, notes: list[str]) -> Lfp | None:
    """The LFP that lies beside the spikes, if there is no doubt which it is."""
    found = lfp.lfp_series(file)
    if len(found) > 1:
        notes.append(f"No LFP was read, since there are several: {', '.join(found)}. Choose in 'lfp.series'.")
    if len(found) != 1:
        return None
    try:
        [(place, series)] = found.items()
        signal = sampled(lfp.series_signal(file, series), Sampling(offset=offset), f"'{place}'")
    except NeuromodelError as error:
        notes.append(f"No LFP was read. {error}")
        return None
    notes.append(
        f"The LFP is '{place}'. If that is not from the hippocampus, set 'lfp' to another or to false."
    )
    return signal


def _completed(description: Description, file: Any, notes: list[str]) -> Description:
    """With the animal, epochs and sleep states of the spikes' NWB file, where the description has none."""
    listed = nwb.nwb_epochs(file)
    named = simulated_epochs(listed) if nwb.is_simulated(file) else listed.apart()
    if len(named) > MOST_EPOCHS:
        notes.append(
            f"The file's {len(named):,} epochs are too many to compare. Name some in 'epochs.named'."
        )
        named = {}
    own = {
        key: {name: spans + description.spikes.offset for name, spans in found.items()}
        for key, found in {"named": named, "states": nwb.nwb_states(file).grouped()}.items()
        if key not in description.epochs.model_fields_set
    }
    animal = description.animal or (file.subject and file.subject.subject_id) or ""
    return _with(description, animal=animal, epochs=_with(description.epochs, **own))


def _read_intervals(key: str, path: Path) -> Any:
    if key == "events":
        return read_events(path)
    if path.suffix.lower() == ".nwb":
        with nwb.opened(path) as file:
            found = nwb.nwb_states(file) if key == "states" else nwb.nwb_epochs(file)
    else:
        found = read_buzcode_states(path) if path.suffix.lower() == ".mat" else read_labelled(path)
    if not found.labels:
        raise NeuromodelError(
            f"{path} has no intervals for 'epochs.{key}'. Name another file, or remove the key."
        )
    return found.grouped() if key == "states" else found.apart()


def _located(folder: Path, name: str) -> Path:
    return folder / Path(name).expanduser()


def _matching(patterns: Sequence[str], folder: Path, table: str) -> list[Path]:
    paths = []
    for pattern in patterns:
        # Path.glob takes no absolute pattern, and a plain name may hold brackets.
        plain = _located(folder, pattern).exists()
        names = [pattern] if plain else sorted(glob(str(Path(pattern).expanduser()), root_dir=folder))  # noqa: PTH207
        if not names:
            raise NeuromodelError(f"No file in {folder} matches '{pattern}'. Check '{table}.file'.")
        paths += [_located(folder, name) for name in names]
    return list(dict.fromkeys(paths))


def _reader(path: Path, chosen: str | None, formats: Formats, table: str) -> Callable[[Path, Any], Any]:
    name = "./" if path.is_dir() else path.name
    for ending, remedy in CONVERT.items():
        if re.search(ending, name, re.I) and chosen not in ("nwb", "mat"):
            raise NeuromodelError(f"{path} {remedy}")
    matching = [key for key, (_, ending) in formats.items() if re.search(rf"\.({ending})$", name, re.I)]
    if not (chosen := chosen or "".join(matching)):
        raise NeuromodelError(f"Set '{table}.format' for {path} to one of: {', '.join(formats)}.")
    return formats[chosen][0]
