"""The findings about ripples, firing and theta. Each gives a row for each event, cell or stretch of time."""

import numpy as np
from numpy.typing import ArrayLike

from neuromodel._util.arrays import Floats
from neuromodel._util.spans import difference, intersection, total, within
from neuromodel.measures.fields import bins_of
from neuromodel.measures.firing import cell_firing, participation
from neuromodel.measures.lfp.filters import analytic
from neuromodel.measures.lfp.sweeps import theta_sweeps
from neuromodel.measures.replay.motion import SAMPLE
from neuromodel.measures.replay.physiology import physiology
from neuromodel.studies.score.evidence import ANALYSIS, Evidence, Lacking

HALF = 0.02
"""A ripple's frequency is taken over so many seconds before its peak, and as many after."""
PASS, LEAST_EXPECTED = 5.0, 3.0
"""Seconds of running in one window, and the spikes that a cell's map must predict for it to count."""
SWEEP_BLOCK = 40.0
"""Seconds of running in one block."""


def ripple_rate(field: Evidence) -> ArrayLike:
    """For each stop while awake, its ripples and its length."""
    found = field.all_ripples
    stops = difference(found.searched, field.recording.epochs.get("sleep", np.zeros((0, 2))))
    return np.hstack([np.diff(np.searchsorted(found.peaks, stops)), np.diff(stops)])


def ripple_frequency(field: Evidence) -> ArrayLike:
    return field.ripples.frequency


def ripple_duration(field: Evidence) -> ArrayLike:
    return 1000 * field.ripples.duration


def frequency_fall(field: Evidence) -> ArrayLike:
    peaks, lfp = field.ripples.peaks, field.lfp
    cycles = np.unwrap(np.angle(analytic(lfp, ANALYSIS.ripples.band)).astype(float)) / (2 * np.pi)
    before, after = np.diff(np.interp(np.add.outer([-HALF, 0, HALF], peaks), lfp.times, cycles), axis=0)
    return (before - after) / HALF


def log_rates(field: Evidence) -> ArrayLike:
    logs = np.log10(cell_firing(field.cells, field.recording.task).rate)
    return np.column_stack([logs, logs**2])


def ripple_gain(field: Evidence) -> ArrayLike:
    """Each cell's rate in ripples and outside them."""
    inside = field.ripples.spans
    return np.column_stack([_rates(field, own) for own in (inside, difference(field.quiet, inside))])


def taking_part(field: Evidence) -> ArrayLike:
    windows = np.add.outer(field.ripples.peaks, [-0.05, 0.05])
    return 100 * participation(field.cells, windows, field.quiet).share


def irregularity(field: Evidence) -> ArrayLike:
    return cell_firing(field.cells, field.recording.task).cv2


def overdispersion(field: Evidence) -> ArrayLike:
    """For each place cell, the sum of its squared z-scores over windows of running, and their number."""
    cells, ran = field.analysed.cells, field.motion.ran()
    window = np.arange(len(ran.times)) // round(PASS / SAMPLE)
    rates = np.nan_to_num(cells.maps.rates)[:, *bins_of(cells.maps, ran.positions)]
    expected = SAMPLE * np.add.reduceat(rates, np.flatnonzero(np.diff(window, prepend=-1)), axis=1)
    used, observed = within(cells.spikes.times, field.motion.running), np.zeros_like(expected)
    samples = np.maximum(np.searchsorted(ran.times, cells.spikes.times[used], side="right") - 1, 0)
    np.add.at(observed, (cells.spikes.rows[used], window[samples]), 1)
    counted = expected >= LEAST_EXPECTED
    squares = np.square(observed - expected) / np.maximum(expected, LEAST_EXPECTED)
    return np.column_stack([(squares * counted).sum(axis=1), counted.sum(axis=1)])


def precession(track: Evidence) -> ArrayLike:
    if np.isnan((found := physiology(track.recording)).theta):
        raise Lacking
    return found.precession_r


def alternation(field: Evidence) -> ArrayLike:
    found, running = field.analysed, field.motion.running
    if not (theta := found.theta.theta):
        raise Lacking
    times = field.motion.ran().times
    blocks = np.array_split(times, max(int(total(running) / SWEEP_BLOCK), 1))
    spans = (intersection(running, block[[0, -1]]) for block in blocks)
    cells, path = found.cells, field.motion.path
    return [
        100 * theta_sweeps(cells.spikes, cells.decoder, path, own, theta).alternation.value for own in spans
    ]


def _rates(field: Evidence, spans: Floats) -> Floats:
    return cell_firing(field.cells, spans).rate
