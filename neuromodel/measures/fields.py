"""Firing fields. Every measure that speaks of a field takes it from ``find_fields``."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import label

from neuromodel._util.arrays import Floats, Ints
from neuromodel.io.recording import Recording, Spikes
from neuromodel.measures.firing import quick_spikes
from neuromodel.measures.rate_maps import RateMaps, rate_maps

EDGE = 0.2
"""A field ends where the rate falls to this share of the map's peak."""
LEAST_AREA = 0.005
"""The smallest field, in m²: a disc of 8 cm. On a map that is one bin wide, its length is that diameter."""
FIELD_RATE = 16.0
"""Two spikes a theta cycle, in Hz: well above what a place cell's grid input alone draws from it."""
MEMORY_RATE = 55.0
"""Midway between the peaks that a conjunctive cell reaches with the recall cue alone and in a recall, Hz."""
LEAST_QUICK_SPIKES = 6
BINS = 25


@dataclass(frozen=True, eq=False)
class Fields:
    """The fields of each cell. Centre and diameter are those of its highest field, or NaN if it has none."""

    maps: RateMaps
    labels: Ints
    """Shape (cells, y, x). Each cell's fields are numbered from 1, and the rest is 0."""
    centres: Floats
    """The centre of mass of the rate above half the field's peak, around that peak."""
    diameters: Floats
    """That of a disc as large as the field, or its length on a map that is one bin wide, m."""

    @property
    def counts(self) -> Ints:
        return np.asarray(self.labels.max(axis=(1, 2)))

    def rates_at(self, places: Floats) -> Floats:
        """Each cell's rate at its own place."""
        return self.maps.rates[np.arange(len(places)), *bins_of(self.maps, places)]


def find_fields(maps: RateMaps, least_peak: float = 0.0) -> Fields:
    """A field is a connected patch of at least 50 cm² in which the rate is above 20% of the map's peak.

    Parameters
    ----------
    maps
        The rate maps, of real or simulated cells.
    least_peak
        A field must itself peak above this rate, Hz.
    """
    labels, points = np.zeros(maps.rates.shape, np.int16), maps.centres
    centres, diameters = np.full((len(labels), 2), np.nan), np.full(len(labels), np.nan)
    for row in np.flatnonzero((maps.rates > least_peak).any(axis=(1, 2))):
        rates = np.nan_to_num(maps.rates[row])
        patches, count = label(rates > EDGE * rates.max())
        bins = np.bincount(patches.ravel())
        widths = maps.bin_size * (bins if 1 in rates.shape else 2 * np.sqrt(bins / np.pi))
        kept = (np.pi * widths**2 / 4 >= LEAST_AREA - 1e-12) & (np.arange(count + 1) > 0)
        kept &= np.bincount(patches[rates > least_peak], minlength=count + 1) > 0
        if kept.any():
            labels[row] = (np.cumsum(kept) * kept)[patches]
            top = np.where(labels[row], rates, 0).argmax()
            cores = label((rates > rates.flat[top] / 2) & (labels[row] > 0))[0]
            core = cores == cores.flat[top]
            centres[row] = np.average(points[core], axis=0, weights=rates[core])
            diameters[row] = widths[patches.flat[top]]
    return Fields(maps, labels, centres, diameters)


def strong_fields(recording: Recording, least_peak: float = FIELD_RATE) -> Fields:
    """The fields that peak high, of cells with six spikes that follow another within 60 ms.

    In the circuit, weaker firing can be an answer to the grid cells alone.

    Parameters
    ----------
    recording
        Real or simulated. All its cells are mapped, during its ``task``.
    least_peak
        A field must peak above this rate, Hz.
    """
    maps = rate_maps(recording.spikes, recording.tracking, recording.task, recording.arena, BINS)
    quick = quick_spikes(recording.spikes, recording.task) >= LEAST_QUICK_SPIKES
    return replace(find_fields(replace(maps, rates=maps.rates * quick[:, None, None]), least_peak), maps=maps)


def with_bursts(spikes: Spikes, *stretches: Floats) -> Spikes:
    """The cells that could have a strong field in any of the stretches. Mapping only those saves memory."""
    counts = np.max([quick_spikes(spikes, epochs) for epochs in stretches], axis=0)
    return spikes.select(np.flatnonzero(counts >= LEAST_QUICK_SPIKES))


def bins_of(maps: RateMaps, places: Floats) -> tuple[Ints, Ints]:
    """The row and column of each place, or of the nearest bin if it lies outside the maps."""
    bins = (np.nan_to_num(places - maps.low) / maps.bin_size).astype(int)
    x, y = np.clip(bins, 0, np.array(maps.occupancy.shape[::-1]) - 1).T
    return y, x


def mean_by_cell(rows: Ints, places: Floats, cells: int) -> Floats:
    """The mean place of each cell's spikes; NaN for a cell with none."""
    counts = np.bincount(rows, minlength=cells)[:, None]
    sums = np.column_stack([np.bincount(rows, axis, cells) for axis in places.T])
    return sums / np.where(counts > 0, counts, np.nan)
