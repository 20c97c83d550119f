"""Rates, irregularity and field sizes, to set beside those of real cells."""

from dataclasses import dataclass

import numpy as np

from neuromodel._util.arrays import Floats, Ints
from neuromodel.io.recording import Spikes
from neuromodel.io.runs.run import Run
from neuromodel.measures.rate_maps import RateMaps, rate_maps, within

SAMPLE = 60
QUICK = 0.06
SAME_FIELD = 0.25
"""A longer interval, in seconds, is taken for a gap between passes through a field."""


@dataclass(frozen=True)
class Firing:
    """Medians over a sample of cells, except the mean rate, which is that of the whole population."""

    mean_rate: float
    peak_rate: float
    irregularity: float
    field_diameter: float


def irregularity(times: Floats) -> float:
    """CV2, the mean of 2 |b − a| / (a + b) over successive intervals within a field (Holt et al. 1996).

    It is 0 for a clock and 1 for a Poisson process whose rate is high, and NaN for fewer than three spikes.
    """
    intervals = np.diff(times)
    a, b = intervals[:-1], intervals[1:]
    values = (2 * np.abs(b - a) / (a + b))[np.maximum(a, b) < SAME_FIELD]
    return float(values.mean()) if len(values) else np.nan


def quick_spikes(spikes: Spikes, epochs: Floats) -> Ints:
    """For each cell, how many of its spikes in the epochs follow another within 60 ms."""
    inside = within(spikes.times, epochs)
    rows, times = spikes.rows[inside], spikes.times[inside]
    order = np.argsort(rows, kind="stable")
    quick = (np.diff(rows[order]) == 0) & (np.diff(times[order]) < QUICK)
    return np.bincount(rows[order][1:][quick], minlength=spikes.cell_count)


def active_sample(run: Run, spikes: Spikes, epochs: Floats) -> tuple[Spikes, RateMaps]:
    """A fixed random sample of the cells with a field, and their maps.

    Those are the more active half of the cells that ever fire twice within 60 ms in the epochs. The rule
    leaves out conjunctive cells that only answer the recall cue, once in a theta cycle.
    """
    counts = quick_spikes(spikes, epochs)
    active = np.flatnonzero(counts >= (np.median(counts[counts > 0]) if counts.any() else 1))
    sample = spikes.select(np.random.default_rng(0).permutation(active)[:SAMPLE])
    return sample, rate_maps(sample, run.behaviour, epochs, run.arena)


def firing(run: Run, spikes: Spikes, epochs: Floats, sample: Spikes, maps: RateMaps) -> Firing:
    exploring = within(sample.times, epochs)
    trains = [sample.times[exploring & (sample.cells == cell)] for cell in sample.population.cells["id"]]
    variations = np.ma.masked_invalid([irregularity(train) for train in trains])
    return Firing(
        float(within(spikes.times, epochs).sum() / spikes.cell_count / np.diff(epochs).sum()),
        float(np.median(maps.peaks)),
        float(np.ma.filled(np.ma.median(variations), np.nan)),
        float(np.nanmedian(maps.field_diameters())),
    )
