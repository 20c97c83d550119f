"""The way along which an animal is led to a point."""

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel.world.arena import Arena
from neuromodel.world.course import Course

BESIDE = 0.037 * np.array([[np.cos(angle), np.sin(angle)] for angle in np.arange(8) * np.pi / 4])
"""Offsets at which a body stands clear of a wall's end, and senses it."""


def shortest_way(arena: Arena, start: Floats, target: Floats) -> Floats | None:
    """Its corners, or None if there is none. Where no body fits at the target, it ends beside it."""
    if not len(arena.solids):
        return np.array([start, target])
    for ends in ([target], target + BESIDE):
        courses = [course for end in ends if (course := _course(arena, end))]
        lengths = [course.route(start)[0] for course in courses]
        if np.isfinite(lengths).any():
            return courses[int(np.argmin(lengths))].shortest_path(start)
    return None


def _course(arena: Arena, goal: Floats) -> Course | None:
    try:
        return Course(arena, goal)
    except NeuromodelError:
        return None
