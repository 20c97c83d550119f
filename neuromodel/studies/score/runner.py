"""Runs the tasks as a sweep, and gives each theory its verdicts."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.progress import Progress, progress_bars
from neuromodel.measures.intervals import Estimate
from neuromodel.simulation import check
from neuromodel.studies.jobs import jobs_of
from neuromodel.studies.score import tasks
from neuromodel.studies.score.card import Scorecard, write_card
from neuromodel.studies.score.findings import FINDINGS
from neuromodel.studies.study import HELD_OUT, Condition, Section, Trials
from neuromodel.sweep.folder import claimed
from neuromodel.sweep.workers import Workers

MOST_SEEDS = 1000

Units = dict[str, dict[str, list[Any]]]
"""By theory and then by finding, the rows of each seed."""


def run_score(
    output: str | Path,
    *,
    settings: Mapping[str, Any] | None = None,
    recordings: Sequence[str | Path] = (),
    seeds: int = 3,
    rival_seeds: int = 2,
    scheduler: str | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Scorecard:
    """Score a model and its rivals against the findings from animals. What the folder holds is not run again.

    Parameters
    ----------
    output
        The folder to fill, or to bring up to date.
    settings
        Values by dotted key that make your own variant of the circuit. The rivals have them too.
    recordings
        Score another model in place of the circuit. Each is a folder with one seed's recordings of the tasks.
    seeds, rival_seeds
        How many the circuit is run on, and each rival. With 0 rival seeds there are no rivals.
    scheduler, workers
        The address of a Dask scheduler, or else the number of workers on this machine.
    progress
        Called with a task's name, the amount done and the amount expected. By default, bars are drawn.
    """
    folder, settings, cluster = Path(output).absolute(), dict(settings or {}), Workers(scheduler, workers)
    if not (1 <= seeds <= MOST_SEEDS and 0 <= rival_seeds <= MOST_SEEDS):
        raise NeuromodelError(f"'seeds' goes from 1 to {MOST_SEEDS}, and 'rival_seeds' from 0.")
    _check(settings)
    given = [tasks.readers(Path(one)) for one in recordings]
    counts = {tasks.MODEL: seeds * (not given)} | dict.fromkeys(tasks.RIVALS, rival_seeds)
    jobs = {
        job: theory.name
        for number, (theory, count) in enumerate(counts.items())
        for task in tasks.RECORDINGS
        for job in jobs_of("score", _section(task, number, theory, count, settings), None)
    }
    first = "Your recordings" if given else tasks.MODEL.name
    units: Units = {name: {} for name in (first, *jobs.values())}
    with claimed(folder, "score"), progress_bars(progress) as report:
        for done, readers in enumerate(given):
            report("Measuring", done, len(given))
            for task, read in readers.items():
                _gather(units[first], map(vars, tasks.measured(task, read())))
        missing, failures = [job for job in jobs if not job.read(folder)], []
        with cluster.running(missing, folder) as finished:
            for done, (job, fault) in enumerate(finished, 1):
                failures += [f"{jobs[job]}, {job.section.title}, seed {job.seed}: {fault}"] * bool(fault)
                report("Running", done, len(missing))
        if failures:
            raise NeuromodelError("\n".join(["Some runs failed. The others are kept.", *failures[:10]]))
        problems = []
        for job, theory in jobs.items():
            _gather(units[theory], (kept := job.read(folder))["rows"])
            problems += [
                f"{theory}, {job.section.title}, seed {job.seed}: {fault}"
                for health in kept["runs"].values()
                for fault in health or ()
            ]
        estimates = {theory: _estimates(own) for theory, own in units.items()}
        matched = _estimates(units[first], None if given else rival_seeds)
        card = Scorecard(
            estimates, matched, len(given) or seeds, rival_seeds, settings, problems, Path(output)
        )
        write_card(card)
    return card


def _estimates(units: Mapping[str, list[Any]], seeds: int | None = None) -> dict[str, Estimate]:
    return {f.name: f.estimate(units[f.name][:seeds]) for f in FINDINGS if f.name in units}


def _check(settings: Mapping[str, Any]) -> None:
    for key in settings:
        if key.split(".")[0].lower() not in ("circuit", "controls", "senses"):
            raise NeuromodelError(
                f"'{key}' is part of the tasks, which are the same for every model. A variant may set what "
                "is under 'circuit', 'controls' and 'senses'."
            )
    for name in (name for names in tasks.RECORDINGS.values() for name in names):
        check(Trials(Path(), HELD_OUT[0], settings).experiment(*tasks.experiment(name, tasks.MODEL)))


def _section(
    task: str, number: int, theory: tasks.Theory, seeds: int, settings: Mapping[str, Any]
) -> Section:
    measure = partial(tasks.simulated, task=task, theory=theory)
    own = range(HELD_OUT[0], HELD_OUT[0] + seeds)
    return Section(f"{task}{number}", task, measure, own, [Condition(theory.name, settings)])


def _gather(units: dict[str, list[Any]], rows: Iterable[Mapping[str, Any]]) -> None:
    for row in rows:
        units.setdefault(row["name"], []).append(row["values"])
