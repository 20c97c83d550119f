"""How each cell's spikes keep to theta: locking to one phase, and precession through a field."""

from dataclasses import dataclass

import numpy as np
from scipy.fft import fft, ifft

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.spans import within
from neuromodel.io.recording import Spikes
from neuromodel.measures.fields import Fields, bins_of
from neuromodel.measures.inference import p_value
from neuromodel.measures.lfp.filters import bridged
from neuromodel.world.trajectory import Trajectory

LEAST_SPIKES, MOST_SPIKES = 30, 1024
BLOCK = 0.5
"""Spikes within one block of this many seconds, such as those of a burst, are not independent."""
CORE = 0.5
"""A pass counts if it meets this share of its field's peak rate, and so does not just graze the field."""
HESITATION = 1.0
"""Seconds for which the animal may slow down within a pass."""
SLOPES = np.radians(np.arange(-540, 541, 15))
"""The changes of phase across a field that are tried."""


@dataclass(frozen=True, eq=False)
class Locking:
    """Each array has a value for each cell, which is NaN with fewer than 30 spikes."""

    phase: Floats
    """The circular mean, in radians from 0 to 2π."""
    strength: Floats
    """The length of the mean phase vector: 0 for no locking, and 1 if all spikes have one phase."""
    p: Floats
    """Rayleigh's test, with blocks of half a second as its units."""


@dataclass(frozen=True, eq=False)
class Precession:
    """Each array has a value for each cell, which is NaN with fewer than 30 spikes in whole passes."""

    slope: Floats
    """The change of phase from entering a field to leaving it, in radians. Precession makes it negative."""
    r: Floats
    """The circular-linear correlation (Kempter et al. 2012)."""
    p: Floats
    """That a falling phase fits no better than a steady or rising one. The null shifts the phases along the
    cell's spikes."""


def theta_locking(spikes: Spikes, phases: Floats, spans: Floats) -> Locking:
    """The preferred theta phase of each cell, and how strongly it keeps to it.

    Parameters
    ----------
    spikes
        The cells.
    phases
        The phase of each spike, from ``Theta.spike_phases``.
    spans
        The intervals to use, such as running.
    """
    used, results = within(spikes.times, spans) & np.isfinite(phases), np.full((3, spikes.cell_count), np.nan)
    for row, own in enumerate(_of_each_cell(spikes, np.flatnonzero(used))):
        if len(own) >= LEAST_SPIKES:
            firsts = np.flatnonzero(np.diff(spikes.times[own] // BLOCK, prepend=-np.inf))
            blocks = np.add.reduceat(np.exp(1j * phases[own]), firsts)
            whole = blocks.sum()
            z = abs(whole) ** 2 / np.square(np.abs(blocks)).sum()
            results[:, row] = np.angle(whole) % (2 * np.pi), abs(whole) / len(own), np.exp(-z)
    return Locking(*results)


def phase_precession(
    spikes: Spikes, phases: Floats, fields: Fields, path: Trajectory, running: Floats
) -> Precession:
    """Fit each cell's phase against its progress through a field, pooled over passes and fields.

    Progress is the share of a pass's length that has been run. So it means the same on a track, round a
    corner, in an open field and for a grid cell. A pass runs from edge to edge with no pause of a second.

    Parameters
    ----------
    spikes
        The cells.
    phases
        The phase of each spike, from ``Theta.spike_phases``.
    fields
        The same cells' fields.
    path
        The animal's path, evenly sampled.
    running
        The intervals in which it runs.
    """
    results = np.full((3, spikes.cell_count), np.nan)
    ran = np.flatnonzero(within(path.times, bridged(running, HESITATION)))
    if len(ran) < 2:
        return Precession(*results)
    times, places = path.times[ran], path.positions[ran]
    bins = np.ravel_multi_index(bins_of(fields.maps, places), fields.maps.occupancy.shape)
    distance = np.cumsum(np.linalg.norm(np.diff(places, axis=0, prepend=places[:1]), axis=1))
    # The path is reduced to the samples at which it enters another bin, or sets off again.
    resumed = np.diff(ran, prepend=-2) > 1
    entries = np.flatnonzero(resumed | (np.diff(bins, prepend=-1) != 0))
    starts, bins, resumed, marks = times[entries], bins[entries], resumed[entries], distance[entries]
    used = within(spikes.times, running) & (spikes.times >= starts[0]) & np.isfinite(phases)
    for row, own in enumerate(_of_each_cell(spikes, np.flatnonzero(used))):
        labels, rates = fields.labels[row].ravel(), np.nan_to_num(fields.maps.rates[row]).ravel()
        peaks = np.zeros(labels.max() + 1)
        np.maximum.at(peaks, labels, rates)
        firsts = np.flatnonzero(resumed | (np.diff(labels[bins], prepend=-1) != 0))
        whole = np.logical_or.reduceat(((rates >= CORE * peaks[labels]) & (labels > 0))[bins], firsts)
        whole &= ~resumed[firsts] & ~np.append(resumed[firsts[1:]], True)
        passes = np.searchsorted(starts[firsts], spikes.times[own], side="right") - 1
        own, passes = own[whole[passes]], passes[whole[passes]]
        if len(own) >= LEAST_SPIKES:
            entry, leaving = marks[firsts[passes]], marks[firsts[passes + 1]]
            progress = (np.interp(spikes.times[own], times, distance) - entry) / (leaving - entry)
            stride = -(-len(own) // MOST_SPIKES)
            results[:, row] = circular_linear(progress[::stride], phases[own][::stride])
    return Precession(*results)


def circular_linear(progress: Floats, phases: Floats) -> tuple[float, float, float]:
    """The slope, r and p of ``Precession``, for spikes in order of time."""
    expected = np.exp(np.complex64(1j) * np.outer(SLOPES, progress).astype(np.float32))
    observed = np.exp(1j * phases).astype(np.complex64)
    # The fit for every circular shift at once. A shift keeps the cell's locking and its bursts.
    fits = np.abs(ifft(fft(observed) * fft(expected).conj()))
    gains = fits[SLOPES < 0].max(axis=0) - fits[SLOPES >= 0].max(axis=0)
    slope = SLOPES[fits[:, 0].argmax()]
    turned = max(abs(slope), 1e-3) * progress
    a, b = (np.sin(angles - np.angle(np.exp(1j * angles).sum())) for angles in (phases, turned))
    return (
        float(slope),
        float(a @ b / np.sqrt((a @ a) * (b @ b))),
        p_value(gains[0], gains[1:]) if slope < 0 else 1.0,
    )


def _of_each_cell(spikes: Spikes, used: Ints) -> list[Ints]:
    """These indices of spikes, parted by cell."""
    rows = spikes.rows[used].astype(np.min_scalar_type(spikes.cell_count))
    ends = np.cumsum(np.bincount(rows, minlength=spikes.cell_count))
    return np.split(used[np.argsort(rows, kind="stable")], ends)[:-1]
