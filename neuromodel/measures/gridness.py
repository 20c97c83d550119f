"""How hexagonal a rate map is."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter, rotate
from scipy.signal import correlate

from neuromodel._util.arrays import Floats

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
    n, sums, squares, products = (
        correlate(a, b, method="fft") for a, b in ((seen, seen), (x, seen), (x**2, seen), (x, x))
    )
    spread = n * squares - sums**2
    defined = (n > MIN_OVERLAP) & (np.minimum(spread, spread[::-1, ::-1]) > 1e-9 * spread.max(initial=1e-9))
    scale = np.sqrt(np.where(defined, spread * spread[::-1, ::-1], np.inf))
    rows, columns = (round(side * (1 - EXTENT)) for side in rates.shape)
    full = (n * products - sums * sums[::-1, ::-1]) / scale
    return full[rows : full.shape[0] - rows, columns : full.shape[1] - columns]


def grid_score(correlations: Floats) -> GridScore:
    """min(r60, r120) − max(r30, r90, r150) in a ring around the central peak (Sargolini et al. 2006).

    The ring's outer radius is the one that scores best. NaN if the central peak fills the autocorrelogram.
    """
    offsets = np.indices(correlations.shape) - (np.array(correlations.shape)[:, None, None] - 1) / 2
    radius = np.hypot(*offsets)
    limit = min(correlations.shape) // 2
    inner = radius[correlations < 0.2].min(initial=limit)
    turned = np.array([rotate(correlations, angle, reshape=False, order=1) for angle in range(0, 180, 30)])
    scores = []
    for outer in np.arange(inner + 3, limit + 0.5):
        with np.errstate(invalid="ignore", divide="ignore"):
            r = np.corrcoef(turned[:, (radius > inner) & (radius < outer)])[0]
        scores.append(r[[2, 4]].min() - r[[1, 3, 5]].max())
    peaks = (
        (correlations == maximum_filter(correlations, 2 * int(inner) + 1))
        & (correlations > 0.1)
        & (radius > inner)
    )
    nearest = np.sort(radius[peaks])[:6]
    gridness = np.fmax.reduce(scores, initial=np.nan)
    return GridScore(float(gridness), float(np.median(nearest)) if len(nearest) == 6 else np.nan)
