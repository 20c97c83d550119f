"""Firing rate as a function of position."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.special import xlogy

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.spans import intersection, within
from neuromodel.io.recording import Spikes
from neuromodel.world.arena import Arena
from neuromodel.world.trajectory import Trajectory


@dataclass(frozen=True, eq=False)
class RateMaps:
    rates: Floats
    """Hz, shape (cells, y, x). NaN where the animal has not been while the cell was observed."""
    bin_size: float
    occupancy: Floats
    """Seconds in each bin, before smoothing, shape (y, x)."""
    low: Floats
    """The lower corner of the first bin."""
    exposure: Floats | None = None
    """The part of ``occupancy`` in which each cell was observed, shape (cells or 1, y, x). None for all."""

    @property
    def centres(self) -> Floats:
        """The position of each bin, shape (y, x, 2)."""
        return self.low + self.bin_size * (np.moveaxis(np.indices(self.occupancy.shape)[::-1], 0, -1) + 0.5)

    @property
    def means(self) -> Floats:
        return self._average(self.rates)

    @property
    def information(self) -> Floats:
        """Σ p (r / mean) log₂(r / mean) over bins, in bits a spike (Skaggs et al. 1993). 0 if silent."""
        ratio = np.nan_to_num(self.rates) / np.maximum(self.means, 1e-12)[:, None, None]
        return self._average(xlogy(ratio, ratio)) / np.log(2)

    @property
    def peaks(self) -> Floats:
        return np.fmax.reduce(self.rates, axis=(1, 2))

    def _average(self, values: Floats) -> Floats:
        seconds = self.occupancy if self.exposure is None else self.exposure
        return np.nansum(values * seconds, axis=(1, 2)) / np.maximum(seconds.sum(axis=(-2, -1)), 1e-12)


def tally(
    spikes: Spikes, times: Floats, epochs: Floats, bin_of: Callable[[Floats], Ints], bins: int
) -> tuple[Floats, Floats, Floats]:
    """What every kind of map is made from. Time counts for a cell only while that cell was observed.

    Parameters
    ----------
    spikes
        The cells, with their valid intervals.
    times
        When the position was sampled.
    epochs
        The intervals to use.
    bin_of, bins
        The bin that the animal is in at each of some times, and the number of bins.

    Returns
    -------
    counts, exposure, occupancy
        Each cell's spikes and seconds in each bin, and the seconds in which any spike could be seen. If all
        cells were observed alike, ``exposure`` has one row.
    """
    epochs = intersection(epochs, spikes.observed)
    middles = (times[1:] + times[:-1]) / 2
    used = within(middles, epochs)
    middles, dwell = middles[used], np.diff(times)[used]
    visited, used = bin_of(middles), within(spikes.times, epochs)
    occupancy = np.bincount(visited, dwell, bins).astype(float)
    keys = spikes.rows[used] * bins + bin_of(spikes.times[used])
    counts = np.bincount(keys, minlength=spikes.cell_count * bins).reshape(-1, bins).astype(float)
    if not spikes.valid:
        return counts, occupancy[None], occupancy
    exposure = np.zeros(counts.shape)
    for rows, observed in spikes.observed_together():
        exposure[rows] = np.bincount(visited, dwell * within(middles, observed), bins)
    return counts, exposure, occupancy


def over_time(counts: Floats, seconds: Floats) -> Floats:
    """Rates from smoothed counts and times. NaN where next to no time was spent."""
    return counts / np.where(seconds > 0.005, seconds, np.nan)


def rate_maps(
    spikes: Spikes, tracking: Trajectory, epochs: Floats, arena: Arena, bins: int = 40, smoothing: float = 1.0
) -> RateMaps:
    """Spike counts over the time in which each cell was observed, both smoothed by a Gaussian.

    Parameters
    ----------
    spikes
        The cells, with their valid intervals.
    tracking
        The animal's path.
    epochs
        The intervals to use.
    arena, bins
        The ground to map, and the number of square bins along its longer side.
    smoothing
        The Gaussian's SD, in bins.
    """
    size = float(arena.size.max()) / bins
    shape = np.maximum(np.round(arena.size / size).astype(int), 1)

    def bin_of(times: Floats) -> Ints:
        x, y = np.clip(((tracking.at(times) - arena.low) / size).astype(int), 0, shape - 1).T
        return y * shape[0] + x

    counts, exposure, occupancy = (
        part.reshape(*part.shape[:-1], *shape[::-1])
        for part in tally(spikes, tracking.times, epochs, bin_of, int(shape.prod()))
    )
    smooth = partial(gaussian_filter, sigma=smoothing, mode="constant", axes=(1, 2))
    return RateMaps(over_time(smooth(counts), smooth(exposure)), size, occupancy, arena.low, exposure)
