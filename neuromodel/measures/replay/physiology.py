"""The figures by which a kind of cell is known, from a recording of a real animal or from a run."""

from dataclasses import dataclass

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.spans import within
from neuromodel.io.recording import Recording, Spikes
from neuromodel.measures.fields import find_fields
from neuromodel.measures.firing import cell_firing
from neuromodel.measures.gridness import autocorrelogram, grid_score
from neuromodel.measures.lfp.locking import phase_precession
from neuromodel.measures.lfp.theta import theta_rhythm
from neuromodel.measures.replay.cell_table import LEAST_SIDE
from neuromodel.measures.replay.cells import mapped
from neuromodel.measures.replay.motion import Motion

LEAST_RATE = 100 / 600
"""A cell counts if it fires 100 spikes in 600 s. There is no other selection."""
SHORT = 0.01
MAPPED = 250
"""Cells whose maps are made, drawn at random."""


@dataclass(frozen=True, eq=False)
class Physiology:
    """Each array has a value for each cell that counts. Those from ``peak_rate`` on have one for each mapped
    cell, which is NaN if it has no field."""

    rate: Floats
    """Hz."""
    cv2: Floats
    """Over all of its intervals."""
    short_share: Floats
    """The share of its intervals that are under 10 ms."""
    peak_rate: Floats
    field_diameter: Floats
    gridness: Floats
    precession: Floats
    """The change of theta phase across a field, radians."""
    precession_r: Floats
    theta: float
    """The frequency of theta while running, Hz, or NaN if there is none."""


def active_cells(recording: Recording, kind: str) -> Spikes:
    """The units of a kind that fire enough in the recording's ``task`` to count."""
    spikes = recording.spikes.select(np.flatnonzero(recording.spikes.population.cells["kind"] == kind))
    counts = np.bincount(spikes.rows[within(spikes.times, recording.task)], minlength=spikes.cell_count)
    return spikes.select(
        np.flatnonzero(counts >= np.maximum(LEAST_RATE * spikes.observed_time(recording.task), 3))
    )


def physiology(recording: Recording, kind: str = "place") -> Physiology:
    """Measure one kind of cell during a recording's ``task``.

    Parameters
    ----------
    recording
        Real or simulated.
    kind
        "place" for hippocampal cells, or "grid", "vector" or "interneuron".
    """
    spikes, motion = active_cells(recording, kind), Motion.of(recording)
    firing = cell_firing(spikes, recording.task, burst=SHORT)
    sample = spikes.select(np.random.default_rng(0).permutation(spikes.cell_count)[:MAPPED])
    maps = mapped(recording, motion, sample).maps
    fields, (gridness, slope, r) = (
        find_fields(maps, recording.analysis.least_peak),
        np.full((3, len(maps.rates)), np.nan),
    )
    if kind == "grid" and min(maps.occupancy.shape) >= LEAST_SIDE:
        gridness = np.array([grid_score(autocorrelogram(rates)).gridness for rates in maps.rates])
    if theta := theta_rhythm(recording, motion.running, recording.analysis.theta):
        found = phase_precession(sample, theta.spike_phases(sample), fields, motion.path, motion.running)
        slope, r = found.slope, found.r
    peaks = np.where(fields.counts > 0, maps.peaks, np.nan)
    frequency = theta.frequency if theta else np.nan
    return Physiology(
        firing.rate, firing.cv2, firing.burst_share, peaks, fields.diameters, gridness, slope, r, frequency
    )
