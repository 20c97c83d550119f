"""What a run takes from files, and the fingerprint by which the same run is known again."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, reduce
from importlib.metadata import version
from operator import getitem
from pathlib import Path
from typing import Any

import numpy as np

from neuromodel._util.code import PACKAGE, imported, source_files
from neuromodel._util.code import digest as digest_of
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import check_readable
from neuromodel.experiment.protocol import Protocol, lay_out
from neuromodel.experiment.route import path_file, path_source
from neuromodel.io.runs.inheritance import memories_of, of_first_circuit
from neuromodel.io.runs.past import past_of, starting_past
from neuromodel.io.runs.run import Run
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.loading import load_experiment
from neuromodel.settings.phases import Follow
from neuromodel.world.trajectory import Trajectory

CODE_SETTINGS = (
    "circuit.grid.modules",
    "circuit.grid.spacing",
    "circuit.grid.ratio",
    "circuit.grid.rotation",
)
LAYER_SETTINGS = ("circuit.conjunctive.grid_side", "circuit.conjunctive.vector_side")
"""These say which place and vector a conjunctive cell stands for, and so what its weights mean."""
SOURCES = (
    "_util",
    "abstract",
    "circuit",
    "engine",
    "experiment",
    "io/runs",
    "planners",
    "policy",
    "settings",
    "world",
)
"""The parts of the package that decide a run."""

installed = cache(version)


@dataclass(frozen=True, eq=False)
class Inputs:
    protocol: Protocol
    """Its experiment has the path filled in."""
    memories: dict[str, Any]
    fingerprint: str
    files: list[Path]


def gather(experiment: Experiment) -> Inputs:
    files = [file for _, file in _files(experiment)] + [
        Path(name) for name in [experiment.inputs_from] if name
    ]
    route, memories, past, source = None, {}, None, None
    if original := _original(experiment, "world.path"):
        route = _copied_path(original, "input/trajectory")
    if experiment.memory_from:
        original = _original(experiment, "memory_from")
        source = original or Run(experiment.memory_from)
        _check_same_objects(source, experiment)
        memories = memories_of(source, "input/memory" if original else "memory", experiment.controls.context)
        past = starting_past(source) if original else past_of(source)
    followed = {
        file: _copied_path(run, f"input/followed/{n}")
        for file, (run, n) in _followed_copies(experiment).items()
    }
    settled = load_experiment(experiment, {"world.path": path_source(experiment), "inputs_from": None})
    protocol = lay_out(settled, route, followed, past)
    if source:
        _check_fits(source, protocol)
    if past and protocol.scenery.centres is not past.scenery:  # What the sensory cells learned is of no use.
        memories = {
            name: values
            for name, values in memories.items()
            if not name.startswith(("sensory/", "boundary/"))
        }
    return Inputs(protocol, memories, fingerprint(experiment), files)


def check_trust(experiment: Experiment) -> None:
    for name, setting in () if experiment.trust_code else experiment.code.items():
        raise NeuromodelError(
            f"These settings come from a saved run, and '{setting}' would import and run '{name}'. If you "
            "trust that code, add --set trust_code=true."
        )


def _copied_path(run: Run, group: str) -> Trajectory:
    arrays = run.arrays(group)
    return Trajectory(arrays["time"], arrays["position"], arrays.get("gaps", np.zeros((0, 2))))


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
            "trust_code": True,
        }
    )
    parts = [_source_digest(), settings, *(f"{role} {digest(f)}" for role, f in _files(experiment))]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


@cache
def _source_digest() -> str:
    """Of the code and the shipped weights."""
    files = (file for part in SOURCES for file in (PACKAGE / part).rglob("*"))
    return digest_of(sorted(file for file in files if file.is_file() and "__pycache__" not in file.parts))


def _files(experiment: Experiment) -> Iterable[tuple[str, Path]]:
    check_trust(experiment)
    for name, setting in experiment.code.items():
        imported(name, setting)
        yield from (("code", file) for file in source_files(name))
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
            "agent": (source.settings["agent"], experiment.agent),
            "world.landmarks": tuple(f"{len(world.landmarks)} objects" for world in worlds),
            "world.rewards": tuple(f"{len(world.rewards)} objects" for world in worlds),
            "world.walls": tuple(f"{len(world.walls)} walls" for world in worlds),
            "world.rooms": tuple(world.rooms for world in worlds),
        },
    )


def _check_fits(source: Run, protocol: Protocol) -> None:
    own, spiking = protocol.experiment.model_dump(), protocol.experiment.agent == "spiking"
    keys = CODE_SETTINGS + LAYER_SETTINGS * (not of_first_circuit(source))
    pairs: dict[str, tuple[Any, ...]] = {
        key: (_value(source.settings, key), _value(own, key)) for key in keys * spiking
    }
    if spiking and protocol.experiment.world.rooms > 1 and not of_first_circuit(source):
        pairs["controls.context"] = source.settings["controls"]["context"], own["controls"]["context"]
    if spiking:
        pairs["world.size"] = tuple(arena.size.round(6).tolist() for arena in (source.arena, protocol.arena))
    _refuse_unequal(source, pairs)


def _refuse_unequal(source: Run, pairs: dict[str, tuple[Any, ...]]) -> None:
    for key, (theirs, ours) in pairs.items():
        if theirs != ours:
            raise NeuromodelError(
                f"The memory in {source.path} does not fit: '{key}' was {theirs} there and is {ours} here. "
                "Make them the same."
            )
