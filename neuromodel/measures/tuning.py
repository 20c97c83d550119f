"""How rate maps line up on an object."""

import numpy as np
from scipy.ndimage import shift

from neuromodel._util.arrays import Floats

LEAST_OVERLAP = 20


def aligned_correlation(first: Floats, second: Floats, offset: Floats) -> Floats:
    """For each cell, Pearson's r between ``first`` at x and ``second`` at x + ``offset``, in bins.

    With the maps before and after an object moved by that offset, it is the object-vector score (Høydal et
    al. 2019). NaN if fewer than 20 bins are in both of the cell's maps, or if one is flat.
    """
    moved = shift(second, (0, *-np.round(offset[::-1])), order=0, cval=np.nan)
    both = np.isfinite(first + moved).reshape(len(first), -1)
    counts = both.sum(axis=1)
    a, b = (np.where(both, maps.reshape(both.shape), 0) for maps in (first, moved))
    a, b = (both * (rates - (rates.sum(axis=1) / np.maximum(counts, 1))[:, None]) for rates in (a, b))
    scale = np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1)
    return np.asarray((a * b).sum(axis=1) / np.where((scale > 0) & (counts >= LEAST_OVERLAP), scale, np.nan))
