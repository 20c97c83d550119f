"""How hexagonal a rate map is."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.fft import irfft2, next_fast_len, rfft2
from scipy.ndimage import maximum_filter

from neuromodel._util.arrays import Floats

TURNS = np.radians(np.arange(0, 180, 30))
MIN_OVERLAP = 20
EXTENT = 0.8
"""Share of the possible lags that an autocorrelogram keeps; longer ones rest on too few bins."""


@dataclass(frozen=True)
class GridScore:
    gridness: float
    spacing: float
    """The median distance to the six nearest peaks, in bins, or NaN if there are not six."""


def autocorrelogram(rates: Floats) -> Floats:
    """Pearson's r between a map and itself at each lag, over the bins visited in both, or 0 where
    undefined."""
    seen, x = np.isfinite(rates).astype(float), np.nan_to_num(rates)
    full_shape = 2 * np.array(rates.shape) - 1
    padded = [next_fast_len(side, real=True) for side in full_shape]
    left, right = rfft2([seen, x, x**2], padded), rfft2([seen[::-1, ::-1], x[::-1, ::-1]], padded)
    lagged = irfft2(left[[0, 1, 2, 1]] * right[[0, 0, 0, 1]], padded)
    n, sums, squares, products = lagged[:, : full_shape[0], : full_shape[1]]
    spread = n * squares - sums**2
    defined = (n > MIN_OVERLAP + 0.5) & (
        np.minimum(spread, spread[::-1, ::-1]) > 1e-9 * spread.max(initial=1e-9)
    )
    scale = np.sqrt(np.where(defined, spread * spread[::-1, ::-1], np.inf))
    rows, columns = (round(side * (1 - EXTENT)) for side in rates.shape)
    full = (n * products - sums * sums[::-1, ::-1]) / scale
    return full[rows : full.shape[0] - rows, columns : full.shape[1] - columns]


def grid_score(correlations: Floats) -> GridScore:
    """min(r60, r120) − max(r30, r90, r150) in a ring around the central peak (Sargolini et al. 2006).

    The ring's outer radius is the one that scores best. NaN if the central peak fills the autocorrelogram.
    """
    radius, rings, turned = _geometry(correlations.shape)
    limit = min(correlations.shape) // 2
    inner = radius[correlations < 0.2].min(initial=limit)
    first, lasts = (
        np.searchsorted(rings, inner, "right"),
        np.searchsorted(rings, np.arange(inner + 3, limit + 0.5)),
    )
    # Pearson's r for every outer radius, from sums that grow outwards.
    values = (turned @ correlations.ravel()).reshape(len(TURNS), -1)[:, first:]
    sums, squares, products = (
        np.cumsum(terms, axis=1)[:, lasts - first - 1] for terms in (values, values**2, values * values[0])
    )
    spreads = squares - sums**2 / (lasts - first)
    with np.errstate(invalid="ignore", divide="ignore"):
        r = (products - sums * sums[0] / (lasts - first)) / np.sqrt(spreads * spreads[0])
    scores = r[[2, 4]].min(axis=0) - r[[1, 3, 5]].max(axis=0)
    peaks = (
        (correlations == maximum_filter(correlations, 2 * int(inner) + 1))
        & (correlations > 0.1)
        & (radius > inner)
    )
    nearest = np.sort(radius[peaks])[:6]
    gridness = np.fmax.reduce(scores, initial=np.nan)
    return GridScore(float(gridness), float(np.median(nearest)) if len(nearest) == 6 else np.nan)


@lru_cache(4)
def _geometry(shape: tuple[int, int]) -> tuple[Floats, Floats, sparse.csr_array]:
    """Each lag's radius; the radii in ascending order; and the matrix that interpolates, at the lags in that
    order, the autocorrelogram after each turn."""
    middle = (np.array(shape) - 1) / 2
    lags = np.tensordot([1j, 1], np.indices(shape) - middle[:, None, None], 1)
    radius = np.abs(lags)
    ordered = lags.ravel()[np.argsort(radius.ravel())[: (radius < min(shape) // 2 + 0.5).sum()]]
    sources = np.outer(np.exp(1j * TURNS), ordered).ravel()
    places = np.column_stack([sources.imag, sources.real]) + middle
    corners = np.floor(places).astype(int) + np.array([[[0, 0]], [[0, 1]], [[1, 0]], [[1, 1]]])
    weights = (1 - np.abs(corners - places)).prod(axis=2) * (np.abs(places - middle) <= middle + 1e-9).all(
        axis=1
    )
    columns = np.ravel_multi_index(tuple(corners.reshape(-1, 2).T), shape, mode="clip")
    entries = weights.ravel(), (np.tile(np.arange(len(places)), 4), columns)
    return radius, np.abs(ordered), sparse.csr_array(entries, (len(places), radius.size))
