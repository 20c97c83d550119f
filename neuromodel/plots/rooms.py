"""Replay between rooms, and place cells from one room to another."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from neuromodel._util.arrays import Floats
from neuromodel.io.runs.run import Run
from neuromodel.measures.fields import strong_fields, with_bursts
from neuromodel.measures.populations import as_recording
from neuromodel.plots.imagined import raster_row
from neuromodel.plots.style import GRID, VECTOR, WIDTH, shape
from neuromodel.plots.views import View

RINGS = {
    "room": ("Room cells:\nwhich room", GRID),
    "room_vector": ("Room-vector cells:\nrooms to the goal", VECTOR),
}
EXAMPLES = 6
MARGIN = 0.1


def rings(run: Run, names: Sequence[str], event: Floats) -> Figure:
    figure, rooms = Figure((WIDTH, 0.4 + 1.9 * len(names))), run.world.rooms
    rows = figure.subplots(len(names), sharex=True, squeeze=False)[:, 0]
    for name, axes in zip(names, rows, strict=True):
        spikes = run.spikes(name, event[0] - MARGIN, event[1] + MARGIN)
        # The ring is cut between two rooms, so that no resting bump is split.
        heights = (spikes.population.cells["room"][spikes.rows] + 0.5) % rooms - 0.5
        raster_row(axes, event, spikes.times, heights, *RINGS[name])
        axes.set(ylim=(-0.5, rooms - 0.5), yticks=range(rooms))
    rows[-1].set(xlabel="time from the start of the replay (ms)")
    rows[-1].set_xlim(-1000 * MARGIN, 1000 * (event[1] - event[0] + MARGIN))
    return figure


def remapped(pair: Sequence[View]) -> Figure | None:
    """A random sample of the place cells with a field in both rooms, if there are enough to fill a row."""
    run = pair[0].run
    spikes = with_bursts(run.spikes("place"), *(view.explored for view in pair))
    if spikes.cell_count < EXAMPLES:
        return None
    found = [strong_fields(as_recording(run, spikes, view.explored)) for view in pair]
    both = np.flatnonzero(np.isfinite([own.centres for own in found]).all(axis=(0, 2)))
    if len(both) < EXAMPLES:
        return None
    picks = np.random.default_rng(0).choice(both, EXAMPLES, replace=False)
    figure = Figure((WIDTH, 2 * (2 * shape(run.arena) + 0.3)))
    for view, own, row in zip(pair, found, figure.subplots(2, EXAMPLES), strict=True):
        for pick, axes in zip(picks, row, strict=True):
            view.draw_rates(axes, own.maps.rates[pick])
        row[0].set_ylabel(view.title)
    return figure
