"""Where probes start."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from neuromodel._util.arrays import Floats, Ints
from neuromodel.settings.phases import Probe
from neuromodel.world.course import Course
from neuromodel.world.layout import FORWARD, Layout
from neuromodel.world.obstacles import Obstacles

DRAWS, ROUTED = 20_000, 4_000
"""Points that are drawn, and the most whose way to the goal is worked out."""
LEAST_SHADOW = 0.02
"""The least share of the arena over which starts behind a wall are spread."""


def probe_starts(
    phase: Probe, layout: Layout, walked: Sequence[Floats], rng: np.random.Generator
) -> tuple[Ints, Floats] | None:
    """The room and position of each start, or None if there is no room for them.

    Points are drawn uniformly among those that the phase allows. The rooms without the goal take turns.
    """
    rooms = np.arange(phase.count) % max(layout.rooms - 1, 1)
    if phase.starts:
        starts = np.resize(phase.starts, (phase.count, 2))
        distances = [
            layout.distance_to_goal(int(room), start) for room, start in zip(rooms, starts, strict=True)
        ]
        return (rooms, starts) if layout.bounds.contains(starts).all() and max(distances) < np.inf else None
    starts = np.zeros((phase.count, 2))
    for room in np.unique(rooms):
        points, count = _allowed(phase, layout, room, walked[room], rng), int((rooms == room).sum())
        if len(points) < max(count, LEAST_SHADOW * DRAWS * phase.blocked):
            return None
        starts[rooms == room] = points[:count]
    return rooms, starts


def _allowed(phase: Probe, layout: Layout, room: int, walked: Floats, rng: np.random.Generator) -> Floats:
    points = layout.bounds.uniform(rng, DRAWS)
    for target in layout.positions[room, FORWARD:] if layout.rooms > 1 else [layout.goal]:
        points = points[np.linalg.norm(points - target, axis=1) >= phase.from_goal]
    if phase.blocked:
        points = points[layout.blocked(points, layout.goal)]
    if not layout.arena.narrower_than(3 * phase.from_path):
        apart = KDTree(walked).query(points, distance_upper_bound=phase.from_path)[0]
        points = points[apart >= phase.from_path]
    if len(layout.arena.solids):
        points = points[~Obstacles(layout.arena.walls, phase.from_walls).covers(points)]
        points = points[~layout.obstacles.covers(points)][: ROUTED + 4 * phase.count]
        points = points[np.isfinite(Course(layout.arena, layout.goal).route(points)[0])]
    return points
