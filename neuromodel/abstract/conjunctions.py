"""Rate maps of grid, sensory and object-vector cells, and their outer product (Methods 3)."""

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.abstract.integrators import polar
from neuromodel.policy.codes import PEAK_RATE
from neuromodel.world.graph import lattice_cells


def field_rates(points: Floats, centres: Floats, width: float) -> Floats:
    """Cells with Gaussian fields at ``centres`` (cells, fields, 2). Returns shape (cells, points)."""
    x, y = np.moveaxis(centres[:, :, None] - points, -1, 0)
    return np.asarray(PEAK_RATE * np.exp(-0.5 * (x * x + y * y) / width**2).sum(1))


def grid_rates(points: Floats, phases: Floats, spacing: float, angle: float, width: float) -> Floats:
    """Grid cells: a field at each phase, repeated on a triangular lattice turned by ``angle`` radians."""
    basis = polar(np.array([angle, angle + np.pi / 3]), spacing)
    nearest = np.round((points - phases[:, None]) @ np.linalg.inv(basis))
    within = points - phases[:, None] - nearest @ basis
    fields = (lattice_cells((5, 5)) - 2) @ basis
    return field_rates(within.reshape(-1, 2), fields[None], width).reshape(len(phases), -1)


def vector_rates(points: Floats, objects: Floats, offsets: Floats, width: float) -> Floats:
    """Object-vector cells: each has a field at its own offset from every object."""
    return field_rates(points, objects + offsets[:, None], width)


def conjoin(first: Floats, second: Floats) -> Floats:
    """One cell for each pair, firing at the product of their rates. ``first`` varies slowest."""
    return (first[:, None] * second).reshape(-1, *first.shape[1:])
