"""Which cells carry position, and how well they decode it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.seeds import stream
from neuromodel.io.recording import Recording, Spikes
from neuromodel.measures.bayes import Decoder
from neuromodel.measures.decoding import window_counts
from neuromodel.measures.rate_maps import RateMaps, rate_maps
from neuromodel.measures.replay.motion import Motion
from neuromodel.measures.spans import intersection, total

MOST_BINS = 100
BATCH = 1000
FOLDS = 5
WINDOW = 0.25
LEAST_CELLS = 20
MOST_ERROR = 0.5
"""A fit recording has at least ``LEAST_CELLS`` cells, and an error of at most this share of chance."""


@dataclass(frozen=True, eq=False)
class Cells:
    """Cells with their rate maps."""

    spikes: Spikes
    maps: RateMaps

    @cached_property
    def decoder(self) -> Decoder:
        return Decoder.of(self.maps)


@dataclass(frozen=True)
class Quality:
    cells: int
    running: float
    error: float
    """Median distance between decoded and true position on held-out running, m."""
    chance: float
    """The same, with decoded positions dealt out among the windows at random."""

    @property
    def faults(self) -> list[str]:
        faults = []
        if self.cells < LEAST_CELLS:
            faults.append(f"only {self.cells} cells carry position, and at least {LEAST_CELLS} are needed")
        if not self.error <= MOST_ERROR * self.chance:
            faults.append(f"its decoding error is {self.error / self.chance:.0%} of chance, not under half")
        return faults

    @property
    def verdict(self) -> str:
        if self.faults:
            return f"Unfit for replay analysis: {'; '.join(self.faults)}. Do not rely on its replay counts."
        return "Fit for replay analysis."


def mapped(recording: Recording, motion: Motion, spikes: Spikes, epochs: Floats | None = None) -> Cells:
    """Rate maps from all running, or from that within ``epochs``."""
    settings, side = recording.analysis, float(recording.arena.size.max())
    bins = int(np.clip(round(side / settings.bin_size), 1, MOST_BINS))
    running = motion.running if epochs is None else intersection(motion.running, epochs)
    smoothing = settings.smoothing * bins / side
    return Cells(spikes, rate_maps(spikes, motion.path, running, recording.arena, bins, smoothing))


def passing(recording: Recording, motion: Motion, spikes: Spikes, epochs: Floats | None = None) -> Ints:
    """The rows of the cells that meet the inclusion rule."""
    settings, rows = recording.analysis, []
    for batch in np.array_split(np.arange(spikes.cell_count), spikes.cell_count // BATCH + 1):
        maps = mapped(recording, motion, spikes.select(batch), epochs).maps
        peaked = np.nan_to_num(maps.rates).max(axis=(1, 2)) > settings.least_peak
        rows.append(
            batch[
                peaked & (maps.means < settings.most_rate) & (maps.information >= settings.least_information)
            ]
        )
    return np.concatenate(rows)


def place_cells(recording: Recording, motion: Motion) -> Cells:
    """The included cells among those that are not labelled as grid or object-vector cells."""
    settings = recording.analysis
    if len(_windows(motion)) < 2 * FOLDS:
        raise NeuromodelError(
            f"The animal runs for only {total(motion.running):.1f} s, too little for rate maps. Check "
            f"'epochs.task', 'world.bounds' and 'analysis.running_speed', now {settings.running_speed:g} m/s."
        )
    spikes = recording.cells_of("place")
    rows = passing(recording, motion, spikes) if spikes.cell_count else np.zeros(0, int)
    if len(rows) < 2:
        raise NeuromodelError(
            f"Unfit for replay analysis: {len(rows)} of {spikes.cell_count} units carry position. Check that "
            "spikes and tracking share a clock, and the inclusion rule in [analysis]."
        )
    rows = stream(settings.seed, "cells").permutation(rows)[: settings.most_cells]
    return mapped(recording, motion, spikes.select(rows))


def held_out(recording: Recording, motion: Motion, cells: Cells) -> Quality:
    """Decode each fifth of the running, in 250 ms windows, with maps from the other four.

    A window with no spike says nothing, and is left out.
    """
    true, decoded = [], []
    for times in np.array_split(_windows(motion), FOLDS):
        others = np.array([[-np.inf, times[0] - WINDOW / 2], [times[-1] + WINDOW / 2, np.inf]])
        counts = window_counts(cells.spikes, times, WINDOW)
        fired = counts.sum(axis=1) > 0
        decoded.append(mapped(recording, motion, cells.spikes, others).decoder.best(counts, WINDOW)[fired])
        true.append(motion.path.at(times)[fired])
    actual, found = np.vstack(true), np.vstack(decoded)
    dealt = found[stream(0, "chance").integers(len(found), size=(20, len(found)))]
    error, chance = (float(np.median(np.linalg.norm(guess - actual, axis=-1))) for guess in (found, dealt))
    return Quality(cells.spikes.cell_count, total(motion.running), error, max(chance, 1e-9))


def _windows(motion: Motion) -> Floats:
    centres = [np.arange(start + WINDOW / 2, stop - WINDOW / 2, WINDOW) for start, stop in motion.running]
    return np.concatenate([[], *centres])
