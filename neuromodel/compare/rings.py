"""How a cell's rate map changed across an event, in rings around the places of its spikes in that event."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse
from scipy.ndimage import gaussian_filter

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.spans import intersection
from neuromodel.io.recording import Spikes
from neuromodel.measures.bayes import Decoder
from neuromodel.measures.co_replay import WINDOW
from neuromodel.measures.fields import bins_of
from neuromodel.measures.rate_maps import over_time, tally
from neuromodel.measures.replay.bursts import Burst
from neuromodel.measures.replay.candidates import Candidates

GAP = 1.0
"""Seconds on each side of an event that belong to neither map."""
RING, RINGS = 0.08, 6
"""Change is averaged in rings of this width around a spike. The first is the one that is tested."""


def spike_places(burst: Burst, decoder: Decoder) -> Floats:
    """Where the other cells put each spike: from their spikes within 10 ms of it, or else the nearest."""
    decoder, (active, own) = decoder.among(burst.observed), burst.active
    gaps = np.where(own[:, None] == own, np.inf, np.abs(burst.times[:, None] - burst.times))
    near = sparse.csr_array(gaps <= np.maximum(gaps.min(axis=1, keepdims=True), WINDOW / 2), dtype=np.float32)
    # Given the number of spikes, since a burst's rate is not that of running.
    others = np.log(np.maximum(decoder.total_rate - np.exp(decoder.log_rates[active]), 1e-3))
    scores = near @ decoder.log_rates[burst.rows] - near.sum(axis=1)[:, None] * others[own]
    return decoder.points[(scores + decoder.log_prior).argmax(axis=1)]


def ring_changes(found: Candidates, events: Ints) -> Iterator[Floats]:
    """For each of the events, which are in order of time, a row for each cell that fires in it.

    The row holds the cell, the first ring's change over its Poisson SD, and each ring's change in Hz. A cell
    is left out unless the first ring was run through both before and after, while it was observed.
    """
    maps, bursts = found.cells.maps, [found.bursts[event] for event in events]
    sigma, reach = found.recording.analysis.smoothing / maps.bin_size, int(RINGS * RING / maps.bin_size)
    radii = maps.bin_size * np.hypot(*np.indices((2 * reach + 1,) * 2) - reach)
    rings = ((radii.ravel() / RING).astype(int)[:, None] == np.arange(RINGS)).astype(np.float32)
    for burst, (counts, seconds) in zip(bursts, _sides(found, bursts), strict=True):
        rates = over_time(
            *(gaussian_filter(a, sigma, mode="constant", axes=(2, 3)) for a in (counts, seconds))
        )
        known = np.isfinite(rates).all(axis=0)
        layers = np.where(known, [known, *rates, *np.broadcast_to(seconds, rates.shape)], 0).astype(
            np.float32
        )
        padded = np.pad(layers, [(0, 0), (0, 0), (reach, reach), (reach, reach)])
        (active, own), places = burst.active, bins_of(maps, spike_places(burst, found.cells.decoder))
        around = sliding_window_view(padded, (1, 1, *radii.shape))[:, own, *places]
        mean = (own == np.arange(len(active))[:, None]) / np.bincount(own)[:, None]
        sums = mean @ (around.reshape(len(layers), len(own), -1) @ rings)
        ran = (sums[3:, :, 0] > 1e-3).all(axis=0)
        bins, dwell = sums[0, ran], sums[3:, ran, 0]
        means = sums[1:3, ran] / np.where(bins > 0, bins, np.nan)
        noise = np.sqrt(((means[..., 0] * dwell).sum(axis=0) + 1) / dwell.prod(axis=0))
        change = means[1] - means[0]
        yield np.column_stack([active[ran], change[:, 0] / noise, change])


def _sides(found: Candidates, bursts: list[Burst]) -> Iterator[tuple[Floats, Floats]]:
    """Spikes and seconds in each bin, shape (before and after, cells that fire or 1, y, x).

    They are added up from one event to the next, so that the session is gone through only twice.
    """
    maps, motion, spikes = found.cells.maps, found.motion, found.cells.spikes
    shape = maps.occupancy.shape

    def bin_of(times: Floats) -> Ints:
        return np.asarray(np.ravel_multi_index(bins_of(maps, motion.path.at(times)), shape))

    def counted(own: Spikes, start: float, stop: float) -> list[Floats]:
        samples, running = (
            motion.path.between(start - 1, stop + 1).times,
            intersection(motion.running, [start, stop]),
        )
        parts = tally(own.between(start, stop), samples, running, bin_of, maps.occupancy.size)
        return [part.reshape(-1, *shape) for part in parts[:2]]

    whole = counted(spikes, -np.inf, np.inf)
    so_far, last = [np.zeros(part.shape) for part in whole], -np.inf
    for burst in bursts:
        start, stop, rows = burst.start - GAP, burst.start + GAP, burst.active[0]
        for part, more in zip(so_far, counted(spikes, last, start), strict=True):
            part += more
        last, sides = start, []
        between = counted(spikes.between(start, stop).select(rows), start, stop)
        for every, earlier, middle in zip(whole, so_far, between, strict=True):
            own = rows if len(every) > 1 else [0]
            sides.append(np.array([earlier[own], every[own] - earlier[own] - middle]))
        yield sides[0], sides[1]
