"""A continuous rectangular arena."""

from dataclasses import dataclass, field

import numpy as np

from neuromodel._util.arrays import Bools, Floats


@dataclass(frozen=True, eq=False)
class Arena:
    """The rectangle from ``low`` to ``high``, with ``walls`` of shape (n, 2 ends, 2). Metres."""

    low: Floats = field(default_factory=lambda: np.zeros(2))
    high: Floats = field(default_factory=lambda: np.ones(2))
    walls: Floats = field(default_factory=lambda: np.zeros((0, 2, 2)))

    @property
    def size(self) -> Floats:
        return self.high - self.low

    @property
    def borders(self) -> Floats:
        """The four sides, as walls."""
        (left, bottom), (right, top) = self.low, self.high
        corners = np.array([[left, bottom], [right, bottom], [right, top], [left, top]])
        return np.stack([corners, np.roll(corners, -1, axis=0)], axis=1)

    def contains(self, points: Floats) -> Bools:
        return np.asarray(((points >= self.low) & (points <= self.high)).all(axis=-1))

    def uniform(self, rng: np.random.Generator, count: int, margin: float = 0.0) -> Floats:
        """Points drawn uniformly among those at least ``margin`` from the border."""
        return rng.uniform(self.low + margin, self.high - margin, (count, 2))

    def lattice(self, spacing: float) -> Floats:
        """The centres of tiles, about ``spacing`` wide, that fill the arena."""
        counts = np.maximum(np.round(self.size / spacing).astype(int), 1)
        return self.low + (np.indices(counts).reshape(2, -1).T + 0.5) * self.size / counts

    def reflect(self, path: Floats) -> Floats:
        """Fold a path drawn on the open plane into the arena, as if it bounced off each border."""
        return self.high - np.abs((path - self.low) % (2 * self.size) - self.size)

    def move(self, position: Floats, step: Floats) -> Floats:
        """Where a step ends. A body that meets the border slides along it."""
        return np.minimum(np.maximum(position + step, self.low), self.high)
