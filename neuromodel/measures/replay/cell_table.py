"""One row of measures for each cell."""

import numpy as np
import pandas as pd

from neuromodel.io.recording import Recording, Spikes
from neuromodel.measures.gridness import autocorrelogram, grid_score
from neuromodel.measures.rate_maps import RateMaps
from neuromodel.measures.replay.cells import Cells, mapped
from neuromodel.measures.replay.motion import Motion
from neuromodel.measures.tuning import aligned_correlation, fields

LEAST_SIDE = 10
"""Bins that a map must have each way for its gridness to be scored."""


def around(
    recording: Recording, motion: Motion, spikes: Spikes, time: float, gap: float = 0.0
) -> tuple[RateMaps, RateMaps]:
    """The maps from before a time, and from after it."""
    before, after = (np.array([span]) for span in ((-np.inf, time - gap), (time + gap, np.inf)))
    return mapped(recording, motion, spikes, before).maps, mapped(recording, motion, spikes, after).maps


def cell_table(recording: Recording, motion: Motion, included: Cells) -> tuple[pd.DataFrame, RateMaps]:
    """The included cells and those labelled as grid or object-vector cells, with their maps."""
    everyone = recording.spikes.population.cells
    shown = np.isin(everyone["id"], included.spikes.population.cells["id"])
    shown |= np.isin(everyone["kind"], ["grid", "vector"])
    spikes = recording.spikes.select(np.flatnonzero(shown))
    maps, least_peak = mapped(recording, motion, spikes).maps, recording.analysis.least_peak
    wide = min(maps.occupancy.shape) >= LEAST_SIDE
    vector_score = np.full(spikes.cell_count, np.nan)
    if move := recording.move:
        before, after = around(recording, motion, spikes, move.time)
        offset = np.subtract(move.new, move.old) / maps.bin_size
        vector_score = aligned_correlation(before.rates, after.rates, offset)
    columns = {
        "label": spikes.population.cells["label"],
        "kind": spikes.population.cells["kind"],
        "mean_rate_hz": maps.means,
        "peak_rate_hz": maps.peaks,
        "information_bits_per_spike": maps.information,
        "fields": [fields(rates, maps.bin_size, least_peak).max() for rates in maps.rates],
        "field_diameter_m": maps.field_diameters(),
        "gridness": [grid_score(autocorrelogram(rates)).gridness if wide else np.nan for rates in maps.rates],
        "object_vector_score": vector_score,
    }
    return pd.DataFrame(columns), maps
