"""What a sweep's folder holds, and keeping that in step with the sweep."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import writing
from neuromodel.sweep.plan import STEMS, Job

LOCK, RESULTS, SUMMARY, PAGE = ".sweep", "results.csv", "summary.csv", "report.html"
RUNS, NWB, SUPERSEDED = "runs", "nwb", "superseded"
ENDINGS = {RUNS: ".h5", NWB: ".nwb"}


def file_of(job: Job, kind: str) -> str:
    """Where a job's file of one kind lies in the folder."""
    return f"{kind}/{job.name}{ENDINGS[kind]}"


def make_folder(folder: Path) -> None:
    if folder.is_file():
        raise NeuromodelError(f"{folder} is a file. Give the name of a folder.")
    ours = (folder / LOCK).exists() or any(folder.glob(f"{RUNS}/{STEMS}{ENDINGS[RUNS]}"))
    for name in (RESULTS, SUMMARY, PAGE):
        if (folder / name).exists() and not ours:
            raise NeuromodelError(f"{folder / name} was not written by a sweep. Choose another folder.")
    (folder / RUNS).mkdir(parents=True, exist_ok=True)


def bring_back(folder: Path, job: Job) -> None:
    for kind in ENDINGS:
        file = folder / file_of(job, kind)
        if (kept := folder / SUPERSEDED / file.name).exists():
            _move(kept, file.parent)


def set_aside(folder: Path, current: Collection[str]) -> None:
    """Leave only the files that the table lists, so that a script which reads them all mixes nothing."""
    for kind, ending in ENDINGS.items():
        for file in list(folder.glob(f"{kind}/{STEMS}{ending}")):
            if file.stem not in current:
                _move(file, folder / SUPERSEDED)


def write_table(table: pd.DataFrame, path: Path) -> None:
    with writing(path, overwrite=True) as draft:
        table.map(_inert).to_csv(draft, index=False)


def _move(file: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    file.replace(folder / file.name)


def _inert(cell: Any) -> Any:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell
