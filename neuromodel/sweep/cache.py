"""The one cache of runs, for sweeps and studies. A run is named by all that decides its result."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from time import sleep

from neuromodel._util.errors import Busy
from neuromodel._util.progress import silent
from neuromodel.io.runs.inputs import fingerprint
from neuromodel.io.runs.run import Run
from neuromodel.io.runs.workspace import is_run
from neuromodel.settings.experiment import Experiment
from neuromodel.simulation import Simulation

RUNS, NWB, SUPERSEDED = "runs", "nwb", "superseded"
ENDINGS = {RUNS: ".h5", NWB: ".nwb"}
STEMS = "seed-*-????????????????"
"""Matches the name of any run."""


def run_name(seed: int, key: str) -> str:
    return f"seed-{seed}-{key[:16]}"


def file_of(name: str, kind: str = RUNS) -> str:
    """Where a run's file of one kind lies in the folder."""
    return f"{kind}/{name}{ENDINGS[kind]}"


def cached_run(experiment: Experiment, folder: Path) -> Run:
    """The run from the folder. If it is not there it is made, from its checkpoint if it has one."""
    name = run_name(experiment.seed, key := fingerprint(experiment))
    bring_back(folder, name)
    while not is_run(path := folder / file_of(name), key):
        try:
            return Simulation(experiment).run(path, overwrite=True, resume=True, progress=silent)
        except Busy:  # Another worker needs the same run, or is shutting down in it.
            sleep(1)
    return Run(path)


def bring_back(folder: Path, name: str) -> None:
    for kind in ENDINGS:
        file = folder / file_of(name, kind)
        _move(folder / SUPERSEDED / file.name, file.parent)


def set_aside(folder: Path, current: Collection[str]) -> None:
    """Leave only the runs that the results come from, so that a script which reads them all mixes nothing."""
    for kind in ENDINGS:
        for file in list(folder.glob(file_of(STEMS, kind))):
            if file.stem not in current:
                _move(file, folder / SUPERSEDED)


def _move(file: Path, folder: Path) -> None:
    if file.exists():
        folder.mkdir(exist_ok=True)
        with suppress(FileNotFoundError):  # Another worker was quicker.
            file.replace(folder / file.name)
