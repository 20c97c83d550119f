"""What a run takes from files, and the fingerprint by which the same run is known again."""

import hashlib
import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, reduce
from importlib.metadata import version
from operator import getitem
from pathlib import Path
from typing import Any

import numpy as np

from neuromodel.dataset.run import Run
from neuromodel.errors import NeuromodelError
from neuromodel.experiment.planning import find_planner
from neuromodel.experiment.scene import Scene, lay_out, path_file, path_source
from neuromodel.files import check_readable
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.loading import load_experiment
from neuromodel.settings.phases import Replay
from neuromodel.world.trajectory import Trajectory

CODE_SETTINGS = (
    "circuit.grid.modules",
    "circuit.grid.spacing",
    "circuit.grid.ratio",
    "circuit.grid.rotation",
    "circuit.conjunctive.grid_side",
    "circuit.conjunctive.vector_side",
)
"""These say which place and vector a conjunctive cell stands for, and so what its weights mean."""

installed = cache(version)


@dataclass(frozen=True, eq=False)
class Inputs:
    experiment: Experiment
    """With the path, and a remembered goal, filled in."""
    scene: Scene
    memories: dict[str, Any]
    fingerprint: str


def gather(experiment: Experiment) -> Inputs:
    route, memories = None, {}
    settled = {"world.path": path_source(experiment), "inputs_from": None}
    if original := _original(experiment, "world.path"):
        route = Trajectory(**original.arrays("input/trajectory", times="time", positions="position"))
    source = None
    if experiment.memory_from:
        original = _original(experiment, "memory_from")
        source = original or Run(experiment.memory_from)
        memories = source.arrays("input/memory" if original else "memory")
    goal = experiment.world.goal or (source.goal.tolist() if source else None)
    complete = load_experiment(experiment, {**settled, "world.goal": goal})
    scene = lay_out(complete, route)
    if source:
        _check_fits(source, complete, scene)
    return Inputs(complete, scene, memories, fingerprint(experiment))


def file_digest(path: Path) -> str:
    check_readable(path, np.inf)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(experiment: Experiment, digest: Callable[[Path], str] = file_digest) -> str:
    """A hash of all that decides a run's file. Input files count by their contents, not by their names."""
    settings = experiment.model_dump_json(
        exclude={
            "world": {"path"},
            "record": {"checkpoint_interval"},
            "memory_from": True,
            "inputs_from": True,
        }
    )
    parts = [installed("neuromodel"), settings, *(f"{role} {digest(f)}" for role, f in _files(experiment))]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def _files(experiment: Experiment) -> Iterable[tuple[str, Path]]:
    if (source := path_source(experiment)) != "generated":
        original = _original(experiment, "world.path")
        yield "path", original.path if original else path_file(source)
    if experiment.memory_from:
        original = _original(experiment, "memory_from")
        yield ("first memory", original.path) if original else ("memory", Path(experiment.memory_from))
    for phase in experiment.phases:
        if isinstance(phase, Replay) and ":" in phase.planner:
            module = inspect.getmodule(find_planner(phase.planner))
            if (file := Path(getattr(module, "__file__", ""))).is_file():
                yield "planner", file


def _original(experiment: Experiment, setting: str) -> Run | None:
    """The run that holds a copy of the file which a setting names, if there is one."""
    if not experiment.inputs_from:
        return None
    run = Run(experiment.inputs_from)
    named = {"world.path": run.settings["world"]["path"], "memory_from": run.settings.get("memory_from")}
    return run if named[setting] == _value(experiment.model_dump(), setting) else None


def _value(settings: dict[str, Any], key: str) -> Any:
    return reduce(getitem, key.split("."), settings)


def _check_fits(source: Run, experiment: Experiment, scene: Scene) -> None:
    own, spiking = experiment.model_dump(), experiment.agent == "spiking"
    pairs: dict[str, tuple[Any, ...]] = {
        key: (_value(source.settings, key), _value(own, key)) for key in ("agent", *CODE_SETTINGS * spiking)
    }
    pairs["world.landmarks"] = tuple(
        f"{len(settings['world']['landmarks'])} objects" for settings in (source.settings, own)
    )
    if spiking:
        pairs["world.size"] = tuple(arena.size.round(6).tolist() for arena in (source.arena, scene.arena))
    for key, (theirs, ours) in pairs.items():
        if theirs != ours:
            raise NeuromodelError(
                f"The memory in {source.path} does not fit: '{key}' was {theirs} there and is {ours} here. "
                "Make them the same."
            )
