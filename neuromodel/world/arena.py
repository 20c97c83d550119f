"""A continuous arena: a rectangle, or any other floor within one."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import shapely

from neuromodel._util.arrays import Bools, Floats


@dataclass(frozen=True, eq=False)
class Arena:
    """The rectangle from ``low`` to ``high``, with ``walls`` of shape (n, 2 ends, 2). Metres."""

    low: Floats = field(default_factory=lambda: np.zeros(2))
    high: Floats = field(default_factory=lambda: np.ones(2))
    walls: Floats = field(default_factory=lambda: np.zeros((0, 2, 2)))
    floor: shapely.Polygon | None = None
    """The part of the rectangle that can be walked on, unless that is all of it."""

    @classmethod
    def round(cls, floor: shapely.Polygon) -> Self:
        """The arena that just holds a floor."""
        shapely.prepare(floor)
        low, high = np.reshape(floor.bounds, (2, 2))
        return cls(low, high, floor=floor)

    @property
    def size(self) -> Floats:
        return self.high - self.low

    @cached_property
    def rings(self) -> list[Floats]:
        """The corners of the outline, and then of each hole. Each ends where it began."""
        if self.floor is not None:
            return [shapely.get_coordinates(ring) for ring in shapely.get_rings(self.floor)]
        (left, bottom), (right, top) = self.low, self.high
        return [np.array([[left, bottom], [right, bottom], [right, top], [left, top], [left, bottom]])]

    @cached_property
    def borders(self) -> Floats:
        """The sides of the outline and of the holes, as walls."""
        return np.concatenate([np.stack([ring[:-1], ring[1:]], axis=1) for ring in self.rings])

    @cached_property
    def solids(self) -> Floats:
        """All that can stand between two points. The sides of a plain rectangle cannot."""
        return self.walls if self.floor is None else np.concatenate([self.walls, self.borders])

    def narrower_than(self, width: float) -> bool:
        """Whether it is an apparatus that is nowhere so wide, such as a track."""
        return self.floor is not None and self.floor.buffer(-width / 2).is_empty

    def contains(self, points: Floats, overhang: float = 0.0) -> Bools:
        """Whether each point is on the floor, or within ``overhang`` of it."""
        inside = np.asarray(((points >= self.low - overhang) & (points <= self.high + overhang)).all(axis=-1))
        if self.floor is None:
            return inside
        near = shapely.points(np.where(inside[..., None], points, 0))
        return np.asarray(inside & shapely.dwithin(self.floor, near, overhang + 1e-9))

    def uniform(self, rng: np.random.Generator, count: int, margin: float = 0.0) -> Floats:
        """Points drawn uniformly among those at least ``margin`` from the border. On a narrow floor the
        margin shrinks, so that every arm has its share."""
        if self.floor is None:
            return rng.uniform(self.low + margin, self.high - margin, (count, 2))
        inner = self.floor.buffer(-min(margin, 0.7 * self.floor.area / self.floor.length))
        triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(inner))
        areas = shapely.area(triangles)
        corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3]
        chosen = corners[rng.choice(len(areas), count, p=areas / areas.sum())]
        return np.asarray(np.einsum("nc,ncd->nd", rng.dirichlet(np.ones(3), count), chosen))

    def tiles(self, spacing: float) -> Floats:
        """The centres of tiles, about ``spacing`` wide, that fill the rectangle."""
        counts = np.maximum(np.round(self.size / spacing).astype(int), 1)
        return self.low + (np.indices(counts).reshape(2, -1).T + 0.5) * self.size / counts

    def lattice(self, spacing: float) -> Floats:
        """One point for each tile that has floor: its centre, or else the middle of that floor."""
        centres = self.tiles(spacing)
        if self.floor is None:
            return centres
        half = centres[0] - self.low
        parts = shapely.intersection(self.floor, shapely.box(*(centres - half).T, *(centres + half).T))
        parts = parts[shapely.area(parts) > 0.1 * min(4 * half.prod(), self.floor.area / len(parts))]
        return np.asarray(shapely.get_coordinates(shapely.point_on_surface(parts)))

    def reflect(self, path: Floats) -> Floats:
        """Fold a path drawn on the open plane into the rectangle, as if it bounced off each side."""
        return self.high - np.abs((path - self.low) % (2 * self.size) - self.size)

    def move(self, position: Floats, step: Floats) -> Floats:
        """Where a step ends. A body that meets a side of the rectangle slides along it."""
        return np.minimum(np.maximum(position + step, self.low), self.high)
