"""The folder of a sweep or a study: who may write it, and its tables."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import check_not_input, locked, writing
from neuromodel.sweep.cache import ENDINGS, RUNS, SUPERSEDED

RESULTS, SUMMARY, PAGE, LOGS = "results.csv", "summary.csv", "report.html", "slurm"


@contextmanager
def claimed(folder: Path, owner: str, inputs: Collection[Path] = ()) -> Iterator[None]:
    """Make the folder, and hold it. Refuses one in which a file of someone else's would be replaced."""
    if folder.is_file():
        raise NeuromodelError(f"{folder} is a file. Give the name of a folder.")
    for name in (RESULTS, SUMMARY, PAGE, LOGS, SUPERSEDED, *ENDINGS):
        check_not_input(folder / name, inputs)
    ours = (folder / f".{owner}").exists() or (
        # A copy of the folder may have lost its hidden files.
        any(folder.glob(f"{RUNS}/seed-*")) and (folder / SUMMARY).exists() == (owner == "sweep")
    )
    for name in (RESULTS, SUMMARY, PAGE):
        if (folder / name).exists() and not ours:
            raise NeuromodelError(f"{folder / name} was not written by a {owner}. Choose another folder.")
    (folder / RUNS).mkdir(parents=True, exist_ok=True)
    (folder / f".{owner}").touch()
    with locked(folder / ".lock", f"Another sweep is running in {folder}. Wait, or choose another folder."):
        yield


def write_text(text: str, path: Path) -> None:
    with writing(path, overwrite=True) as draft:
        draft.write_text(text, encoding="utf-8")


def write_table(table: pd.DataFrame, path: Path) -> None:
    write_text(table.map(_inert).to_csv(index=False, lineterminator="\n"), path)


def _inert(cell: Any) -> Any:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell
