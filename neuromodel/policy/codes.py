"""Population codes for the vector from the agent to an object (Methods 1 and 8).

A vector is the object's position minus the agent's. NaN stands for an object that is unknown, and silences
its population.
"""

import numpy as np

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel.world.graph import COMPASS

GAUSSIAN_CENTRES = np.linspace(-0.95, 0.95, 20)
"""Metres, along each axis."""
GAUSSIAN_WIDTH = 0.1 / np.sqrt(2)
PEAK_RATE = 0.4


def _one_hot(indices: Floats | Ints, size: int) -> Floats:
    """One group of ``size`` cells for each entry of the last axis, side by side."""
    if (indices >= size).any():
        raise NeuromodelError(
            f"An object lies beyond the range of the vector code, which has {size} cells a direction. "
            "Use a smaller world, or a code with a longer reach."
        )
    cells = indices[..., None] == np.arange(size)
    return cells.reshape(*indices.shape[:-1], indices.shape[-1] * size).astype(np.float32)


def one_hot_code(vectors: Floats | Ints, reach: int = 7) -> Floats:
    """For each direction, one cell for "the opposite way" and one for each of 0 to ``reach`` steps."""
    return _one_hot(np.maximum(vectors @ COMPASS.T, -1) + 1, reach + 2)


def gaussian_code(vectors: Floats) -> Floats:
    """400 cells with Gaussian fields on a square lattice round the object, ordered by x and then y."""
    offsets = (vectors[..., None] - GAUSSIAN_CENTRES).astype(np.float32) / np.float32(GAUSSIAN_WIDTH)
    # Tails are cut where they would become subnormal numbers, which slow some processors a hundredfold.
    axes = np.where(np.abs(offsets) < 7, np.exp(-0.5 * np.minimum(offsets**2, 49)), 0)
    rates = (PEAK_RATE * axes[..., 0, :, None]) * axes[..., 1, None, :]
    return np.asarray(rates.reshape(*vectors.shape[:-1], len(GAUSSIAN_CENTRES) ** 2))


def wall_code(ends: Floats) -> Floats:
    """Join the populations of each wall's two ends, (..., 2, cells). Half a wall is no wall."""
    whole = np.asarray(ends.any(-1).all(-1))
    return np.asarray(ends.reshape(*whole.shape, 2 * ends.shape[-1]) * whole[..., None])


def room_code(vectors: Floats, reach: int = 5) -> Floats:
    """The state [d1, d2, r, c] of Methods 8, from shape (..., 4, 2).

    For the two doors and the reward, each compass direction codes the steps that bring the object closer.
    The last vector counts the doors to the rewarded room, forwards and backwards round the loop.
    """
    within = np.maximum(vectors[..., :3, :] @ COMPASS.T, 0).reshape(*vectors.shape[:-2], 3 * len(COMPASS))
    return _one_hot(np.concatenate([within, vectors[..., 3, :]], axis=-1), reach + 1)
