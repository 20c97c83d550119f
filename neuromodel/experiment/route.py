"""The path along which the agent explores, and the arena that goes with it."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.seeds import stream
from neuromodel._util.spans import within
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.phases import Explore
from neuromodel.world.apparatus import apparatus_arena
from neuromodel.world.arena import Arena
from neuromodel.world.foraging import forage
from neuromodel.world.trajectory import Trajectory
from neuromodel.world.trajectory_files import rat_path_file, read_trajectory

DEFAULT_DURATION, DEFAULT_SPEED = 600.0, 0.2
SLACK = 1.0
"""Seconds by which a recorded path may fall short. The rat's 600 s are 599.64."""
OVERHANG = 0.05
"""How far a tracked head may reach over a border, m."""


@dataclass(frozen=True, eq=False)
class Route:
    arena: Arena
    path: Trajectory
    duration: float
    source: str
    """Where the path came from: "rat", "generated" or a file."""


def find_route(experiment: Experiment, route: Trajectory | None = None) -> Route:
    """A ``route`` stands in for the file that the settings name."""
    world, duration = experiment.world, experiment.duration
    arena = Arena(high=np.array(world.size or (1.0, 1.0)))
    source = path_source(experiment)
    if world.apparatus.form and not world.apparatus.traced:
        arena = apparatus_arena(world.apparatus)
    if source == "generated":
        duration = duration or max(DEFAULT_DURATION, _timed(experiment))
        route = forage(arena, duration, stream(experiment.seed, "path"), world.speed or DEFAULT_SPEED)
    else:
        route = route or read_trajectory(path_file(source))
        end = float(route.times[-1])
        if (duration := duration or end) > end + SLACK:
            raise NeuromodelError(f"'duration' is {duration:g} s, but the path '{source}' lasts {end:g} s.")
        low, high = route.positions.min(axis=0), route.positions.max(axis=0)
        if world.apparatus.traced:
            times = np.arange(0, end, 0.02)
            arena = apparatus_arena(world.apparatus, route.at(times[~within(times, route.gaps)]))
        elif world.apparatus.form:
            check_path(arena, route, source)
        elif (low < arena.low - OVERHANG).any() or (high > arena.high + OVERHANG).any():
            if world.size:
                raise NeuromodelError(
                    f"The path '{source}' runs from {low.tolist()} to {high.tolist()} m, outside "
                    "the arena of "
                    f"'world.size' = {list(world.size)}. Leave the size out to fit the arena to the path."
                )
            padding = np.maximum(0.3 - (high - low), 0) / 2  # A linear track still needs a width.
            arena = Arena(low - padding, high + padding)
    return Route(arena, route, duration, source)


def check_path(arena: Arena, path: Trajectory, name: str) -> None:
    if (off := ~arena.contains(path.positions, OVERHANG)).any():
        extent = (
            f"the arena, which runs from {arena.low.tolist()} to {arena.high.tolist()} m. Set 'world.size'"
        )
        floor = (
            f"the apparatus after {path.times[off][0]:.1f} s, at {path.positions[off][0].round(2).tolist()}. "
            "Widen 'world.apparatus', or let it be 'traced' from the path"
        )
        raise NeuromodelError(f"The path '{name}' leaves {extent if arena.floor is None else floor}.")


def _timed(experiment: Experiment) -> float:
    """Seconds of exploration that nothing can end early."""
    phases = (phase for phase in experiment.phases if isinstance(phase, Explore))
    return sum(phase.time or 0 for phase in phases if not (phase.sought or phase.until_away))


def path_file(source: str) -> Path:
    if not (file := rat_path_file() if source == "rat" else Path(source)):
        raise NeuromodelError("'world.path' is \"rat\", which needs RatInABox: pip install ratinabox")
    return file


def path_source(experiment: Experiment) -> str:
    """What the agent follows: "rat", "generated" or the name of a file."""
    world = experiment.world
    if world.path:
        return world.path
    rats_box = (
        world.size in (None, (1, 1)) and not (world.walls or experiment.wayfinding) and world.rooms == 1
    )
    if (
        not rats_box
        or world.speed
        or world.start
        or max(experiment.duration or 0, _timed(experiment)) > DEFAULT_DURATION
    ):
        return "generated"
    if rat_path_file():
        return "rat"
    warnings.warn(
        "Using a generated path, because the real rat's path is not installed (pip install ratinabox).",
        stacklevel=2,
    )
    return "generated"
