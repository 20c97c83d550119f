"""Reads positions and vectors from spikes, using only the tuning in each population's cell table."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from neuromodel._util.arrays import Floats
from neuromodel._util.torus import Torus, waves
from neuromodel.io.recording import Spikes
from neuromodel.world.arena import Arena

RESOLUTION = 0.01
MAX_BINS = 150


def window_counts(spikes: Spikes, times: Floats, width: float) -> sparse.csr_array:
    """The spikes of each cell in a window centred on each time, shape (times, cells)."""
    first, last = (np.searchsorted(spikes.times, times + side * width / 2 - 1e-9) for side in (-1, 1))
    bounds = np.concatenate([[0], np.cumsum(last - first)])
    picks = np.arange(bounds[-1]) + np.repeat(first - bounds[:-1], last - first)
    return sparse.csr_array(
        (np.ones(len(picks)), spikes.rows[picks], bounds), (len(times), spikes.cell_count)
    )


def window_sums(spikes: Spikes, values: Floats, times: Floats, width: float) -> Floats:
    """For a window centred on each time, the sum over its spikes of their cells' rows of ``values``."""
    return window_counts(spikes, times, width) @ values


def decode_vector(spikes: Spikes, times: Floats, width: float, column: str = "vector") -> Floats:
    """The mean preferred vector of the spikes in each window, or NaN where there are none."""
    vectors = spikes.population.cells[column]
    sums = window_sums(spikes, np.column_stack([vectors, np.ones(len(vectors))]), times, width)
    return sums[:, :2] / np.where(sums[:, 2:] > 0, sums[:, 2:], np.nan)


def torus_of(spikes: Spikes) -> Torus:
    cells = spikes.population.cells
    return Torus(float(cells["spacing"][0]), float(cells["orientation"][0]))


def bump_waves(spikes: Spikes, times: Floats, width: float) -> Floats:
    """A sheet's three plane waves in each window, summed over spikes: shape (n, 3), complex."""
    return window_sums(spikes, waves(spikes.population.cells["phase"]), times, width)


def track_bump(spikes: Spikes, times: Floats, width: float) -> Floats:
    """How far a sheet's bump has moved since the first window, unwrapped from its torus, in metres."""
    angles = np.unwrap(np.angle(bump_waves(spikes, times, width)), axis=0)
    return torus_of(spikes).displacement(angles - angles[0])


def coherence(spikes: Spikes, times: Floats, width: float) -> Floats:
    """How concentrated a sheet's spikes are on its torus: near 0.8 for a bump, and 0 for none."""
    counts = window_sums(spikes, np.ones(spikes.cell_count), times, width)
    return np.abs(bump_waves(spikes, times, width)).mean(axis=1) / np.maximum(counts, 1)


def decode_position(modules: Sequence[Spikes], arena: Arena, times: Floats, width: float) -> Floats:
    """The point of the arena whose grid phases best match the spikes in each window, or NaN where there are
    none.

    It maximises the sum of cosines between each spike's phase and the point's: the most likely position for
    Poisson cells with von Mises tuning.
    """
    points = arena.lattice(max(RESOLUTION, arena.size.max() / MAX_BINS))
    observed = np.hstack([bump_waves(module, times, width) for module in modules])
    expected = np.hstack([waves(torus_of(module).phases(points)) for module in modules])
    observed, expected = (
        np.ascontiguousarray(z, dtype=np.complex64).view(np.float32) for z in (observed, expected)
    )
    chunks = np.array_split(observed, len(observed) // 500 + 1)
    best = np.concatenate([(chunk @ expected.T).argmax(axis=1) for chunk in chunks])
    return np.where(observed.any(axis=1, keepdims=True), points[best], np.nan)
