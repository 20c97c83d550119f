"""Events as files, as JSON and as a few lines of text."""

import json
from dataclasses import asdict, is_dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import check_free, writing
from neuromodel.measures.replay.cell_table import cell_table
from neuromodel.measures.replay.detection import Count, Replays

SUFFIXES = {"_m_per_s": "m/s", "_bits_per_spike": "bit", "_s": "s", "_m": "m", "_rad": "rad", "_hz": "Hz"}


def plain(value: Any) -> Any:
    """As strict JSON can hold it: NaN becomes null."""
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value


def summary(found: Replays) -> dict[str, Any]:
    quality, replays = found.quality, found.counts["replay"]
    return plain(
        {
            "name": found.recording.name,
            "credit": found.recording.credit,
            "fit": not quality.faults,
            "verdict": quality.verdict,
            "n_cells": quality.cells,
            "running_s": quality.running,
            "decoding_error_m": quality.error,
            "chance_error_m": quality.chance,
            "n_candidates": replays.candidates,
            "n_replays": replays.found,
            "false_positive_rate": replays.false_positive_rate.value,
            "counts": dict(found.counts),
            "notes": found.notes,
            "analysis": found.recording.analysis.model_dump(),
            "version": version("neuromodel"),
        }
    )


def titled_counts(found: Replays) -> dict[str, Count]:
    titles = {"replay": "Replays", "trajectory": "Continuous trajectories"}
    return {
        titles.get(key, key.replace("replay_", "Replays along ", 1)): n for key, n in found.counts.items()
    }


def as_text(found: Replays) -> str:
    quality = found.quality
    error = (
        f"Held-out decoding error {100 * quality.error:.1f} cm (chance {100 * quality.chance:.0f} cm), from "
        f"{quality.cells} cells and {quality.running:.0f} s of running."
    )
    counts = [f"{title}: {count}." for title, count in titled_counts(found).items()]
    return "\n".join([quality.verdict, error, *counts, *(f"Note: {note}" for note in found.notes)])


def check_outputs(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() == ".csv":
        raise NeuromodelError(
            f"Name an HDF5 file, such as {path.with_suffix('.h5')}. The CSV goes beside it."
        )
    check_free(path, overwrite)
    check_free(path.with_suffix(".csv"), overwrite)


def save_events(found: Replays, path: str | Path, overwrite: bool = False) -> None:
    """An HDF5 file with events, paths, cells and maps, and beside it the events as CSV."""
    path = Path(path)
    check_outputs(path, overwrite)
    cells, maps = cell_table(found.recording, found.motion, found.cells)
    lengths = [len(stretch.times) for stretch in found.paths]
    positions = np.vstack([np.zeros((0, 2)), *(stretch.positions for stretch in found.paths)])
    paths = {
        "event": np.repeat(np.arange(len(lengths)), lengths),
        "time_s": np.concatenate([[], *(stretch.times for stretch in found.paths)]),
        "x_m": positions[:, 0],
        "y_m": positions[:, 1],
    }
    with writing(path, overwrite) as draft, writing(path.with_suffix(".csv"), overwrite) as table:
        found.events.to_csv(table, index_label="event")
        with h5py.File(draft, "w") as file:
            file.attrs.update(
                format="neuromodel-events", format_version=1, summary=json.dumps(summary(found))
            )
            for name, columns in (("events", found.events), ("cells", cells), ("paths", pd.DataFrame(paths))):
                for column, values in columns.items():
                    numeric = pd.api.types.is_numeric_dtype(values)
                    _store(file, f"{name}/{column}", values.to_numpy() if numeric else values.tolist())
            _store(file, "maps/rate_hz", maps.rates.astype(np.float32))
            _store(file, "maps/occupancy_s", maps.occupancy)
            _store(file, "maps/centre_m", maps.centres)


def _store(file: h5py.File, name: str, values: Any) -> None:
    file[name] = values
    if unit := next((unit for suffix, unit in SUFFIXES.items() if name.endswith(suffix)), None):
        file[name].attrs["unit"] = unit
