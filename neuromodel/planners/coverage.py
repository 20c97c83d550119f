"""Replay that goes where replay has not been."""

import numpy as np
from scipy.spatial import KDTree

from neuromodel._util.arrays import Floats
from neuromodel.planners.base import ReplayRequest
from neuromodel.planners.momentum import momentum


def coverage(request: ReplayRequest, rng: np.random.Generator, candidates: int = 24) -> Floats:
    """Of some momentum paths, the one that leaves the arena's points nearest to a replayed path, in mean
    square."""
    places = request.arena.lattice(request.arena.size.max() / 20)
    gaps = KDTree(np.vstack([request.start, *request.replayed])).query(places)[0]
    paths = [momentum(request, rng) for _ in range(candidates)]
    return min(paths, key=lambda path: np.square(np.minimum(gaps, KDTree(path).query(places)[0])).sum())
