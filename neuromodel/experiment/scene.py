"""Lays out an experiment's arena, path and objects from its settings and seed."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from neuromodel.arrays import Floats
from neuromodel.errors import NeuromodelError
from neuromodel.seeds import stream
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.phases import Explore, Probe
from neuromodel.world.arena import Arena
from neuromodel.world.foraging import forage
from neuromodel.world.trajectory import Trajectory
from neuromodel.world.trajectory_files import rat_path_file, read_trajectory

DEFAULT_DURATION = 600.0
RESOLUTION = 0.01
"""Seconds between the points at which a path is checked against objects and probe starts."""
OVERHANG = 0.05
"""How far a tracked head may reach over a wall, m."""
GOAL_MARGIN = 0.1
GOAL_DRAWS = 300
START_DRAWS = 20_000


@dataclass(frozen=True, eq=False)
class Scene:
    arena: Arena
    route: Trajectory
    """The path along which the agent is led while it explores."""
    duration: float
    source: str
    """Where the route came from: "rat", "generated" or a file."""
    objects: Floats
    """One position for each object, the goal first."""
    sense_range: float

    def walked(self, start: float, stop: float) -> Floats:
        return self.route.at(np.arange(start, stop + RESOLUTION / 2, RESOLUTION))

    def exploration_end(self, phase: Explore, start: float) -> tuple[float, bool]:
        """The time on the route at which a phase that begins at ``start`` ends, and whether the goal ended
        it."""
        stop = min(start + (phase.time or np.inf), self.duration)
        if phase.until_goal and not phase.hide_objects:
            near = np.linalg.norm(self.walked(start, stop) - self.objects[0], axis=1) < self.sense_range
            if near.any():
                return start + RESOLUTION * int(near.argmax()), True
        return stop, False

    def probe_starts(self, phase: Probe, walked_until: float, rng: np.random.Generator) -> Floats:
        """Points drawn uniformly among those far enough from the goal and the path. There may be none."""
        points = self.arena.uniform(rng, START_DRAWS)
        points = points[np.linalg.norm(points - self.objects[0], axis=1) >= phase.from_goal]
        clearance = KDTree(self.walked(0, walked_until)).query(points, distance_upper_bound=phase.from_path)[
            0
        ]
        return points[clearance >= phase.from_path]


def lay_out(experiment: Experiment, route: Trajectory | None = None) -> Scene:
    """The scene, with the goal drawn again until the path finds it and leaves room for every probe.

    A ``route`` stands in for the file that the settings name.
    """
    world = experiment.world
    scene = _route(experiment, route)
    for point in (*world.landmarks, *([world.goal] if world.goal else [])):
        if not scene.arena.contains(np.array(point)):
            raise NeuromodelError(
                f"'world.goal' or 'world.landmarks' puts an object at {point}, outside the arena, "
                "which runs from "
                f"{scene.arena.low.tolist()} to {scene.arena.high.tolist()} m."
            )
    rng = stream(experiment.seed, "goal")
    goals = [world.goal] if world.goal else scene.arena.uniform(rng, GOAL_DRAWS, GOAL_MARGIN)
    for goal in goals:
        scene = replace(scene, objects=np.array([goal, *world.landmarks]))
        if not (fault := _fault(experiment, scene)):
            return scene
    raise NeuromodelError(f"With the goal at {world.goal or 'any of the places tried'}, {fault}")


def _fault(experiment: Experiment, scene: Scene) -> str | None:
    time = 0.0
    for index, phase in enumerate(experiment.phases):
        if isinstance(phase, Explore):
            time, found = scene.exploration_end(phase, time)
            if phase.until_goal and not found:
                return "the path never comes within sensing range of it. Move it, or use a longer path."
        elif isinstance(phase, Probe) and phase.count:
            starts = scene.probe_starts(phase, time, stream(experiment.seed, "probe starts", index))
            if len(starts) < phase.count:
                return (
                    f"there is no room for {phase.count} probes {phase.from_goal} m from it and "
                    f"{phase.from_path} m "
                    "from the walked path. Lower 'probe.from_goal' or 'probe.from_path', or move the goal."
                )
    return None


def _route(experiment: Experiment, route: Trajectory | None) -> Scene:
    world, duration = experiment.world, experiment.duration
    arena = Arena(high=np.array(world.size or (1.0, 1.0)))
    source = path_source(experiment)
    if source == "generated":
        duration = duration or DEFAULT_DURATION
        route = forage(arena, duration, stream(experiment.seed, "path"), world.speed)
    else:
        route = route or read_trajectory(path_file(source))
        end = float(route.times[-1])
        if (duration := duration or end) > end + 1:
            raise NeuromodelError(f"'duration' is {duration:g} s, but the path '{source}' lasts {end:g} s.")
        low, high = route.positions.min(axis=0), route.positions.max(axis=0)
        if (low < arena.low - OVERHANG).any() or (high > arena.high + OVERHANG).any():
            if world.size:
                raise NeuromodelError(
                    f"The path '{source}' runs from {low.tolist()} to {high.tolist()} m, outside "
                    "the arena of "
                    f"'world.size' = {list(world.size)}. Leave the size out to fit the arena to the path."
                )
            padding = np.maximum(0.3 - (high - low), 0) / 2  # A linear track still needs a width.
            arena = Arena(low - padding, high + padding)
    return Scene(arena, route, duration, source, np.zeros((0, 2)), experiment.senses.object_range)


def path_file(source: str) -> Path:
    if not (file := rat_path_file() if source == "rat" else Path(source)):
        raise NeuromodelError("'world.path' is \"rat\", which needs RatInABox: pip install ratinabox")
    return file


def path_source(experiment: Experiment) -> str:
    """What the agent follows: "rat", "generated" or the name of a file."""
    if experiment.world.path:
        return experiment.world.path
    if experiment.world.size not in (None, (1, 1)) or (experiment.duration or 0) > DEFAULT_DURATION:
        return "generated"
    if rat_path_file():
        return "rat"
    warnings.warn(
        "Using a generated path, because the real rat's path is not installed (pip install ratinabox).",
        stacklevel=2,
    )
    return "generated"
