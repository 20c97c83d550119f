"""Theta sweeps: within each cycle, the position that cells signal runs ahead of the animal and returns."""

from dataclasses import dataclass, replace

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.spans import intersection, within
from neuromodel.io.recording import Spikes
from neuromodel.measures.bayes import Decoder
from neuromodel.measures.decoding import window_counts
from neuromodel.measures.intervals import Estimate, of_means, proportion
from neuromodel.measures.lfp.filters import stretches
from neuromodel.measures.lfp.theta import Theta
from neuromodel.world.trajectory import Trajectory

PHASES = (np.arange(6) + 0.5) * np.pi / 3
WINDOW = 0.02
HEADING = 0.1
"""The heading is the way that the animal goes from this many seconds before to as many after."""
REACH = 0.5
"""A window that is decoded more metres than this from the animal is an error, and is left out."""
BLOCK, LEAST_BLOCKS, MOST_BLOCKS = 20, 10, 250
"""Successive cycles are alike, so the unit of the interval is a block of them."""


@dataclass(frozen=True, eq=False)
class Sweeps:
    length: Estimate
    """From the phase that lies farthest behind to the one farthest ahead, m. Each block is measured at phases
    that the other half of the blocks chose, so that with no sweeps it is 0."""
    alternation: Estimate
    """The share of successive sweeps that turn to opposite sides. Chance is a half, and errors of decoding
    draw it towards that."""
    cycles: int
    phases: Floats
    ahead: Floats
    """At each of those phases, the mean distance of the decoded position ahead of the animal, m."""


def theta_sweeps(spikes: Spikes, decoder: Decoder, path: Trajectory, running: Floats, theta: Theta) -> Sweeps:
    """Decode six phases of each theta cycle of running. With under 200 cycles, the estimates are NaN.

    Parameters
    ----------
    spikes, decoder
        The cells, and their decoder. Only time in which all of them were observed is used.
    path
        The animal's path.
    running
        The intervals in which it runs.
    theta
        The rhythm that gives the phase.
    """
    for _, observed in spikes.observed_together():
        running = intersection(running, observed)
    times = _cycles(theta, intersection(running, stretches(theta.signal)))
    if len(times) < LEAST_BLOCKS * BLOCK:
        return Sweeps(Estimate(np.nan), Estimate(np.nan), len(times), PHASES, np.full(len(PHASES), np.nan))
    blocks = times[: len(times) // BLOCK * BLOCK].reshape(-1, BLOCK, len(PHASES))
    blocks = blocks[:: -(-len(blocks) // MOST_BLOCKS)]
    offsets = _offsets(spikes, decoder, path, blocks.ravel()).reshape(blocks.shape)
    sums, counts = np.nansum(offsets.real, axis=1), np.isfinite(offsets).sum(axis=1)
    rows = []
    for half in (0, 1):
        others = sums[1 - half :: 2].sum(axis=0) / np.maximum(counts[1 - half :: 2].sum(axis=0), 1)
        ends = [others.argmax(), others.argmin()]
        rows.append(np.hstack([sums[half::2, ends], counts[half::2, ends]]))
    length = of_means(np.vstack(rows), lambda front, back, fronts, backs: front / fronts - back / backs)
    ahead = sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    return Sweeps(length, _alternation(blocks, offsets, ahead, theta), blocks[..., 0].size, PHASES, ahead)


def _alternation(blocks: Floats, offsets: Floats, ahead: Floats, theta: Theta) -> Estimate:
    """Over disjoint pairs of sweeps. Each begins at the phase that lies farthest behind, and its side is the
    way that the position drifts across the heading as it runs ahead."""
    first, size = int(ahead.argmin()), len(PHASES)
    times, lateral = (
        values.reshape(len(blocks), -1)[:, first : first + (BLOCK - 2) * size].reshape(-1, 2, size)
        for values in (blocks, offsets.imag)
    )
    seen = np.isfinite(lateral)
    forward = np.roll(ahead, -first) * seen
    forward -= forward.sum(axis=-1, keepdims=True) / np.maximum(seen.sum(axis=-1, keepdims=True), 1)
    sides = np.nansum(forward * lateral, axis=-1).prod(axis=1)
    sides = sides[(seen.sum(axis=-1) > 1).all(axis=1) & (np.ptp(times, axis=(1, 2)) < 3 / theta.frequency)]
    return proportion(int((sides < 0).sum()), len(sides))


def _cycles(theta: Theta, spans: Floats) -> Floats:
    """When each cycle that lies in the spans passes each of the phases, shape (cycles, phases)."""
    turned = np.maximum.accumulate(np.unwrap(np.angle(theta.wave).astype(float)))
    wanted = 2 * np.pi * np.arange(1, turned[-1] // (2 * np.pi))[:, None] + PHASES
    times = np.interp(wanted, turned, theta.signal.times)
    return times[within(times, spans).all(axis=1)]


def _offsets(spikes: Spikes, decoder: Decoder, path: Trajectory, times: Floats) -> Floats:
    """From the animal to each decoded position: ahead as the real part, and left as the imaginary, or NaN."""
    counts, plane = window_counts(spikes, times, WINDOW), np.array([1, 1j])
    # Given the number of spikes, since theta swings the population's rate wherever the animal is.
    shares = decoder.log_rates - np.log(decoder.total_rate)
    decoder = replace(decoder, log_rates=shares, total_rate=0 * decoder.total_rate)
    offsets = (decoder.best(counts, WINDOW) - path.at(times)) @ plane
    headings = np.angle((path.at(times + HEADING) - path.at(times - HEADING)) @ plane)
    decoded = (counts.sum(axis=1) > 0) & (np.abs(offsets) < REACH)
    return np.where(decoded, offsets * np.exp(-1j * headings), complex(np.nan, np.nan))
