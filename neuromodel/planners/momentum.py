"""Replay that keeps its heading, as open-field replay does (Krause & Drugowitsch 2022)."""

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.planners.base import ReplayRequest
from neuromodel.world.foraging import wander


def momentum(request: ReplayRequest, rng: np.random.Generator, turning: float = 0.7) -> Floats:
    """Set off in a random direction, with a heading that diffuses by ``turning`` radians per √metre."""
    return wander(request.arena, request.start, np.full(request.steps, request.step_length), turning, rng)
