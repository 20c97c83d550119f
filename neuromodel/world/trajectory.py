"""A path in time."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from neuromodel._util.arrays import Floats
from neuromodel._util.spans import never


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Positions in metres, shape (n, 2), at ascending times in seconds."""

    times: Floats
    positions: Floats
    gaps: Floats = field(default_factory=never)
    """The intervals in which tracking was lost for too long to bridge."""
    notes: tuple[str, ...] = ()
    """What was dropped or assumed in reading it."""

    def at(self, times: ArrayLike) -> Floats:
        """Positions by linear interpolation; before the start and after the end, the first and the last."""
        times = np.asarray(times, dtype=float)
        # Only the samples around those times, so that a short query costs the same on a path of any length.
        first, last = np.searchsorted(self.times, [times.min(initial=np.inf), times.max(initial=-np.inf)])
        span = slice(max(min(first, last) - 1, 0), last + 1)
        return np.stack(
            [np.interp(times, self.times[span], axis) for axis in self.positions[span].T], axis=-1
        )

    def between(self, start: float, stop: float) -> Trajectory:
        """The samples from ``start`` to ``stop``, both included."""
        span = slice(*np.searchsorted(self.times, [start - 1e-9, stop + 1e-9]))
        return Trajectory(self.times[span], self.positions[span])

    @property
    def length(self) -> float:
        return float(np.linalg.norm(np.diff(self.positions, axis=0), axis=1).sum())
