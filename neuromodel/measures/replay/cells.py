"""Which cells carry position, and how well they decode it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.seeds import stream
from neuromodel._util.spans import intersection, total
from neuromodel.io.recording import Recording, Spikes
from neuromodel.measures.bayes import Counts, Decoder
from neuromodel.measures.decoding import window_counts
from neuromodel.measures.rate_maps import RateMaps, rate_maps
from neuromodel.measures.replay.motion import Motion

MOST_BINS = 100
BATCH = 500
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
    faults: tuple[str, ...]
    """What makes the recording unfit for replay analysis."""

    @property
    def verdict(self) -> str:
        if self.faults:
            return f"Unfit for replay analysis. {' '.join(self.faults)} Do not rely on its replay counts."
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
        tuned = (maps.peaks > settings.least_peak) & (maps.information >= settings.least_information)
        rows.append(batch[tuned & (maps.means < settings.most_rate)])
    return np.concatenate(rows)


class NoPlaceCells(NeuromodelError):
    """Too few units meet the inclusion rule."""


def check_running(recording: Recording, motion: Motion) -> None:
    if len(windows_in(motion.running)) < 2 * FOLDS:
        raise NeuromodelError(
            f"The animal runs for only {total(motion.running):.1f} s, too little for rate maps. Check "
            "'epochs.task', 'world.bounds' and 'analysis.running_speed', now "
            f"{recording.analysis.running_speed:g} m/s."
        )


def entorhinal(recording: Recording) -> bool:
    """Whether there are grid or object-vector cells, and no unit that may be a place cell."""
    kinds = set(recording.spikes.population.cells["kind"])
    return "place" not in kinds and bool(kinds & {"grid", "vector"})


def eligible(recording: Recording) -> Spikes:
    """The units that may be place cells, or if there are none the grid and object-vector cells."""
    wanted = ["grid", "vector"] if entorhinal(recording) else ["place"]
    rows = np.flatnonzero(np.isin(recording.spikes.population.cells["kind"], wanted))
    if not len(rows):
        raise NeuromodelError("Every unit is labelled as an interneuron, so there is nothing to decode.")
    return recording.spikes if len(rows) == recording.spikes.cell_count else recording.spikes.select(rows)


def place_cells(recording: Recording, motion: Motion) -> Cells:
    """The cells that are decoded: those that are eligible, and meet the inclusion rule."""
    check_running(recording, motion)
    settings, spikes = recording.analysis, eligible(recording)
    rows: Ints = np.arange(spikes.cell_count)
    if not entorhinal(recording) and len(rows := passing(recording, motion, spikes)) < 2:
        raise NoPlaceCells(
            f"Unfit for replay analysis: {len(rows)} of {spikes.cell_count} units carry position."
        )
    rows = stream(settings.seed, "cells").permutation(rows)[: settings.most_cells]
    return mapped(recording, motion, spikes if len(rows) == spikes.cell_count else spikes.select(rows))


def held_out(recording: Recording, motion: Motion, cells: Cells) -> Quality:
    """Decode each fifth of the running, in 250 ms windows, with maps from the other four.

    A window with no spike says nothing, and is left out.
    """
    true, decoded = [], []
    for times, others in folds(motion.running):
        decoder = mapped(recording, motion, cells.spikes, others).decoder
        for own, counts, rows in firing(cells.spikes, times):
            decoded.append(decoder.among(rows).best(counts, WINDOW))
            true.append(motion.path.at(own))
    actual, found = np.vstack(true), np.vstack(decoded)
    dealt = found[stream(0, "chance").integers(len(found), size=(20, len(found)))]
    error, chance = (float(np.median(np.linalg.norm(guess - actual, axis=-1))) for guess in (found, dealt))
    count, chance, faults = cells.spikes.cell_count, max(chance, 1e-9), []
    if entorhinal(recording):
        faults.append(
            "Every unit is labelled as a grid or object-vector cell, and replay is found from place cells. "
            "'neuromodel replay' writes each unit's rate map and gridness."
        )
    else:
        if count < LEAST_CELLS:
            faults.append(f"Only {count} cells carry position, and at least {LEAST_CELLS} are needed.")
        if not error <= MOST_ERROR * chance:
            faults.append(f"Its decoding error is {error / chance:.0%} of chance, not under half.")
    return Quality(count, total(motion.running), error, chance, tuple(faults))


def windows_in(running: Floats) -> Floats:
    """The centres of the 250 ms windows that fit into the running."""
    return np.concatenate([[], *(np.arange(a + WINDOW / 2, b - WINDOW / 2, WINDOW) for a, b in running)])


def folds(running: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Each fifth of the running's windows, with the time that lies outside it."""
    for times in np.array_split(windows_in(running), FOLDS):
        if len(times):
            yield times, np.array([[-np.inf, times[0] - WINDOW / 2], [times[-1] + WINDOW / 2, np.inf]])


def firing(spikes: Spikes, times: Floats) -> Iterator[tuple[Floats, Counts, Ints | None]]:
    """The windows that hold a spike, in groups by the cells observed: times, counts and those cells."""
    counts = window_counts(spikes, times, WINDOW)
    fired = np.flatnonzero(counts.sum(axis=1))
    if not spikes.valid:
        yield times[fired], counts[fired], None
        return
    sets, which = np.unique(spikes.observed_at(times[fired]), axis=0, return_inverse=True)
    for index, observed in enumerate(sets):
        yield times[own := fired[which == index]], counts[own], np.flatnonzero(observed)
