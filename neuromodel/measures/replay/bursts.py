"""Candidate events: bursts of the population while the animal is still."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from neuromodel._util.arrays import Floats, Ints
from neuromodel.io.recording import Spikes
from neuromodel.measures.rate_maps import within
from neuromodel.measures.spans import runs
from neuromodel.settings.analysis import Analysis

BIN = 0.002
SMOOTHING = 0.01
LONGEST_GIVEN = 2.0
"""Seconds beyond which one of a lab's own events is not a candidate."""


@dataclass(frozen=True, eq=False)
class Burst:
    start: float
    stop: float
    times: Floats
    rows: Ints
    """For each spike, its cell's row among the rate maps."""

    @classmethod
    def of(cls, spikes: Spikes, start: float, stop: float) -> Self:
        inside = spikes.between(start, stop)
        return cls(float(start), float(stop), inside.times, inside.rows)


def find_bursts(spikes: Spikes, still: Floats, settings: Analysis) -> Floats:
    """Stretches in which the population rate, smoothed over 10 ms, is above its mean and peaks above the
    threshold while the animal is still. Mean and SD are those of the still periods."""
    if not len(still):
        return np.zeros((0, 2))
    start, stop = still[0, 0] - 1, still[-1, 1] + 1
    edges = np.arange(start, stop, BIN)
    rate = gaussian_filter1d(np.diff(np.searchsorted(spikes.times, edges)).astype(float), SMOOTHING / BIN)
    resting = within(edges[:-1], still)
    mean, spread = rate[resting].mean(), rate[resting].std()
    above = runs(rate > mean)
    peaks = np.cumsum(np.append(0, resting & (rate > mean + settings.burst_threshold * spread)))
    spans = edges[above[np.diff(peaks[above])[:, 0] > 0]]
    lengths = np.diff(spans)[:, 0].round(6)
    return spans[(lengths >= settings.shortest) & (lengths <= settings.longest)]


def candidates(spikes: Spikes, spans: Floats, settings: Analysis) -> list[Burst]:
    """The spans that are long enough to decode, and in which enough cells fire."""
    bursts = [Burst.of(spikes, start, stop) for start, stop in spans]
    return [
        burst
        for burst in bursts
        if settings.shortest <= round(burst.stop - burst.start, 6) <= LONGEST_GIVEN
        and len(np.unique(burst.rows)) >= settings.least_cells
    ]
