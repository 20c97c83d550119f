"""Brings a sweep's folder up to date."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from neuromodel.dataset.run import Run
from neuromodel.errors import NeuromodelError
from neuromodel.extras import needs
from neuromodel.files import locked, writing
from neuromodel.progress import Progress, progress_bars
from neuromodel.sweep.description import Sweep, load_sweep
from neuromodel.sweep.plan import RUN_NAMES, Job, plan
from neuromodel.sweep.report import write_page
from neuromodel.sweep.results import MEASURES, measure, summarise

OUTPUTS = ("results.csv", "summary.csv", "report.html")
MAX_WORKERS = 1024


@dataclass(frozen=True, eq=False)
class SweepResult:
    table: pd.DataFrame
    """One row for each run, as in ``results.csv``."""
    summary: pd.DataFrame
    """One row for each condition and measure, as in ``summary.csv``."""
    reused: int
    """How many runs were there already."""
    failures: list[str]
    report: Path


def run_sweep(
    sweep: str | Path | Mapping[str, Any],
    output: str | Path,
    *,
    scheduler: str | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> SweepResult:
    """Run what the folder lacks, then write its tables and page. A run that fails is listed, not raised."""
    described, folder = load_sweep(sweep), Path(output).absolute()
    if workers is not None and (scheduler or not 1 <= workers <= MAX_WORKERS):
        raise NeuromodelError(f"--workers goes from 1 to {MAX_WORKERS}, and not with --scheduler.")
    jobs = plan(described)
    _make_folder(folder)
    busy = f"Another sweep is running in {folder}. Wait for it, or choose another folder."
    with locked(folder / ".sweep", busy), progress_bars(progress) as report:
        rows = {}
        for done, job in enumerate(jobs, 1):
            if (kept := folder / "superseded" / job.name).exists():
                kept.replace(folder / "runs" / job.name)
            rows[job] = _row(job, folder)
            report("Checking", done, len(jobs))
        if missing := [job for job in jobs if rows[job]["status"] == "failed"]:
            report("Running", 0, len(missing))
            with _running(missing, described, folder, scheduler, workers) as finished:
                for done, (job, fault) in enumerate(finished, 1):
                    rows[job] = _row(job, folder, fault)
                    report("Running", done, len(missing))
        table, summary = _write(described, list(rows.values()), folder)
        _set_aside(folder, {job.name for job in jobs})
    failures = [f"{job}: {row['error']}" for job, row in rows.items() if row["status"] == "failed"]
    return SweepResult(table, summary, len(jobs) - len(missing), failures, Path(output) / OUTPUTS[2])


def _make_folder(folder: Path) -> None:
    if folder.is_file():
        raise NeuromodelError(f"{folder} is a file. Give the name of a folder.")
    ours = (folder / ".sweep").exists() or any(folder.glob(f"runs/{RUN_NAMES}"))
    for name in OUTPUTS:
        if (folder / name).exists() and not ours:
            raise NeuromodelError(f"{folder / name} was not written by a sweep. Choose another folder.")
    (folder / "runs").mkdir(parents=True, exist_ok=True)


@contextmanager
def _running(
    jobs: Sequence[Job], sweep: Sweep, folder: Path, scheduler: str | None, workers: int | None
) -> Iterator[Iterator[tuple[Job, str | None]]]:
    with needs("sweep"):
        from neuromodel.sweep import clusters, dispatch, slurm  # A finished sweep needs no cluster.

    if scheduler:
        connection = clusters.existing(scheduler)
    elif sweep.slurm and not workers:
        connection = slurm.slurm(sweep.slurm, folder / "slurm", len(jobs))
    else:
        connection = clusters.local(min(workers or clusters.default_workers(), len(jobs)))
    with connection as cluster:
        yield dispatch.dispatch(cluster, jobs, folder / "runs")


def _row(job: Job, folder: Path, fault: str | None = None) -> dict[str, Any]:
    """Results come from the file alone, so they are the same whoever made it, and whenever."""
    row, file = {**job.condition, "seed": job.experiment.seed}, f"runs/{job.name}"
    if not fault:
        try:
            if (run := Run(folder / file)).attributes["fingerprint"] == job.fingerprint:
                return row | {"status": "complete", "file": file, **measure(run)}
            fault = f"{file} holds another run."
        except NeuromodelError as error:
            fault = str(error)
    return row | {"status": "failed", "error": fault}


def _write(sweep: Sweep, rows: list[dict[str, Any]], folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    columns = [*sweep.grid, "seed", "status", "probes", *MEASURES, "file", "error"]
    table = pd.DataFrame(rows, columns=columns).astype({"probes": "Int64"})
    summary = summarise(table, list(sweep.grid))
    for name, frame in zip(OUTPUTS, (table, summary), strict=False):
        with writing(folder / name, overwrite=True) as draft:
            frame.map(_inert).to_csv(draft, index=False)
    write_page(sweep, table, summary, folder / OUTPUTS[2])
    return table, summary


def _inert(cell: Any) -> Any:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


def _set_aside(folder: Path, current: set[str]) -> None:
    """Keep ``runs`` in step with the table, so that a script which reads every file there mixes nothing."""
    for file in list(folder.glob(f"runs/{RUN_NAMES}")):
        if file.name not in current:
            (folder / "superseded").mkdir(exist_ok=True)
            file.replace(folder / "superseded" / file.name)
