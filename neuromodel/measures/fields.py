"""Where cells have fields, over one stretch of a run."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import label

from neuromodel._util.arrays import Floats, Ints
from neuromodel.io.recording import Spikes
from neuromodel.io.runs.run import Run
from neuromodel.measures.firing import quick_spikes
from neuromodel.measures.rate_maps import RateMaps, rate_maps

FIELD_RATE = 16.0
"""Two spikes a theta cycle, in Hz: twice what the recall cue alone draws from a conjunctive cell."""
LEAST_QUICK_SPIKES = 6
BINS = 25


@dataclass(frozen=True, eq=False)
class Fields:
    maps: RateMaps
    centres: Floats
    """The centre of mass of the rate above half the peak, around the peak; NaN for a cell with no field."""

    def rates_at(self, places: Floats) -> Floats:
        """Each cell's rate at its own place."""
        return self.maps.rates[np.arange(len(places)), *bins_of(self.maps, places)]


def bins_of(maps: RateMaps, places: Floats) -> tuple[Ints, Ints]:
    x, y = ((np.nan_to_num(places - maps.low)) / maps.bin_size).astype(int).T
    return y, x


def mean_by_cell(rows: Ints, places: Floats, cells: int) -> Floats:
    """The mean place of each cell's spikes; NaN for a cell with none."""
    counts = np.bincount(rows, minlength=cells)[:, None]
    sums = np.column_stack([np.bincount(rows, axis, cells) for axis in places.T])
    return sums / np.where(counts > 0, counts, np.nan)


def with_bursts(spikes: Spikes, *stretches: Floats) -> Spikes:
    """The cells that could have a field in any of the stretches. Mapping only those saves memory."""
    counts = np.max([quick_spikes(spikes, epochs) for epochs in stretches], axis=0)
    return spikes.select(np.flatnonzero(counts >= LEAST_QUICK_SPIKES))


def fields(run: Run, spikes: Spikes, epochs: Floats) -> Fields:
    """A cell has a field if its map peaks above 16 Hz, and six of its spikes follow another within 60 ms."""
    maps = rate_maps(spikes, run.behaviour, epochs, run.arena, BINS)
    centres, points = np.full((spikes.cell_count, 2), np.nan), maps.centres
    for row in np.flatnonzero(quick_spikes(spikes, epochs) >= LEAST_QUICK_SPIKES):
        rates = np.nan_to_num(maps.rates[row])
        if rates.max() > FIELD_RATE:
            patches = label(rates > rates.max() / 2)[0]
            field = patches == patches.flat[rates.argmax()]
            centres[row] = np.average(points[field], axis=0, weights=rates[field])
    return Fields(maps, centres)
