"""What the spiking policy is taught: the shortest way, given a wide berth.

A recalled vector errs by a few centimetres. An agent that brushes a wall may then believe itself on the other
side, and press against it for good.
"""

from dataclasses import replace

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.policy.states import course_vectors
from neuromodel.policy.tasks import padded, thinned
from neuromodel.world.arena import Arena
from neuromodel.world.course import Course, random_course, unit
from neuromodel.world.obstacles import Obstacles

BERTH = 0.13
"""The distance within which a wall turns the heading aside, in arena sides."""
SWERVE = 1.0
"""The tangent of the angle by which it does so at a touch."""
OVERHANGS = {0.06: 0.0, 0.03: 0.3}
"""Routes go round walls that are longer by this much at each end. Beside each is the detour that is worth
making to avoid it."""
SQUEEZE = 0.9
"""The same for the walls as they are."""
SEARCH_RADIUS = 0.045
"""This near to where the goal is recalled, the agent has missed it, and circles."""
WALL_LENGTHS = (0.3, 0.7)
POINTS = 96


def wide_route(course: Course, points: Floats) -> tuple[Floats, Floats]:
    """As ``Course.route``, but clear of the walls' ends and of narrow gaps, unless that costs too much."""
    walls, (lengths, towards) = course.arena.walls, course.route(points)
    costs = lengths + SQUEEZE
    for overhang, penalty in OVERHANGS.items():
        longer = walls + overhang * unit(walls - walls[:, ::-1])
        if not Obstacles(longer, course.clearance).covers(course.goal):
            wide, waypoints = Course(Arena(-np.ones(2), np.full(2, 2.0), longer), course.goal).route(points)
            towards = np.where((wide + penalty < costs)[:, None], waypoints, towards)
            costs = np.minimum(costs, wide + penalty)
    return lengths, towards


def berth_heading(course: Course, points: Floats, towards: Floats) -> tuple[Floats, Floats]:
    """The heading for the waypoints ``towards``, turned away from near walls, and the distance to each wall.

    The turn is always less than a right angle, so every step shortens the route.
    """
    first, span = course.arena.walls[:, 0], np.diff(course.arena.walls, axis=1)[:, 0]
    offsets = points[:, None] - first
    away = offsets - np.clip((offsets * span).sum(-1) / (span**2).sum(-1), 0, 1)[..., None] * span
    distances = np.linalg.norm(away, axis=-1)
    nearness = np.clip((BERTH - distances) / (BERTH - course.clearance), 0, 1)
    push = (SWERVE * nearness[..., None] * unit(away)).sum(axis=1)
    ahead = unit(towards - points)
    return unit(ahead + push - ahead * (push * ahead).sum(-1, keepdims=True)), distances


def searching(goals: Floats, headings: Floats) -> Floats:
    """The headings, except where the vector to the goal is so short that it is time to circle."""
    near = np.linalg.norm(goals, axis=1, keepdims=True) < SEARCH_RADIUS
    return np.where(near, unit(goals)[:, ::-1] * np.array([1, -1], goals.dtype), headings)


def examples(rng: np.random.Generator, walls: int, slots: int) -> tuple[Floats, Floats]:
    """Vectors and headings in one new world. Of its ``slots`` for walls, those to spare hold NaN."""
    course = random_course(rng, tuple(rng.uniform(*WALL_LENGTHS, walls)))
    points = course.arena.uniform(rng, POINTS, course.clearance)
    points = points[course.free(points)]
    if rng.random() < 0.25:  # A goal may also be near a wall or a border.
        course, points = replace(course, goal=points[0]), points[1:]
    lengths, towards = wide_route(course, points)
    headings, distances = berth_heading(course, points, towards)
    hard = (towards != course.goal).any(axis=1) | (distances < BERTH / 2).any(axis=1) | (lengths < BERTH)
    # The choice between a gap and the way round is the hardest to learn.
    between = hard & ((distances < 1.5 * BERTH).sum(axis=1) > 1)
    keep = np.repeat(np.arange(len(points)), (np.isfinite(lengths) & thinned(hard, rng)) * (1 + 2 * between))
    return padded(course_vectors(course, points[keep]), slots), headings[keep]
