"""What the policy is taught: the shortest way, clear of walls, as an animal that is under way meets it."""

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.policy.wayfinding.worlds import random_barriers, random_field, random_maze
from neuromodel.world.course import CLEARANCE, Course, unit
from neuromodel.world.obstacles import THIN, Obstacles
from neuromodel.world.sight import BEARINGS, LONG_SIGHT

KINDS = (random_maze, random_maze, random_barriers, random_barriers, random_barriers, random_field)
POINTS, STRIDES, STRIDE = 14, 7, 0.05
"""Walks in each world, the examples along each, and the metres between them."""
SLIP, FORGETTING = 0.03, 0.25
"""The SD of a slip, m, and the share of the last heading that a stride replaces."""
BERTH, SWERVE = 0.08, 0.18
"""The distance within which a wall turns the heading aside, m, and by how much for each bearing."""


def examples(rng: np.random.Generator) -> Floats:
    """Rows from one new world: the vector to the goal, the last heading, the right one, whether the goal is
    in sight, and the distance along each bearing."""
    arena, places = KINDS[rng.integers(len(KINDS))](rng)
    sight, body = Obstacles(arena.solids, THIN), Obstacles(arena.solids, CLEARANCE)
    drawn = np.vstack([rng.permutation(places)[: rng.integers(2)], arena.uniform(rng, 4 * POINTS)])
    goal, *others = drawn[arena.contains(drawn) & ~body.covers(drawn)]
    course, points = Course(arena, goal), np.array(others[:POINTS])
    last, rows = np.zeros_like(points), []
    for _ in range(STRIDES + 1):
        distances = LONG_SIGHT * sight.free_share(points[:, None], LONG_SIGHT * BEARINGS)
        lengths, towards = course.route(points)
        ahead = unit(towards - points)
        push = -SWERVE * np.clip((BERTH - distances) / (BERTH - CLEARANCE), 0, 1) @ BEARINGS
        heading = unit(ahead + push - ahead * (push * ahead).sum(axis=1, keepdims=True))
        usable = np.isfinite(lengths) & (lengths > STRIDE) & last.any(axis=1)
        in_sight = (towards == goal).all(axis=1, keepdims=True)
        rows.append(np.hstack([goal - points, unit(last), heading, in_sight, distances])[usable])
        # Some steps slip, and so end against a wall.
        slips = rng.normal(0, SLIP, points.shape) * (rng.random((len(points), 1)) < 0.4)
        points, last = body.move(points, STRIDE * heading + slips), last + FORGETTING * (heading - last)
    return np.vstack(rows).astype(np.float32)
