"""How a body moves among walls at any angle."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuromodel._util.arrays import Bools, Floats

TOUCH = 1e-7
"""Metres within which a body counts as touching a face."""
THIN = 1e-4
"""The clearance of what has no body: a line of sight, or an imagined path."""


@dataclass(frozen=True, eq=False)
class Obstacles:
    """Each wall (2 ends, 2) keeps a body out of the rectangle that extends ``clearance`` round it."""

    walls: Floats
    clearance: float

    @cached_property
    def _axes(self) -> Floats:
        """Unit vectors along and across each wall, shape (walls, 2 axes, 2)."""
        span = self.walls[:, 1] - self.walls[:, 0]
        along = span / np.linalg.norm(span, axis=1, keepdims=True)
        return np.stack([along, along[:, ::-1] * [-1, 1]], axis=1)

    @cached_property
    def _half(self) -> Floats:
        lengths = np.linalg.norm(self.walls[:, 1] - self.walls[:, 0], axis=1)
        return np.asarray(lengths[:, None] * [0.5, 0] + self.clearance)

    @cached_property
    def _centres(self) -> Floats:
        return np.asarray(np.einsum("wad,wd->wa", self._axes, self.walls.mean(1)))

    def _turned(self, vectors: Floats) -> Floats:
        return (vectors @ self._axes.reshape(-1, 2).T).reshape(*vectors.shape[:-1], len(self.walls), 2)

    def _local(self, points: Floats) -> Floats:
        return self._turned(points) - self._centres

    @property
    def corners(self) -> Floats:
        signs = np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]])
        return np.asarray((self._centres[:, None] + signs * self._half[:, None]) @ self._axes).reshape(-1, 2)

    def covers(self, points: Floats) -> Bools:
        return np.asarray((np.abs(self._local(points)) < self._half - TOUCH).all(-1).any(-1))

    def free_share(self, points: Floats, steps: Floats) -> Floats:
        """The share of each straight step that can be taken before meeting a wall. Grazing is free."""
        local, turned = self._local(points), self._turned(steps)
        speed = np.maximum(np.abs(turned), 1e-30)
        ahead = np.where(turned < 0, local, -local)
        enter, leave = (ahead - self._half + TOUCH) / speed, (ahead + self._half - TOUCH) / speed
        first = np.maximum(enter[..., 0], enter[..., 1])
        last = np.minimum(leave[..., 0], leave[..., 1])
        contact = (ahead - self._half) / speed
        share = np.maximum(np.maximum(contact[..., 0], contact[..., 1]), 0)
        return np.asarray(np.where((first < last) & (last > 0) & (first < 1), share, 1).min(-1, initial=1))

    def blocks(self, points: Floats, steps: Floats) -> Bools:
        return np.asarray(self.free_share(points, steps) < 1)

    def move(self, points: Floats, steps: Floats) -> Floats:
        """Where steps end. A body stops where it meets a wall, and slides along it on later steps."""
        local = self._local(points)
        gaps = np.abs(local) - self._half
        touching = (gaps > -2 * TOUCH) & (gaps[..., ::-1] < -2 * TOUCH) & (gaps < TOUCH)
        pushing = touching & (self._turned(steps) * local < 0)
        for wall, axis in np.argwhere(pushing.reshape(-1, len(self.walls), 2).any(0)):
            normal = self._axes[wall, axis]
            steps = steps - (pushing[..., wall, axis] * (steps @ normal))[..., None] * normal
        return points + steps * self.free_share(points, steps)[..., None]
