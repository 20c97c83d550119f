"""Candidate events: bursts of the population while the animal is still."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.spans import runs, within
from neuromodel.io.recording import Spikes
from neuromodel.settings.analysis import Analysis

BIN = 0.002
SMOOTHING = 0.01


@dataclass(frozen=True, eq=False)
class Burst:
    start: float
    stop: float
    times: Floats
    rows: Ints
    """For each spike, its cell's row among the rate maps."""
    observed: Ints | None = None
    """The rows of the cells that were observed at the time; None for all."""

    @cached_property
    def active(self) -> tuple[Ints, Ints]:
        """The rows of the cells that fire, and for each spike its cell's place among those."""
        return np.unique(self.rows, return_inverse=True)

    def pool(self, cells: int) -> Ints:
        """The rows, among so many cells, of those that could have fired."""
        return np.arange(cells) if self.observed is None else self.observed


def bursts_in(spikes: Spikes, spans: Floats) -> list[Burst]:
    """The spikes in each interval. A cell counts as observed if it is at the middle, or if it fires."""
    bursts, seen = [], spikes.observed_at(spans.mean(axis=1))
    for (start, stop), observed in zip(spans.tolist(), seen, strict=True):
        inside = spikes.between(start, stop)
        observed[rows := inside.rows] = True
        bursts.append(
            Burst(start, stop, inside.times, rows, None if observed.all() else np.flatnonzero(observed))
        )
    return bursts


def find_bursts(spikes: Spikes, still: Floats, settings: Analysis) -> Floats:
    """Stretches in which the population rate, smoothed over 10 ms, is above its mean and peaks above the
    threshold while the animal is still. Mean and SD are those of the still periods.

    While some cells are not observed, the mean and the variance shrink by their share of the firing.
    """
    if not len(still):
        return np.zeros((0, 2))
    edges = np.arange(still[0, 0] - 1, still[-1, 1] + 1, BIN)
    rate = gaussian_filter1d(
        np.diff(np.searchsorted(spikes.times, edges)).astype(np.float32), SMOOTHING / BIN
    )
    counts = np.bincount(spikes.rows[within(spikes.times, still)], minlength=spikes.cell_count)
    usual, changes = counts / np.maximum(spikes.observed_time(still), 1e-9), np.zeros(len(edges) + 1)
    for rows, observed in spikes.observed_together():
        for side, sign in zip(observed.T, (1, -1), strict=True):
            np.add.at(changes, np.searchsorted(edges, side), sign * usual[rows].sum())
    expected = (BIN * np.cumsum(changes[:-2])).astype(np.float32)
    resting = within(edges[:-1], still) & (expected > 1e-9)
    if not resting.any():
        return np.zeros((0, 2))
    excess = (rate - expected) / np.sqrt(np.where(expected > 1e-9, expected, np.inf))
    above = runs(excess > 0)
    peaks = np.cumsum(np.append(0, resting & (excess > settings.burst_threshold * excess[resting].std())))
    return _joined(edges[above[np.diff(peaks[above])[:, 0] > 0]], settings)


def _joined(spans: Floats, settings: Analysis) -> Floats:
    """A replay that crosses ground with few fields dips below the mean, and is still one event."""
    joined: list[list[float]] = []
    for start, stop in spans.tolist():
        if (
            joined
            and start - joined[-1][1] < settings.longest_dip
            and stop - joined[-1][0] <= settings.longest
        ):
            joined[-1][1] = stop
        else:
            joined.append([start, stop])
    return np.reshape(joined, (-1, 2))
