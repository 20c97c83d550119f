"""Fields of rate maps, and how maps line up on an object."""

import numpy as np
from scipy.ndimage import label, shift

from neuromodel._util.arrays import Floats, Ints

LEAST_OVERLAP = 20
LEAST_AREA = 0.005
"""The smallest field, in m²: a disc of 8 cm."""


def fields(rates: Floats, bin_size: float, least_peak: float, threshold: float = 0.2) -> Ints:
    """Numbers each field of one map from 1, and the rest 0.

    A field is a connected patch above 20% of the map's peak, of at least 50 cm², that itself peaks above
    ``least_peak``.
    """
    rates = np.nan_to_num(rates)
    patches, count = label(rates > threshold * rates.max())
    large = np.bincount(patches.ravel(), minlength=count + 1) * bin_size**2 >= LEAST_AREA
    kept = large & np.isin(np.arange(count + 1), patches[rates > least_peak])
    kept[0] = False
    return np.asarray((np.cumsum(kept) * kept)[patches])


def aligned_correlation(first: Floats, second: Floats, offset: Floats) -> Floats:
    """For each cell, Pearson's r between ``first`` at x and ``second`` at x + ``offset``, in bins.

    With the maps before and after an object moved by that offset, it is the object-vector score (Høydal et
    al. 2019). NaN if fewer than 20 bins are visited in both, or if a map is flat.
    """
    moved = shift(second, (0, *-np.round(offset[::-1])), order=0, cval=np.nan)
    both = np.isfinite(first).all(axis=0) & np.isfinite(moved).all(axis=0)
    if both.sum() < LEAST_OVERLAP:
        return np.full(len(first), np.nan)
    a, b = (maps[:, both] - maps[:, both].mean(axis=1, keepdims=True) for maps in (first, moved))
    scale = np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1)
    return (a * b).sum(axis=1) / np.where(scale > 0, scale, np.nan)
