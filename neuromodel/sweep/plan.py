"""The runs of a sweep, each named by all that decides its result."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

from neuromodel._util.errors import NeuromodelError, NoEffect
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
    """Every run. A setting that is bad anywhere in the grid, or that matters nowhere, is refused first.

    Conditions that differ only in a setting which does not matter in them share their runs.
    """
    base, digest, read = load_experiment(sweep.experiment), cache(file_digest), cache(read_trajectory)
    axes = {key: [value] for key, value in sweep.settings.items()} | sweep.grid
    experiments: dict[tuple[int, ...], Experiment] = {}
    understood: dict[tuple[str, int], Any] = {}
    idle: dict[str, NeuromodelError] = {}
    for place in np.ndindex(*map(len, axes.values())):
        given = {key: axes[key][index] for key, index in zip(axes, place, strict=True)}
        condition = _described({key: given[key] for key in sweep.grid})
        try:
            experiment, left_out = _loaded(base, given)
            check(experiment)
            for file in _trajectory_files(experiment):
                read(Path(file))
        except NeuromodelError as error:
            raise NeuromodelError(f"With {condition}: {error}" if condition else error) from None
        experiments[place], idle = experiment, idle | left_out
        for key, index in zip(axes, place, strict=True):
            if (
                key not in left_out
                and (key, index) not in understood
                and _holds(base, given, key, experiment)
            ):
                understood[key, index] = _cell(value_of(experiment, key)) if key in sweep.grid else None

    keys = np.reshape([fingerprint(one, digest) for one in experiments.values()], [*map(len, axes.values())])
    for axis, (key, values) in enumerate(axes.items()):
        if any((key, index) not in understood for index in range(len(values))):
            raise idle.get(key, NeuromodelError(f"'{key}' is overridden by another key. Keep one."))
        if len({keys.take([index], axis).tobytes() for index in range(len(values))}) < len(values):
            raise NeuromodelError(f"The values of '{key}' give one run twice. Keep one.")
    jobs = []
    for (place, experiment), seed in product(experiments.items(), sweep.seeds):
        labels = {
            key: understood[key, index] for key, index in zip(axes, place, strict=True) if key in sweep.grid
        }
        seeded = experiment.model_copy(update={"seed": seed})
        jobs.append(RunJob(labels, seeded, fingerprint(seeded, digest), sweep.nwb))
    return jobs


def _loaded(base: Experiment, given: Mapping[str, Any]) -> tuple[Experiment, dict[str, NeuromodelError]]:
    """The experiment, and why each key that can have no effect on it was left out."""
    left_out: dict[str, NeuromodelError] = {}
    while True:
        try:
            return load_experiment(base, {key: given[key] for key in given if key not in left_out}), left_out
        except NoEffect as error:
            if error.key is None or error.key not in given.keys() - left_out.keys():
                raise
            left_out[error.key] = error


def _holds(base: Experiment, given: Mapping[str, Any], key: str, experiment: Experiment) -> bool:
    """False if later keys wholly undo this one, as 'phases.1.count' may undo 'replay.count'."""
    others = {other: given[other] for other in given if other != key}
    with suppress(NeuromodelError):
        return (
            _loaded(base, others | {key: given[key]})[0] == experiment
            or _loaded(base, others)[0] != experiment
        )
    return True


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
