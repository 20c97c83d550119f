"""Events as files, as JSON and as a few lines of text."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, is_dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import check_free, writing
from neuromodel.measures.replay.contents import contents, tested
from neuromodel.measures.replay.detection import Count, Replays
from neuromodel.measures.replay.events_file import write_events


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
    """The session's results, as strict JSON can hold them."""
    recording, quality, replays, clock = found.recording, found.quality, found.counts["replay"], found.clock
    passed = found.events[found.is_replay]
    values = {
        "name": recording.name,
        "animal": recording.animal,
        "credit": recording.credit,
        "fit": not quality.faults,
        "verdict": quality.verdict,
        "n_cells": quality.cells,
        "running_s": quality.running,
        "decoding_error_m": quality.error,
        "chance_error_m": quality.chance,
        "clock": {"best_offset_s": clock.best, "wrong": clock.wrong, "chance_m": clock.chance},
        "n_candidates": replays.candidates,
        "n_replays": replays.found,
        "false_positive_rate": replays.false_positive_rate.value,
        "counts": dict(found.counts),
        "rejected": found.rejected["reason"].value_counts().to_dict(),
        "kinds": passed["kind"].value_counts().to_dict(),
        "baseline": recording.baseline,
        "epochs": found.epochs.to_dict("records"),
        "diffusion_exponent": found.diffusion.exponent,
        "explained_variance": dict(found.reactivation),
        "theta_gate": found.theta.source,
        "theta_frequency_hz": found.theta.theta and found.theta.theta.frequency,
        "theta_sweeps": found.sweeps,
    }
    if recording.lfp:
        values["n_ripples"] = None if found.ripples is None else len(found.ripples)
    if found.track:
        values["directions"] = passed["direction"].value_counts().to_dict()
        values["direction_accuracy"] = found.track.direction_accuracy
    about = {
        "notes": found.notes,
        "analysis": recording.analysis.model_dump(),
        "version": version("neuromodel"),
    }
    return plain(values | about)


def titled(counts: Mapping[str, Count]) -> dict[str, Count]:
    titles = {
        "replay": "Replays",
        "replay_correlation": "Replays by weighted correlation alone",
        "replay_line_fit": "Replays by line fit alone",
        "trajectory": "Continuous trajectories",
    }
    return {titles.get(key, key.replace("replay_", "Replays along ", 1)): n for key, n in counts.items()}


def as_text(found: Replays) -> str:
    quality, passed = found.quality, found.events[found.is_replay]
    lines = [
        quality.verdict,
        f"Held-out decoding error {100 * quality.error:.1f} cm (chance {100 * quality.chance:.0f} cm), from "
        f"{quality.cells} cells and {quality.running:.0f} s of running.",
    ]
    if found.ripples is not None:
        lines.append(f"Ripples: {len(found.ripples):,}.")
    if found.bursts:
        lines += [f"{title}: {count}." for title, count in titled(found.counts).items()]
    else:
        lines.append(f"Replays: {found.counts['replay']}.")
    for column in ("direction", "kind") if len(passed) else ():
        if column in passed:
            counts = ", ".join(f"{count:,} {name}" for name, count in passed[column].value_counts().items())
            lines.append(f"Replays by {column}: {counts}.")
    if len(found.epochs) > 1 and found.bursts:
        lines += [_epoch(row, found.recording.baseline) for _, row in found.epochs.iterrows()]
    return "\n".join([*lines, *(f"Note: {note}" for note in found.notes)])


def _epoch(row: pd.Series, baseline: str | None) -> str:
    if not row["candidates"]:
        return f"In '{row['epoch']}': no candidate."
    against = f"; p = {row['p_baseline']:.2g} for more than in '{baseline}'" * bool(row["p_baseline"] >= 0)
    return (
        f"In '{row['epoch']}': {row['replays']:,} of {row['candidates']:,} ({row['share']:.1%}, by chance "
        f"{row['false_positive_rate']:.1%}), or {60 * row['replay_rate_hz']:.2f} a minute{against}."
    )


def check_outputs(path: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    if path.suffix.lower() == ".csv":
        raise NeuromodelError(
            f"Name an HDF5 file, such as {path.with_suffix('.h5')}. The CSV goes beside it."
        )
    inputs = list(inputs)
    check_free(path, overwrite, inputs)
    check_free(path.with_suffix(".csv"), overwrite, inputs)


def save_events(found: Replays, path: str | Path, overwrite: bool = False) -> None:
    """Write an HDF5 file with the events, their posteriors, the cells and the maps, and the events as CSV.

    Parameters
    ----------
    found
        What `find_replay` returned.
    path
        The HDF5 file. The CSV goes beside it, under the same name.
    overwrite
        Whether to replace earlier results. A file that the recording was read from is never replaced.
    """
    path = Path(path)
    check_outputs(path, overwrite, found.recording.files)
    groups = contents(found)
    with writing(path, overwrite) as draft, writing(path.with_suffix(".csv"), overwrite) as table:
        found.events.to_csv(table, index_label="event")
        write_events(draft, summary(found), groups, tested(found))
