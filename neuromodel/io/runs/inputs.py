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

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import check_readable
from neuromodel.experiment.planning import find_planner
from neuromodel.experiment.route import path_file, path_source
from neuromodel.experiment.scene import Scene, lay_out
from neuromodel.io.runs.run import Run
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.loading import load_experiment
from neuromodel.settings.phases import Follow, Replay
from neuromodel.settings.world import World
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
    scene: Scene
    """Its experiment has the path, and the places of remembered objects, filled in."""
    memories: dict[str, Any]
    fingerprint: str


def gather(experiment: Experiment) -> Inputs:
    route, memories = None, {}
    settled: dict[str, Any] = {"world.path": path_source(experiment), "inputs_from": None}
    if original := _original(experiment, "world.path"):
        route = Trajectory(**original.arrays("input/trajectory", times="time", positions="position"))
    source = None
    if experiment.memory_from:
        original = _original(experiment, "memory_from")
        source = original or Run(experiment.memory_from)
        memories = source.arrays("input/memory" if original else "memory")
        _check_same_objects(source, experiment)
        settled |= _remembered(source, experiment.world)
    followed = {
        file: Trajectory(**run.arrays(f"input/followed/{number}", times="time", positions="position"))
        for file, (run, number) in _followed_copies(experiment).items()
    }
    scene = lay_out(load_experiment(experiment, settled), route, followed)
    if source:
        _check_fits(source, scene)
    return Inputs(scene, memories, fingerprint(experiment))


def _remembered(source: Run, world: World) -> dict[str, Any]:
    """What the seed would draw stays where the source left it."""
    layout = source.layout(np.inf)
    goal = layout.goal if np.isfinite(layout.goal).all() else source.goal
    walls = [layout.positions[0, ends] for ends in world.wall_ends]
    return {
        "world.goal": world.goal or goal.tolist(),
        "world.walls": [
            left.tolist() if isinstance(given, float) and np.isfinite(left).all() else given
            for given, left in zip(world.walls, walls, strict=True)
        ],
        "world.doors": world.doors or layout.positions[:, -2:].tolist() * (world.rooms > 1),
    }


def _followed_copies(experiment: Experiment) -> dict[str, tuple[Run, int]]:
    """For each followed file of which a repeated run holds a copy, that run and the phase there."""
    if not experiment.inputs_from:
        return {}
    run = Run(experiment.inputs_from)
    return {phase["file"]: (run, n) for n, phase in enumerate(run.settings["phases"]) if "file" in phase}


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
    copies = _followed_copies(experiment)
    for phase in experiment.phases:
        if isinstance(phase, Follow) and phase.file:
            yield "followed", copies[phase.file][0].path if phase.file in copies else Path(phase.file)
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


def _check_same_objects(source: Run, experiment: Experiment) -> None:
    worlds = source.world, experiment.world
    _refuse_unequal(
        source,
        {
            "world.landmarks": tuple(f"{len(world.landmarks)} objects" for world in worlds),
            "world.walls": tuple(f"{len(world.walls)} walls" for world in worlds),
            "world.rooms": tuple(world.rooms for world in worlds),
        },
    )


def _check_fits(source: Run, scene: Scene) -> None:
    own, spiking = scene.experiment.model_dump(), scene.experiment.agent == "spiking"
    pairs: dict[str, tuple[Any, ...]] = {
        key: (_value(source.settings, key), _value(own, key)) for key in ("agent", *CODE_SETTINGS * spiking)
    }
    if spiking:
        pairs["world.size"] = tuple(arena.size.round(6).tolist() for arena in (source.arena, scene.arena))
    _refuse_unequal(source, pairs)


def _refuse_unequal(source: Run, pairs: dict[str, tuple[Any, ...]]) -> None:
    for key, (theirs, ours) in pairs.items():
        if theirs != ours:
            raise NeuromodelError(
                f"The memory in {source.path} does not fit: '{key}' was {theirs} there and is {ours} here. "
                "Make them the same."
            )
