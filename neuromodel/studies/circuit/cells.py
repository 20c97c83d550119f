"""How the cells fire while the agent forages, by the measures that real recordings get."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.spans import within
from neuromodel.io.readers.runs import from_run
from neuromodel.io.recording import Recording
from neuromodel.io.runs.run import Run
from neuromodel.measures.decoding import bump_waves, decode_vector, torus_of
from neuromodel.measures.lfp.theta import theta_rhythm
from neuromodel.measures.replay.motion import Motion
from neuromodel.measures.replay.physiology import physiology
from neuromodel.studies.protocols import BLIND, forage
from neuromodel.studies.rows import Row
from neuromodel.studies.study import Trials

SAMPLED = {"place": 4000, "grid": 120}
FAST = 0.15
"""Above this speed the agent counts as running fast, m/s."""
PHASES, BRIEF = 10, 0.02


def foraging(run: Run) -> Recording:
    """Its task is the walk alone."""
    return replace(from_run(run, sampled=SAMPLED), task=run.epochs("explore"))


def firing(trials: Trials) -> Iterator[Row]:
    recording = foraging(run := forage(trials))
    grid, place = physiology(recording, "grid"), physiology(recording)
    yield Row("Grid cells: mean rate (Hz)", grid.rate.mean(), target="1 to 3", digits=2)
    yield Row("– running fast, over running slowly", _with_speed(recording), target="> 1", digits=2)
    yield Row("– peak rate (Hz)", np.nanmedian(grid.peak_rate), target="≤ 30")
    yield Row("– CV2", np.nanmedian(grid.cv2), target="≥ 0.85", digits=2)
    yield Row("Hippocampal cells: median rate (Hz)", np.median(place.rate), target="0.3 to 1.5", digits=2)
    yield Row("– SD of log10 rate", np.log10(place.rate).std(), target="≥ 0.3", digits=2)
    yield Row("– their CV2", np.nanmedian(place.cv2), target="≥ 1", digits=2)
    yield Row("– intervals under 10 ms (%)", 100 * np.nanmedian(place.short_share), target="5 to 25")
    yield Row("– field diameter (cm)", 100 * np.nanmedian(place.field_diameter), target="23 to 40")
    for label, names in (
        ("Basket cells", ["basket"]),
        ("Interneurons of the grid modules", _grid_interneurons(run)),
    ):
        rates = [within((s := run.spikes(name)).times, recording.task).sum() / s.cell_count for name in names]
        yield Row(
            f"{label}: mean rate (Hz)", np.mean(rates) / np.diff(recording.task).sum(), target="10 to 40"
        )
    yield Row("Theta peak of the LFP while running (Hz)", place.theta, target="7 to 9", digits=2)
    resting = theta_rhythm(recording, np.array([[recording.task.max() + 2, run.duration]]))
    yield Row("Runs with a theta peak at rest (%)", [resting is not None, 1], "proportion", "≤ 0")


def sweeps(trials: Trials) -> Iterator[Row]:
    settings = {"world.path": "rat", "duration": 200, "controls.sweeps": False, "record.sheet_cells": 60}
    still = foraging(trials.run([{"kind": "explore", **BLIND}], settings, ["grid", "place"]))
    recording = foraging(run := forage(trials))
    conjunctive = np.char.find(recording.spikes.population.cells["label"], "conjunctive") >= 0
    recording = replace(recording, spikes=recording.spikes.select(np.flatnonzero(~conjunctive)))
    for kind in ("grid", "place"):
        found, control = physiology(recording, kind), physiology(still, kind)
        fall = -np.degrees(np.nanmedian(found.precession))
        yield Row(f"Precession across a field, {kind} cells (°)", fall, target="≥ 90", digits=0)
        yield Row(f"– r, {kind} cells", np.nanmedian(found.precession_r), target="≤ -0.2", digits=2)
        yield Row(
            f"– r with no sweeps, {kind} cells", np.nanmedian(control.precession_r), target="> -0.1", digits=2
        )
    grid, vector = _ahead(run, recording)
    yield Row("Length of a sweep in the grid cells (cm)", 100 * np.ptp(grid))
    yield Row("– in the object-vector cells (cm)", 100 * np.ptp(vector))
    yield Row(
        "– r between the two, over the phases of theta",
        np.corrcoef(grid, vector)[0, 1],
        target="> 0.5",
        digits=2,
    )


def _grid_interneurons(run: Run) -> list[str]:
    return [f"{name}{part}_interneurons" for name in run.names("grid") for part in ("", "_integrator")]


def _with_speed(recording: Recording) -> float:
    motion, times = Motion.of(recording), recording.cells_of("grid").times
    starts = np.concatenate([np.arange(start, stop - 0.25, 0.25) for start, stop in motion.running])
    windows = np.add.outer(starts, [0, 0.25])
    counts, fast = np.diff(np.searchsorted(times, windows))[:, 0], motion.speed_in(windows) > FAST
    return float(counts[fast].mean() / counts[~fast].mean())


def _ahead(run: Run, recording: Recording) -> tuple[Floats, Floats]:
    """At each phase of the LFP's theta, how far ahead of its mean each code lies, m."""
    running = Motion.of(recording).running
    theta = theta_rhythm(recording, running)
    assert theta
    times = np.concatenate([np.arange(start + 0.1, stop - 0.1, 0.007) for start, stop in running])
    moves = run.behaviour.at(times + 0.1) - run.behaviour.at(times - 0.1)
    headings = moves / np.linalg.norm(moves, axis=1, keepdims=True).clip(1e-9)
    grids, vector, cycle = (
        [run.spikes(name) for name in run.names("grid")],
        run.spikes("goal_vector"),
        1 / theta.frequency,
    )
    bins = (theta.spike_phases(replace(vector, times=times, cells=0 * times)) / (2 * np.pi) % 1 * PHASES) // 1
    turns = (
        np.angle(bump_waves(grid, times, BRIEF) * bump_waves(grid, times, cycle).conj()) for grid in grids
    )
    offsets = (
        np.mean([torus_of(grid).displacement(turn) for grid, turn in zip(grids, turns, strict=True)], axis=0),
        decode_vector(vector, times, cycle) - decode_vector(vector, times, BRIEF),
    )
    along = [(offset * headings).sum(axis=1) for offset in offsets]
    grid, vector_cells = (
        np.array([np.nanmean(own[bins == phase]) for phase in range(PHASES)]) for own in along
    )
    return grid, vector_cells
