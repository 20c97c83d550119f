"""Generated paths."""

import numpy as np

from neuromodel.arrays import Floats
from neuromodel.world.arena import Arena


def wander(arena: Arena, start: Floats, lengths: Floats, turning: float, rng: np.random.Generator) -> Floats:
    """Steps of the given lengths that turn at the borders; ``turning`` is in radians per √metre."""
    heading = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, turning * np.sqrt(lengths)))
    steps = lengths[:, None] * np.column_stack([np.cos(heading), np.sin(heading)])
    return arena.reflect(np.vstack([start, start + np.cumsum(steps, axis=0)]))
