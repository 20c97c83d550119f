"""Where the objects and the agent are when a run begins."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from neuromodel._util.arrays import Bools, Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.seeds import stream
from neuromodel.experiment.knowledge import Past
from neuromodel.settings.world import World
from neuromodel.world.arena import Arena
from neuromodel.world.course import CLEARANCE, Course, random_wall
from neuromodel.world.layout import FORWARD, Layout
from neuromodel.world.obstacles import Obstacles

GOAL_MARGIN = 0.1
DOOR_MARGIN = 0.06
DOORS_APART = 0.4
"""The least distance between a room's doors, over the arena's shorter side."""
DRAWS = 300


def given(world: World) -> Floats:
    """Where the settings put each object of each room; NaN where they do not."""
    positions = np.full((world.rooms, len(world.objects), 2), np.nan)
    positions[-1, 0] = world.goal or np.nan
    positions[0, 1 : 1 + len(world.landmarks)] = np.reshape(world.landmarks, (-1, 2))
    for ends, wall in zip(world.wall_ends, world.walls, strict=True):
        positions[0, ends] = np.nan if isinstance(wall, float) else wall
    if world.doors:
        positions[:, FORWARD:] = world.doors
    return positions


def absent(world: World) -> Bools:
    return np.isin(np.arange(len(world.objects)), world.ids(world.absent))


def layouts(world: World, arena: Arena, seed: int, past: Past | None) -> Iterator[tuple[Layout, Layout]]:
    """One draw after another: every object in its place, absent or not; and what is there at the start.

    What an earlier run left stays as it was, unless the settings differ from that run's.
    """
    fixed, missing = given(world), np.tile(absent(world), (world.rooms, 1))
    if past:
        kept = ~np.isfinite(fixed[..., 0]) | (fixed == past.given).all(axis=2)
        for ends in world.wall_ends:
            kept[0, ends] = kept[0, ends].all()
        there = np.isfinite(past.left[..., 0])
        fixed = np.where((kept & there)[..., None], past.left, fixed)
        missing = np.where(kept & (missing == past.absent), ~there, missing)
    goals = arena.uniform(stream(seed, "goal"), DRAWS, GOAL_MARGIN)
    for draw in count():
        rng, positions, free = stream(seed, "layout", draw), fixed.copy(), np.isnan(fixed[..., 0])
        if free[-1, 0]:
            positions[-1, 0] = goals[draw]
        for ends, wall in zip(world.wall_ends, world.walls, strict=True):
            if isinstance(wall, float) and free[0, ends[0]]:
                positions[0, ends] = random_wall(rng, arena, wall, positions[-1, 0])
        if world.rooms > 1 and free[0, FORWARD]:
            positions[:, FORWARD:] = [_doors(arena, rng) for _ in range(world.rooms)]
        for point in positions[np.isfinite(positions[..., 0]) & ~arena.contains(positions)]:
            raise NeuromodelError(
                f"'world' puts an object at {tuple(point.tolist())}, outside the arena, which runs from "
                f"{arena.low.tolist()} to {arena.high.tolist()} m."
            )
        present = np.where(missing[..., None], np.nan, positions)
        yield Layout(arena, positions, world.wall_ends), Layout(arena, present, world.wall_ends)


def joined(arena: Arena, place: Floats, points: Floats) -> Bools:
    """Which points are clear of the walls, and have a way to a place where a body fits."""
    if not len(arena.walls):
        return np.ones(len(points), bool)
    return np.isfinite(Course(arena, place).route(points)[0]) & ~Obstacles(arena.walls, CLEARANCE).covers(
        points
    )


def shut_in(arena: Arena, place: Floats) -> bool:
    """Whether walls keep a place from a part of the arena that is larger than its own."""
    points = arena.lattice(arena.size.max() / 20)
    points = points[Course(arena, place).free(points)]
    own = joined(arena, place, points)
    others = points[~own]
    while len(others) > own.sum():
        if (part := joined(arena, others[0], others)).sum() > own.sum():
            return True
        others = others[1:][~part[1:]]
    return False


def _doors(arena: Arena, rng: np.random.Generator) -> Floats:
    """Two points by different borders, so that the way to one seldom passes the other."""
    sides = Arena(arena.low + DOOR_MARGIN, arena.high - DOOR_MARGIN).borders
    while True:
        chosen = sides[rng.choice(4, 2, replace=False)]
        doors = chosen[:, 0] + rng.uniform(0.1, 0.9, (2, 1)) * (chosen[:, 1] - chosen[:, 0])
        if np.linalg.norm(doors[0] - doors[1]) >= DOORS_APART * arena.size.min():
            return doors
