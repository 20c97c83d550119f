"""Runs a study as a sweep: one job for each section, condition and seed, whose rows are kept in a file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pandas as pd

from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel._util.progress import Progress, progress_bars
from neuromodel.studies.jobs import Job, jobs_of
from neuromodel.studies.page import Table, markdown, results_table, write_page
from neuromodel.studies.rows import Result, Row, pool_all
from neuromodel.studies.study import Section, Study, Trials
from neuromodel.sweep.cache import set_aside
from neuromodel.sweep.folder import PAGE, RESULTS, claimed, write_table, write_text
from neuromodel.sweep.workers import Workers

STUDIES = {
    "paper": "paper.figures",
    "circuit": "circuit",
    "claims": "claims",
    "mazes": "mazes",
    "replay": "analysis.checks_replay",
    "signals": "analysis.checks_signals",
    "compare": "analysis.checks_compare",
}
"""The module of each study's ``STUDY``."""


@dataclass(frozen=True, eq=False)
class StudyResult:
    table: pd.DataFrame
    """One row for each figure and condition of the sections asked for, as in ``results.csv``."""
    missed: list[str]
    """The figures that miss their criterion."""
    failures: list[str]
    """The jobs that failed. Their sections have no figures."""
    report: Path


def run_study(
    study: str | Study,
    output: str | Path,
    *,
    only: Sequence[str] = (),
    seeds: int | None = None,
    tables: str | Path | None = None,
    scheduler: str | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> StudyResult:
    """Measure what the folder lacks, then write the study's table and page. A miss is listed, not raised.

    Parameters
    ----------
    study
        The name of one that ships, such as "paper", or your own.
    output
        The folder to fill, or to bring up to date.
    only
        The sections to run and to judge, in this order. By default, all. The page keeps any others that
        the folder already holds.
    seeds
        Use only so many of each section's seeds, for a quicker answer with wider intervals.
    tables
        A folder for each section's table in Markdown, written as soon as the section is complete.
    scheduler, workers
        The address of a Dask scheduler, or else the number of workers on this machine.
    progress
        Called with a task's name, the amount done and the amount expected. By default, bars are drawn.
    """
    study, folder = study if isinstance(study, Study) else load_study(study), Path(output).absolute()
    cluster, known = Workers(scheduler, workers), {section.name: section for section in study.sections}
    if seeds is not None and seeds < 1:
        raise NeuromodelError(f"'seeds' is {seeds}. It must be at least 1.")
    for name in set(only) - known.keys():
        raise NeuromodelError(f"The study '{study.name}' has no section '{name}'. {suggest(name, known)}")
    jobs, chosen = (
        {name: jobs_of(study.name, section, seeds) for name, section in known.items()},
        dict.fromkeys(only or known),
    )
    complete: dict[str, Table] = {}
    failures = []

    def gather(name: str) -> None:
        if all(kept[job] for job in jobs[name]):
            complete[name] = _table(known[name], {job: kept[job] for job in jobs[name]})
            if tables and name in chosen:
                write_text(markdown(study, complete[name], seeds), Path(tables, f"{study.name}-{name}.md"))

    with claimed(folder, "study"), progress_bars(progress) as report:
        kept = {job: job.read(folder) for own in jobs.values() for job in own}
        for name in known:
            gather(name)
        if missing := [job for name in chosen for job in jobs[name] if not kept[job]]:
            report("Running", 0, len(missing))
        with cluster.running(missing, folder) as finished:
            for done, (job, fault) in enumerate(finished, 1):
                kept[job] = job.read(folder)
                if not kept[job]:
                    failures.append(f"{job}: {fault or f'{job.file} is missing.'}")
                gather(job.section.name)
                report("Running", done, len(missing))
        ordered = [complete[name] for name in known if name in complete]
        write_table(results_table(ordered), folder / RESULTS)
        write_page(study, ordered, failures, folder / PAGE)
        if len(ordered) == len(known):
            set_aside(folder, {run for one in ordered for run in one.runs})
    judged = [one for one in ordered if one.section.name in chosen]
    missed = [miss for one in judged for miss in one.missed]
    return StudyResult(results_table(judged), missed, failures, Path(output) / PAGE)


def load_study(name: str) -> Study:
    if name.lower() not in STUDIES:
        raise NeuromodelError(f"'{name}' is not a study. {suggest(name, STUDIES)}")
    return resolve_name(f"neuromodel.studies.{STUDIES[name.lower()]}:STUDY")


def evaluate(section: Section, folder: Path, seeds: Iterable[int], condition: int = 0) -> dict[str, Result]:
    """A section's figures by name, on other seeds and in this process. Only its runs are kept."""
    own = section.conditions[condition]
    found = [section.measure(Trials(folder, seed, own.settings)) for seed in seeds]
    return pool_all([[row for row in rows if isinstance(row, Row)] for rows in found], own.judged)


def _table(section: Section, kept: dict[Job, dict[str, Any]]) -> Table:
    columns = {}
    for condition in section.conditions:
        rows = [
            [Row(**row) for row in one["rows"]] for job, one in kept.items() if job.condition is condition
        ]
        columns[condition.name] = pool_all(rows, condition.judged)
    images = [image for one in kept.values() for image in one["images"]]
    return Table(
        section, columns, images[:1], {k: v for one in kept.values() for k, v in one["runs"].items()}
    )
