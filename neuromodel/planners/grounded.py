"""Replay with momentum that keeps to the ground that has been walked, as on a track."""

import numpy as np
from scipy.spatial import KDTree

from neuromodel._util.arrays import Floats
from neuromodel.planners.base import ReplayRequest
from neuromodel.planners.lattice import LATTICE_SIDE
from neuromodel.planners.momentum import momentum
from neuromodel.world.arena import Arena
from neuromodel.world.obstacles import Obstacles

LEAST_SPACING = 0.1
TRIES = 8
"""Momentum paths drawn for each one that is wanted."""


def spacing(arena: Arena) -> float:
    """The scale, in metres, at which ground counts as walked."""
    return max(LEAST_SPACING, float(arena.size.max()) / LATTICE_SIDE)


def momentum_paths(request: ReplayRequest, count: int, rng: np.random.Generator) -> list[Floats]:
    """Momentum paths that keep to walked ground and cross no wall, or else those that come nearest to it."""
    ground = KDTree(np.unique(request.walked.round(2), axis=0))
    drawn = np.array([momentum(request, rng) for _ in range(TRIES * max(count, TRIES))])
    astray = np.maximum(ground.query(drawn)[0] - spacing(request.arena) / 2, 0).sum(axis=1)
    crossings = Obstacles(request.arena.solids, 1e-4).free_share(drawn[:, :-1], np.diff(drawn, axis=1)) < 1
    return list(drawn[np.lexsort([astray, crossings.any(axis=1)])[:count]])


def grounded_momentum(request: ReplayRequest, rng: np.random.Generator) -> Floats:
    return momentum_paths(request, 1, rng)[0]
