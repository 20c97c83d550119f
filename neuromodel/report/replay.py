"""One replay: its spikes, its decoded path, and the bumps frame by frame."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist

from neuromodel.arrays import Floats
from neuromodel.dataset.run import Run
from neuromodel.measures.co_replay import WINDOW, ReplayPaths
from neuromodel.measures.decoding import torus_of, window_sums
from neuromodel.recording import Spikes
from neuromodel.report.drawing import CONJUNCTIVE, GRID, VECTOR, draw_arena, extent
from neuromodel.torus import waves

BEFORE, AFTER = 0.06, 0.1
FRAME = 0.01
MAX_FRAMES = 60
PIXELS = 48


def raster(run: Run, event: Floats, paths: ReplayPaths) -> Figure:
    figure = Figure((13, 5.2))
    rows = [
        (run.names("grid")[-1], "Coarsest\ngrid module", GRID),
        ("goal_vector", "Goal-vector\ncells", VECTOR),
        ("goal_conjunctive", "Conjunctive\ncells", CONJUNCTIVE),
    ]
    axes = figure.subplot_mosaic([[name, "path"] for name, _, _ in rows], width_ratios=[1.6, 1])
    start, stop = event
    for name, label, colour in rows:
        spikes = run.spikes(name, start - BEFORE, stop + AFTER)
        spikes = spikes.select(np.unique(spikes.rows))
        # The order comes from each cell's tuning and the commanded path, not from the spikes that it
        # displays.
        rank = np.argsort(np.argsort(_tuning(run, spikes, paths.commanded).argmax(axis=1), kind="stable"))
        axes[name].axvspan(0, 1000 * (stop - start), color="#f1f2f4")
        axes[name].plot(1000 * (spikes.times - start), rank[spikes.rows], "|", color=colour, markersize=1.6)
        axes[name].set(ylabel=label, xlim=(-1000 * BEFORE, 1000 * (stop - start + AFTER)))
    axes["goal_conjunctive"].set_xlabel("time from the start of the imagined motion (ms)")

    draw_arena(axes["path"], run.arena, run.goal, "Path decoded from each population")
    axes["path"].plot(
        *run.imagined.between(start, stop).positions.T, color="#c9ccd1", linewidth=7, label="commanded"
    )
    for label, colour in (("grid", GRID), ("vector", VECTOR), ("conjunctive", CONJUNCTIVE)):
        axes["path"].plot(
            *getattr(paths, label).T, ".-", color=colour, linewidth=1, markersize=4, label=label
        )
    axes["path"].legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def frames(run: Run, event: Floats) -> Iterator[tuple[str, Figure]]:
    """Each population's recent spikes, drawn at the places for which their cells stand. The figure is
    reused."""
    start, stop = event
    times = np.arange(start - BEFORE, stop + AFTER, max(FRAME, (stop - start + BEFORE + AFTER) / MAX_FRAMES))
    pixels = run.arena.lattice(run.arena.size.max() / PIXELS)
    shape = len(np.unique(pixels[:, 0])), -1
    names = [*run.names("grid"), "goal_vector", "goal_conjunctive"]
    figure = Figure((13, 13 / len(names) + 0.35))
    panels = []
    for name, axes in zip(names, figure.subplots(1, len(names)), strict=True):
        spikes = run.spikes(name, times[0] - WINDOW, times[-1] + WINDOW)
        spikes = spikes.select(np.unique(spikes.rows))
        activity = window_sums(spikes, _tuning(run, spikes, pixels), times, WINDOW)
        title = name.replace("_", " ")
        if spikes.population.kind == "grid":
            title = f"grid, {100 * run.populations[name].cells['spacing'][0]:.0f} cm"
        draw_arena(axes, run.arena, run.goal, title, ticks=False)
        # The square root keeps the resting bump visible beside the far stronger one of replay.
        scaled = np.sqrt(activity / activity.max(initial=1e-9)).reshape(len(times), *shape).transpose(0, 2, 1)
        image = axes.imshow(scaled[0], origin="lower", extent=extent(run.arena), vmin=0, vmax=1, cmap="magma")
        (marker,) = axes.plot([], [], "o", markerfacecolor="none", markeredgecolor="cyan", markeredgewidth=2)
        panels.append((image, marker, scaled))
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    for index, time in enumerate(times):
        replaying = start <= time <= stop
        for image, marker, scaled in panels:
            image.set_data(scaled[index])
            marker.set_data(*(run.imagined if replaying else run.behaviour).at([time]).T)
        yield f"{1000 * (time - start):+.0f} ms, {'replay' if replaying else 'rest'}", figure


def _tuning(run: Run, spikes: Spikes, places: Floats) -> Floats:
    """How well each cell (rows) matches each place (columns), from 0 to 1."""
    cells = spikes.population.cells
    if spikes.population.kind == "grid":
        if not spikes.cell_count:
            return np.zeros((0, len(places)))
        match = (waves(cells["phase"]) @ waves(torus_of(spikes).phases(places)).conj().T).real
        return np.exp(4 * (match - 3))
    vectors = cells["vector" if "vector" in cells else "channel_vector"]
    return np.exp(-0.5 * (cdist(run.goal - vectors, places) / (0.05 * run.arena.size.max())) ** 2)
