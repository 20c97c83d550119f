"""The tasks on which a theory is scored, as runs of this model or as another's recordings."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from neuromodel._util.errors import NeuromodelError
from neuromodel.io.readers import read_recording
from neuromodel.io.readers.runs import from_run
from neuromodel.io.recording import Recording
from neuromodel.io.runs.run import Run
from neuromodel.measures.replay.cells import NoPlaceCells
from neuromodel.measures.trials import score_trials
from neuromodel.studies.protocols import DECODED, TO_GOAL
from neuromodel.studies.rows import Row
from neuromodel.studies.score.evidence import Evidence, Lacking
from neuromodel.studies.score.findings import FINDINGS
from neuromodel.studies.study import Trials

RECORDINGS = {
    "field": ("field",),
    "track": ("track",),
    "barriers": ("barriers",),
    "disruption": ("disrupted", "delayed"),
}
"""The recordings of each task."""
WELLS = [[x, y] for x in (0.2, 0.5, 0.8) for y in (0.2, 0.5, 0.8)]
DELAYS = {"disrupted": 0.0, "delayed": 0.4}


@dataclass(frozen=True)
class Theory:
    name: str
    control: str | None = None
    """The mechanism that it lacks."""
    planner: str | None = None
    """What scripts its replay."""


MODEL = Theory("The circuit")
RIVALS = (
    Theory("Learning only while walking", control="replay"),
    Theory("Scripted value backups", planner="gain-need"),
    Theory("Scripted random replay", planner="random"),
    Theory("No theta sweeps", control="sweeps"),
)


def experiment(name: str, theory: Theory) -> tuple[Any, dict[str, Any]]:
    """The preset or the phases of one recording, and its settings."""
    settings: dict[str, Any] = {f"controls.{theory.control}": False} if theory.control else {}
    if name in DELAYS:
        script = {"planner": theory.planner, "interval": 1.3} if theory.planner else {}
        phases = [
            TO_GOAL,
            {"kind": "replay", "count": 25, **script},
            {"kind": "probe", "count": 4, "time": 8},
        ]
        pulse = {"cells": ["place", "conjunctive", "pyramidal"], "firing": "release", "phases": [1]}
        return phases, settings | {"interventions": [pulse | {"delay": DELAYS[name], "duration": 0.15}]}
    settings |= {"trials.planner": theory.planner} if theory.planner else {}
    if name != "field":
        return name.replace("track", "linear-track"), settings
    trials = {"kind": "trials", "count": 12, "targets": ["goal", "well"], "cue": {"goal": 10, "well": 3}}
    sleep = [{"kind": "sleep", "time": 60}] * (not theory.planner and theory.control != "replay")
    return [{"kind": "explore", "time": 90}, trials, *sleep], settings | {
        "world.wells": WELLS,
        "world.speed": 0.3,
    }


def simulated(trials: Trials, task: str, theory: Theory) -> Iterator[Row]:
    runs = [trials.run(*experiment(name, theory), DECODED) for name in RECORDINGS[task]]
    return measured(task, [as_recorded(run) for run in runs])


def as_recorded(run: Run) -> Recording:
    """With the epochs that the findings ask for, and the walls of its last session."""
    recording, epochs = from_run(run), {"probe": run.epochs("probe")}
    if len(sleep := run.epochs("sleep")):
        epochs["sleep"] = np.array([[sleep.min(), sleep.max()]])
    if len(table := score_trials(run)) and table["session"].max():
        epochs["last"] = np.array([[table.groupby("session")["start"].min().max(), run.duration]])
    named = {name: spans for name, spans in epochs.items() if len(spans)}
    return replace(recording, epochs=named, baseline=None, arena=run.layout(np.inf).arena)


def measured(task: str, recordings: Sequence[Recording]) -> Iterator[Row]:
    """A row for each finding of the task, unless the model lacks what that is about."""
    evidence = [Evidence(recording) for recording in recordings]
    for finding in (finding for finding in FINDINGS if finding.task == task):
        try:
            yield Row(finding.name, np.asarray(finding.measure(*evidence), float))
        except Lacking, NoPlaceCells:
            continue


def readers(folder: Path) -> Mapping[str, Callable[[], list[Recording]]]:
    """For each task whose recordings a folder has, what reads them."""
    if not folder.is_dir():
        raise NeuromodelError(f"{folder} is not a folder. Give one that holds a recording of each task.")
    found = {}
    for task, names in RECORDINGS.items():
        files = [_named(folder, name) for name in names]
        if any(files) and not all(files):
            raise NeuromodelError(f"{folder} needs both '{names[0]}' and '{names[1]}', or neither.")
        if all(files):
            found[task] = partial(_read, files)
    if not found:
        known = ", ".join(name for own in RECORDINGS.values() for name in own)
        raise NeuromodelError(f"{folder} holds no recording that is named after a task: {known}.")
    return found


def _named(folder: Path, name: str) -> Path | None:
    """A description counts before the files that it may describe."""
    entries = {entry.name.lower(): entry for entry in folder.iterdir()}
    return next((entries[name + end] for end in (".toml", ".nwb", ".h5", "") if name + end in entries), None)


def _read(files: Sequence[Any]) -> list[Recording]:
    return [
        as_recorded(Run(file)) if file.suffix.lower() == ".h5" else read_recording(file) for file in files
    ]
