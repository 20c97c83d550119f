"""Where the objects and the agent are when a run begins."""

from collections.abc import Iterator
from dataclasses import replace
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
    others = np.reshape(world.landmarks + world.rewards, (-1, 2))
    positions[0, 1 : 1 + len(others)] = others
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
    if world.wells:
        goals = stream(seed, "goal").choice(np.array(world.wells), DRAWS)
    for draw in count():
        rng, positions, free = stream(seed, "layout", draw), fixed.copy(), np.isnan(fixed[..., 0])
        if free[-1, 0]:
            positions[-1, 0] = goals[draw]
        for ends, wall in zip(world.wall_ends, world.walls, strict=True):
            if isinstance(wall, float) and free[0, ends[0]]:
                positions[0, ends] = random_wall(rng, arena, wall, positions[-1, 0])
        if world.rooms > 1 and free[0, FORWARD]:
            positions[:, FORWARD:] = [_doors(arena, rng) for _ in range(world.rooms)]
        placed = dict(zip(world.objects, positions.swapaxes(0, 1), strict=True)) | {"a well": world.wells}
        for name, points in placed.items():
            check_inside(arena, np.reshape(points, (-1, 2)), name)
        present = np.where(missing[..., None], np.nan, positions)
        first = Layout(arena, present, world.wall_ends)
        first = with_barriers(first, world, world.standing, stream(seed, "barriers", draw))
        yield replace(first, positions=positions), first


def check_inside(arena: Arena, points: Floats, name: str) -> None:
    for point in points[np.isfinite(points[:, 0]) & ~arena.contains(points)]:
        extent = f"the arena, which runs from {arena.low.tolist()} to {arena.high.tolist()} m"
        raise NeuromodelError(
            f"'world' puts {name.replace('goal', 'the goal')} at {tuple(point.tolist())}, outside "
            f"{extent if arena.floor is None else 'the floor of the apparatus'}."
        )


def with_barriers(
    layout: Layout, world: World, standing: int | tuple[int, ...] | None, rng: np.random.Generator
) -> Layout:
    """With the barriers that are listed, or with so many that leave a way between all wells and objects."""
    places = np.reshape(world.barriers, (-1, 2, 2))
    numbers = np.arange(1, len(places) + 1)
    points = np.array([*layout.positions.reshape(-1, 2), *world.wells, world.start or (np.nan, np.nan)])
    points = np.delete(points, np.array(world.wall_ends, int).ravel(), axis=0)
    points = points[np.isfinite(points[:, 0])]
    for _ in range(DRAWS):
        chosen = rng.choice(numbers, standing, replace=False) if isinstance(standing, int) else standing
        stands = np.isin(numbers, numbers if chosen is None else chosen)
        drawn = replace(layout, barriers=np.where(stands[:, None, None], places, np.nan))
        if not isinstance(standing, int) or not len(points):
            return drawn
        if not drawn.obstacles.covers(points).any() and joined(drawn.arena, points[0], points).all():
            return drawn
    raise NeuromodelError(
        f"No {standing} of 'world.barriers' that were tried leave a way between all the wells and objects. "
        "Let fewer stand, or leave gaps wider than 5 cm."
    )


def joined(arena: Arena, place: Floats, points: Floats) -> Bools:
    """Which points are clear of the walls, and have a way to a place where a body fits."""
    if not len(arena.solids):
        return np.ones(len(points), bool)
    return np.isfinite(Course(arena, place).route(points)[0]) & ~Obstacles(arena.solids, CLEARANCE).covers(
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
        if arena.floor is not None:
            doors = arena.uniform(rng, 2, DOOR_MARGIN)
        if np.linalg.norm(doors[0] - doors[1]) >= DOORS_APART * arena.size.min():
            return doors
