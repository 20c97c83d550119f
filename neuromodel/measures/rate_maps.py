"""Firing rate as a function of position."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter, label
from scipy.special import xlogy

from neuromodel._util.arrays import Bools, Floats, Ints
from neuromodel.io.recording import Spikes
from neuromodel.world.arena import Arena
from neuromodel.world.trajectory import Trajectory


@dataclass(frozen=True, eq=False)
class RateMaps:
    rates: Floats
    """Hz, shape (cells, y, x). NaN where the animal has not been."""
    bin_size: float
    occupancy: Floats
    """Seconds in each bin, before smoothing, shape (y, x)."""
    low: Floats
    """The lower corner of the first bin."""

    @property
    def centres(self) -> Floats:
        """The position of each bin, shape (y, x, 2)."""
        return self.low + self.bin_size * (np.moveaxis(np.indices(self.occupancy.shape)[::-1], 0, -1) + 0.5)

    @property
    def means(self) -> Floats:
        return np.nansum(self.rates * self.occupancy, axis=(1, 2)) / self.occupancy.sum()

    @property
    def information(self) -> Floats:
        """Σ p (r / mean) log₂(r / mean) over bins, in bits a spike (Skaggs et al. 1993). 0 if silent."""
        ratio = np.nan_to_num(self.rates) / np.maximum(self.means, 1e-12)[:, None, None]
        return (xlogy(ratio, ratio) * self.occupancy).sum(axis=(1, 2)) / self.occupancy.sum() / np.log(2)

    @property
    def peaks(self) -> Floats:
        return np.nanmax(self.rates, axis=(1, 2))

    def field_diameters(self, threshold: float = 0.2) -> Floats:
        """The diameter of a disc as large as each cell's highest field: the bins around it above 20% of the
        peak."""
        areas = []
        for rates in np.nan_to_num(self.rates):
            fields = label(rates > threshold * rates.max())[0]
            areas.append((fields == fields.flat[rates.argmax()]).sum() if rates.any() else np.nan)
        return 2 * self.bin_size * np.sqrt(np.array(areas) / np.pi)


def within(times: Floats, epochs: Floats) -> Bools:
    """Whether each time lies in one of the ascending, disjoint intervals [start, stop)."""
    return np.searchsorted(epochs.ravel(), times, side="right") % 2 == 1


def rate_maps(
    spikes: Spikes, tracking: Trajectory, epochs: Floats, arena: Arena, bins: int = 40, smoothing: float = 1.0
) -> RateMaps:
    """Spike counts over occupancy during ``epochs``, each first smoothed by a Gaussian of ``smoothing`` bins.

    The arena's longer side has ``bins`` square bins.
    """
    size = float(arena.size.max()) / bins
    shape = np.maximum(np.round(arena.size / size).astype(int), 1)
    count = int(shape.prod())

    def bin_of(times: Floats) -> Ints:
        x, y = np.clip(((tracking.at(times) - arena.low) / size).astype(int), 0, shape - 1).T
        return y * shape[0] + x

    middles, dwell = (tracking.times[1:] + tracking.times[:-1]) / 2, np.diff(tracking.times)
    used = within(middles, epochs)
    occupancy = np.bincount(bin_of(middles[used]), dwell[used], count).reshape(shape[::-1])
    used = within(spikes.times, epochs)
    counts = np.bincount(
        spikes.rows[used] * count + bin_of(spikes.times[used]), minlength=spikes.cell_count * count
    )
    counts = gaussian_filter(
        counts.reshape(-1, *shape[::-1]).astype(float), smoothing, mode="constant", axes=(1, 2)
    )
    smooth = gaussian_filter(occupancy, smoothing, mode="constant")
    return RateMaps(
        counts / np.where(smooth > 0.005, smooth, np.nan), size, occupancy.astype(float), arena.low
    )
