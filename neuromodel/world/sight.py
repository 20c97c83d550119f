"""How boundaries are sensed: along a ring of bearings, by cells that each prefer one distance."""

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.torus import ring

BEARINGS = ring(16)
SHORT_SIGHT, LONG_SIGHT = 0.4, 1.0
"""How far off a boundary is sensed in the paper's worlds, and in any other, m."""
DISTANCES = np.array([0.06, 0.18, 0.30, 0.0, 0.12, 0.45, 0.62, 0.85])
WIDTHS = np.array([0.08, 0.08, 0.08, 0.08, 0.08, 0.1, 0.12, 0.15])
"""The centre and SD of each cell's tuning, m."""
NEAR = 3
"""Short sight has only the first so many."""


def boundary_tuning(found: Floats, sight: float) -> Floats:
    """From the distance along each bearing (..., bearings), each cell's input (..., bearings, distances)."""
    found = found[..., None]
    return np.asarray(np.exp(np.square(found - DISTANCES) * (-0.5 / WIDTHS**2)) * (found < sight))
