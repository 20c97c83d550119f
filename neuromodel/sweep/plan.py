"""The runs of a sweep, each named by all that decides its result."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from neuromodel._util.errors import NeuromodelError
from neuromodel.io.exports.formats import export_run
from neuromodel.io.runs.inputs import file_digest, fingerprint
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.loading import NAMED_PATHS, PRESETS, load_experiment, value_of
from neuromodel.settings.phases import Follow
from neuromodel.simulation import check
from neuromodel.sweep.cache import NWB, cached_run, file_of, run_name
from neuromodel.sweep.description import Sweep
from neuromodel.sweep.workers import check_same
from neuromodel.world.trajectory_files import read_trajectory


@dataclass(frozen=True, eq=False)
class RunJob:
    condition: Mapping[str, Any]
    """The value of each setting in the grid, as a number or a text for the table."""
    experiment: Experiment
    fingerprint: str
    nwb: bool

    @property
    def name(self) -> str:
        return run_name(self.experiment.seed, self.fingerprint)

    @property
    def labels(self) -> dict[str, Any]:
        return {**self.condition, "seed": self.experiment.seed}

    @property
    def spiking(self) -> bool:
        return self.experiment.agent == "spiking"

    def perform(self, folder: Path) -> None:
        check_same(fingerprint(self.experiment), self.fingerprint)
        run = cached_run(self.experiment, folder)
        if self.nwb:
            export_run(run, folder / file_of(self.name, NWB), overwrite=True)

    def __str__(self) -> str:
        return _described(self.labels)


def plan(sweep: Sweep) -> list[RunJob]:
    """Every run. A bad setting anywhere in the grid is refused before any starts."""
    base, digest = load_experiment(sweep.experiment), cache(file_digest)
    readable: set[str] = set()
    jobs: dict[str, RunJob] = {}
    for values in product(*sweep.grid.values()):
        changes = dict(zip(sweep.grid, values, strict=True))
        try:
            check(experiment := load_experiment(base, sweep.settings | changes))
            for file in set(_trajectory_files(experiment)) - readable:
                read_trajectory(Path(file))
                readable.add(file)
        except NeuromodelError as error:
            raise NeuromodelError(f"With {_described(changes)}: {error}" if changes else error) from None
        condition = {key: _cell(value_of(experiment, key)) for key in changes}
        for seed in sweep.seeds:
            seeded = experiment.model_copy(update={"seed": seed})
            job = RunJob(condition, seeded, fingerprint(seeded, digest), sweep.nwb)
            if (twin := jobs.setdefault(job.name, job)) is not job:
                raise NeuromodelError(f"The grid holds one run twice, as ({twin}) and ({job}). Keep one.")
    return list(jobs.values())


def input_files(sweep: Sweep, jobs: Iterable[RunJob]) -> set[Path]:
    """The files that the runs are made from."""
    names = {sweep.experiment} - PRESETS.keys()
    for experiment in (job.experiment for job in jobs if job.experiment.seed == sweep.seeds[0]):
        names.update(
            filter(None, (experiment.memory_from, experiment.inputs_from)), _trajectory_files(experiment)
        )
    return set(map(Path, names))


def shortened(value: Any) -> str:
    """A condition's value for a legend, where a file's folder would crowd out the rest."""
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else str(value)


def _trajectory_files(experiment: Experiment) -> list[str]:
    """A repeated run holds its own copies."""
    named = [experiment.world.path, *(phase.file for phase in experiment.phases if isinstance(phase, Follow))]
    return [] if experiment.inputs_from else [name for name in named if name and name not in NAMED_PATHS]


def _cell(value: Any) -> Any:
    return value if isinstance(value, int | float | str) else json.dumps(to_jsonable_python(value))


def _described(condition: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {value}" for key, value in condition.items())
