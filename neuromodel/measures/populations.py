"""The typical firing of a population, to set simulated cells beside real ones."""

from dataclasses import dataclass

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.spans import always, within
from neuromodel.io.recording import Recording, Spikes
from neuromodel.io.runs.run import Run
from neuromodel.measures.fields import find_fields
from neuromodel.measures.firing import cell_firing, quick_spikes
from neuromodel.measures.rate_maps import RateMaps, rate_maps

SAMPLE = 60
SAME_FIELD = 0.25
"""A longer interval, in seconds, is taken for a gap between passes through a field."""


@dataclass(frozen=True, eq=False)
class Firing:
    """Medians over a sample of cells, except the mean rate, which is that of the whole population."""

    mean_rate: float
    peak_rate: float
    irregularity: float
    """CV2 within fields."""
    field_diameter: float
    sample: Spikes
    maps: RateMaps
    """Those of the sample."""


def as_recording(run: Run, spikes: Spikes, epochs: Floats) -> Recording:
    """Some cells of a run, in the form that the measures of real cells take.

    Parameters
    ----------
    run
        Gives the path and the arena.
    spikes
        The cells, such as ``run.spikes("grid_0")``.
    epochs
        The intervals to measure, such as ``run.epochs("explore")``. They become the recording's ``task``.
    """
    return Recording(spikes.population.name, spikes, run.behaviour, always(), epochs, run.arena)


def typical_firing(recording: Recording) -> Firing | None:
    """The firing of a fixed random sample of the cells with a field, or None if there are none.

    Those are the more active half of the cells that ever fire twice within 60 ms. The rule leaves out
    conjunctive cells that only answer the recall cue, once in a theta cycle.

    Parameters
    ----------
    recording
        Real or simulated. All its cells are used, during its ``task``.
    """
    spikes, task = recording.spikes, recording.task
    counts = quick_spikes(spikes, task)
    if not counts.any():
        return None
    active = np.flatnonzero(counts >= np.median(counts[counts > 0]))
    sample = spikes.select(np.random.default_rng(0).permutation(active)[:SAMPLE])
    maps = rate_maps(sample, recording.tracking, task, recording.arena)
    return Firing(
        float(within(spikes.times, task).sum() / spikes.observed_time(task).sum()),
        _median(maps.peaks),
        _median(cell_firing(sample, task, longest=SAME_FIELD).cv2),
        _median(find_fields(maps).diameters),
        sample,
        maps,
    )


def _median(values: Floats) -> float:
    return float(np.nanmedian(values)) if np.isfinite(values).any() else np.nan
