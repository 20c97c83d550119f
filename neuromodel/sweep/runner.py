"""Brings a sweep's folder up to date."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.progress import Progress, progress_bars
from neuromodel.io.runs.run import Run
from neuromodel.sweep.cache import NWB, bring_back, file_of, set_aside
from neuromodel.sweep.description import Sweep, load_sweep
from neuromodel.sweep.folder import PAGE, RESULTS, SUMMARY, claimed, write_table
from neuromodel.sweep.plan import RunJob, input_files, plan
from neuromodel.sweep.report import write_page
from neuromodel.sweep.results import MEASURES, measure, summarise
from neuromodel.sweep.workers import Workers


@dataclass(frozen=True, eq=False)
class SweepResult:
    table: pd.DataFrame
    """One row for each run, as in ``results.csv``."""
    summary: pd.DataFrame
    """One row for each condition and measure, as in ``summary.csv``."""
    reused: int
    """How many runs were there already."""
    failures: list[str]
    """Each run that failed, with the cause."""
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

    Parameters
    ----------
    sweep
        A sweep's TOML file, or the same as a dictionary. With ``seeds``, also a preset or an experiment file.
    output
        The folder to fill, or to bring up to date.
    seeds
        A count, a list, or a range such as "100-119". It replaces the sweep's own.
    settings
        Values by dotted key, for every run. They replace the sweep's own.
    nwb
        Write each run as NWB too.
    scheduler, workers
        The address of a Dask scheduler, or else the number of workers on this machine.
    progress
        Called with a task's name, the amount done and the amount expected. By default, bars are drawn.
    """
    described, folder = load_sweep(sweep, seeds, settings, nwb), Path(output).absolute()
    cluster = Workers(scheduler, workers, described.slurm)
    if described.nwb:
        import_module("neuromodel.io.exports.nwb")  # A missing extra is refused now, not after every run.
    jobs = plan(described)
    inputs = input_files(described, jobs) | (set() if isinstance(sweep, Mapping) else {Path(sweep)})
    with claimed(folder, "sweep", inputs), progress_bars(progress) as report:
        rows = {}
        for done, job in enumerate(jobs, 1):
            bring_back(folder, job.name)
            rows[job] = _row(job, folder)
            report("Checking", done, len(jobs))
        if missing := [job for job in jobs if rows[job]["status"] == "failed"]:
            report("Running", 0, len(missing))
        with cluster.running(missing, folder) as finished:
            for done, (job, fault) in enumerate(finished, 1):
                rows[job] = _failed(job, fault) if fault else _row(job, folder)
                report("Running", done, len(missing))
        table, summary = _write(described, list(rows.values()), folder)
        set_aside(folder, {job.name for job in jobs})
    failures = [f"{job}: {row['error']}" for job, row in rows.items() if row["status"] == "failed"]
    return SweepResult(table, summary, len(jobs) - len(missing), failures, Path(output) / PAGE)


def _row(job: RunJob, folder: Path) -> dict[str, Any]:
    """Results come from the file alone, so they are the same whoever made it, and whenever."""
    files = {"file": file_of(job.name), "nwb": file_of(job.name, NWB)}
    if job.nwb and not (folder / files["nwb"]).is_file():
        return _failed(job, f"{files['nwb']} is missing.")
    try:
        if (run := Run(folder / files["file"])).attributes["fingerprint"] != job.fingerprint:
            return _failed(job, f"{files['file']} holds another run.")
        return job.labels | {"status": "complete"} | files | measure(run)
    except NeuromodelError as error:
        return _failed(job, str(error))


def _failed(job: RunJob, fault: str) -> dict[str, Any]:
    return job.labels | {"status": "failed", "error": fault}


def _write(sweep: Sweep, rows: list[dict[str, Any]], folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    files = ["file", *["nwb"] * sweep.nwb]
    columns = [*sweep.grid, "seed", "status", "probes", *MEASURES, *files, "error", "health"]
    table = pd.DataFrame(rows, columns=columns).astype({"probes": "Int64"})
    summary = summarise(table, list(sweep.grid))
    write_table(table, folder / RESULTS)
    write_table(summary, folder / SUMMARY)
    write_page(sweep, table, summary, folder / PAGE)
    return table, summary
