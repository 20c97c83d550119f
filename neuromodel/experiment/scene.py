"""Lays out an experiment from its settings and seed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.seeds import stream
from neuromodel.experiment.route import find_route
from neuromodel.experiment.script import Act, Script, Unfit, walked
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.phases import Change, Follow
from neuromodel.settings.scaling import fitted
from neuromodel.settings.world import World
from neuromodel.world.arena import Arena
from neuromodel.world.course import random_wall
from neuromodel.world.layout import Layout
from neuromodel.world.scenery import Scenery
from neuromodel.world.trajectory import Trajectory
from neuromodel.world.trajectory_files import read_trajectory

GOAL_MARGIN = 0.1
DOOR_MARGIN = 0.06
DOORS_APART = 0.4
"""The least distance between a room's doors, over the arena's shorter side."""
DRAWS = 300


@dataclass(frozen=True, eq=False)
class Scene:
    experiment: Experiment
    """With the defaults that depend on the arena filled in."""
    route: Trajectory
    source: str
    """Where the route came from: "rat", "generated" or a file."""
    goal: Floats
    """Where the goal is first put."""
    layout: Layout
    """As it is at the start."""
    start: Floats
    scenery: Scenery
    acts: Sequence[Act]
    """One for each phase."""

    @property
    def arena(self) -> Arena:
        return self.layout.arena

    def walked(self, phase: int) -> Floats:
        """The path that the agent has been led along before a phase, in that phase's room."""
        return walked(self.acts[:phase], self.acts[phase].room, self.start)


def lay_out(
    experiment: Experiment, route: Trajectory | None = None, followed: Mapping[str, Trajectory] = {}
) -> Scene:
    """The scene. What the seed places is drawn again until every phase can be carried out.

    ``route`` and ``followed`` stand in for the files that the settings name.
    """
    found = find_route(experiment, route)
    experiment = fitted(experiment, *found.arena.size.tolist())
    world, phases = experiment.world, experiment.phases
    files = {phase.file for phase in phases if isinstance(phase, Follow) and phase.file}
    paths = {file: followed.get(file) or read_trajectory(Path(file)) for file in files}
    drawn = (
        not world.goal
        or any(isinstance(wall, float) for wall in world.walls)
        or (world.rooms > 1 and not world.doors)
        or any(isinstance(phase, Change) and not phase.to for phase in phases)
    )
    for draw, home in enumerate(islice(_layouts(world, found.arena, experiment.seed), DRAWS if drawn else 1)):
        try:
            script = Script(experiment, found, paths, home, draw)
            first, start = script.layout, script.position
            acts = [script.act(index) for index in range(len(phases))]
        except Unfit as fault:
            last = fault
            continue
        scenery = Scenery.draw(experiment.seed, found.arena, world.rooms, experiment.senses.features or 0)
        return Scene(experiment, found.path, found.source, home.goal, first, start, scenery, acts)
    raise NeuromodelError(f"With the goal at {world.goal or 'any of the places tried'}, {last}")


def _layouts(world: World, arena: Arena, seed: int) -> Iterator[Layout]:
    """One draw after another, with every object in its place, absent or not."""
    goals = arena.uniform(stream(seed, "goal"), DRAWS, GOAL_MARGIN)
    for draw in count():
        rng, goal = stream(seed, "layout", draw), np.array(world.goal or goals[draw])
        positions = np.full((world.rooms, len(world.objects), 2), np.nan)
        positions[-1, 0] = goal
        positions[0, 1 : 1 + len(world.landmarks)] = np.reshape(world.landmarks, (-1, 2))
        for ends, wall in zip(world.wall_ends, world.walls, strict=True):
            positions[0, ends] = random_wall(rng, arena, wall, goal) if isinstance(wall, float) else wall
        if world.rooms > 1:
            positions[:, -2:] = world.doors or [_doors(arena, rng) for _ in range(world.rooms)]
        for point in positions[np.isfinite(positions[..., 0]) & ~arena.contains(positions)]:
            raise NeuromodelError(
                f"'world' puts an object at {tuple(point.tolist())}, outside the arena, which runs from "
                f"{arena.low.tolist()} to {arena.high.tolist()} m."
            )
        yield Layout(arena, positions, world.wall_ends)


def _doors(arena: Arena, rng: np.random.Generator) -> Floats:
    """Two points by different borders, so that the way to one seldom passes the other."""
    sides = Arena(arena.low + DOOR_MARGIN, arena.high - DOOR_MARGIN).borders
    while True:
        chosen = sides[rng.choice(4, 2, replace=False)]
        doors = chosen[:, 0] + rng.uniform(0.1, 0.9, (2, 1)) * (chosen[:, 1] - chosen[:, 0])
        if np.linalg.norm(doors[0] - doors[1]) >= DOORS_APART * arena.size.min():
            return doors
