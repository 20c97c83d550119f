"""The hexagonal torus on which grid and vector attractors live."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuromodel._util.arrays import Floats


@dataclass(frozen=True)
class Torus:
    """The plane, wrapped on a triangular lattice with peaks ``period`` metres apart, turned by ``angle``
    radians.

    A point on it has two phases, in cycles. They give three plane waves at 120°, whose sum peaks on the
    lattice.
    """

    period: float
    angle: float = 0.0

    @cached_property
    def directions(self) -> Floats:
        """The unit wave vectors, shape (3, 2)."""
        angles = self.angle + np.pi / 6 + np.arange(3) * 2 * np.pi / 3
        return np.column_stack([np.cos(angles), np.sin(angles)])

    @property
    def wavelength(self) -> float:
        return self.period * 3**0.5 / 2

    def phases(self, points: Floats) -> Floats:
        return points @ self.directions[:2].T / self.wavelength % 1

    def displacement(self, angles: Floats) -> Floats:
        """The move in metres that best explains changes, in radians, of the three waves."""
        return angles @ self.directions * self.wavelength / (3 * np.pi)


def waves(phases: Floats) -> Floats:
    """The three plane waves at each pair of phases, as complex numbers of modulus one."""
    return np.exp(2j * np.pi * (phases @ np.array([[1, 0, -1], [0, 1, -1]])))


def ring(count: int) -> Floats:
    """Unit vectors evenly spread over the circle, shape (count, 2)."""
    angles = 2 * np.pi * np.arange(count) / count
    return np.column_stack([np.cos(angles), np.sin(angles)])


def square_lattice(ticks: Floats) -> Floats:
    """Every pair of ticks, shape (n², 2)."""
    return np.stack(np.meshgrid(ticks, ticks, indexing="ij"), axis=-1).reshape(-1, 2)
