"""How a tracker's lost frames are told from the animal's own positions."""

import numpy as np
from numpy.typing import ArrayLike

from neuromodel._util.arrays import Bools, Floats

FASTEST_RAT = 5.0
"""A step faster than this, in m/s, is a tracking fault."""
MARKERS = (0, -1, -1e-2, -1e-3)
"""Written as both x and y for a lost frame. The last two are -1 cm and -1 mm."""
DASH = 5
"""A step onto a marker is also a fault at this many times the speed that nine steps in ten stay under."""


def marked_lost(times: Floats, positions: Floats, units_per_metre: ArrayLike = 1) -> Bools:
    """Which frames hold a marker. It is a real position only if the animal always walks there and back.

    Times are ascending and distinct.
    """
    marks = [(positions == marker).all(axis=1) for marker in MARKERS]
    speeds = np.linalg.norm(np.diff(positions / np.asarray(units_per_metre), axis=0), axis=1) / np.diff(times)
    plain = ~np.any(marks, axis=0)
    own = speeds[plain[1:] & plain[:-1]]
    limit = min(FASTEST_RAT, DASH * np.percentile(own, 90) if len(own) else np.inf)
    lost = np.zeros(len(times), dtype=bool)
    for marked in marks:
        if (speeds[marked[1:] != marked[:-1]] > limit).any():
            lost |= marked
    return lost
