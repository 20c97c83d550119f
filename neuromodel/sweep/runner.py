"""Brings a sweep's folder up to date."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.extras import needs
from neuromodel._util.files import locked
from neuromodel._util.progress import Progress, progress_bars
from neuromodel.io.runs.run import Run
from neuromodel.sweep import layout
from neuromodel.sweep.description import Sweep, load_sweep
from neuromodel.sweep.plan import Job, plan
from neuromodel.sweep.report import write_page
from neuromodel.sweep.results import MEASURES, measure, summarise
from neuromodel.sweep.worker import perform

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
    seeds: int | str | Sequence[int] | None = None,
    settings: Mapping[str, Any] | None = None,
    nwb: bool = False,
    scheduler: str | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> SweepResult:
    """Run what the folder lacks, then write its tables and page. A run that fails is listed, not raised.

    With ``seeds``, ``sweep`` may also be a preset or an experiment file.
    """
    described, folder = load_sweep(sweep, seeds, settings, nwb), Path(output).absolute()
    if workers is not None and (scheduler or not 1 <= workers <= MAX_WORKERS):
        raise NeuromodelError(f"--workers goes from 1 to {MAX_WORKERS}, and not with --scheduler.")
    if described.nwb:
        import_module("neuromodel.io.exports.nwb")  # A missing extra is refused now, not after every run.
    jobs = plan(described)
    layout.make_folder(folder)
    busy = f"Another sweep is running in {folder}. Wait for it, or choose another folder."
    with locked(folder / layout.LOCK, busy), progress_bars(progress) as report:
        rows = {}
        for done, job in enumerate(jobs, 1):
            layout.bring_back(folder, job)
            rows[job] = _row(job, folder, described.nwb)
            report("Checking", done, len(jobs))
        if missing := [job for job in jobs if rows[job]["status"] == "failed"]:
            report("Running", 0, len(missing))
            with _running(missing, described, folder, scheduler, workers) as finished:
                for done, (job, fault) in enumerate(finished, 1):
                    rows[job] = _failed(job, fault) if fault else _row(job, folder, described.nwb)
                    report("Running", done, len(missing))
        table, summary = _write(described, list(rows.values()), folder)
        layout.set_aside(folder, {job.name for job in jobs})
    failures = [f"{job}: {row['error']}" for job, row in rows.items() if row["status"] == "failed"]
    return SweepResult(table, summary, len(jobs) - len(missing), failures, Path(output) / layout.PAGE)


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
        yield dispatch.dispatch(cluster, jobs, partial(perform, folder=folder, nwb=sweep.nwb))


def _row(job: Job, folder: Path, nwb: bool) -> dict[str, Any]:
    """Results come from the file alone, so they are the same whoever made it, and whenever."""
    files = {"file": layout.file_of(job, layout.RUNS), "nwb": layout.file_of(job, layout.NWB)}
    if nwb and not (folder / files["nwb"]).is_file():
        return _failed(job, f"{files['nwb']} is missing.")
    try:
        if (run := Run(folder / files["file"])).attributes["fingerprint"] != job.fingerprint:
            return _failed(job, f"{files['file']} holds another run.")
        return job.labels | {"status": "complete"} | files | measure(run)
    except NeuromodelError as error:
        return _failed(job, str(error))


def _failed(job: Job, fault: str) -> dict[str, Any]:
    return job.labels | {"status": "failed", "error": fault}


def _write(sweep: Sweep, rows: list[dict[str, Any]], folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    columns = [*sweep.grid, "seed", "status", "probes", *MEASURES, "file", *["nwb"] * sweep.nwb, "error"]
    table = pd.DataFrame(rows, columns=columns).astype({"probes": "Int64"})
    summary = summarise(table, list(sweep.grid))
    layout.write_table(table, folder / layout.RESULTS)
    layout.write_table(summary, folder / layout.SUMMARY)
    write_page(sweep, table, summary, folder / layout.PAGE)
    return table, summary
