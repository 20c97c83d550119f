"""Rate maps and autocorrelograms."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel._util.spans import never
from neuromodel.io.recording import Recording, Spikes
from neuromodel.io.runs.run import Run
from neuromodel.measures import rate_maps as measure
from neuromodel.measures.populations import as_recording, typical_firing
from neuromodel.measures.rate_maps import RateMaps
from neuromodel.measures.replay.events_file import EventsFile
from neuromodel.plots.figures import Drawn, Target, axes_for, cells_of, drawn, in_rows
from neuromodel.plots.spikes import chosen, names_in
from neuromodel.plots.style import WIDTH, shape
from neuromodel.plots.views import View, draw_arena, draw_rates, most_explored, opened, view_at, views
from neuromodel.world.arena import Arena

EXAMPLES = 6
MOST_MAPS = 200


def rate_maps(
    source: Run | Recording | str | Path,
    population: str | None = None,
    cells: Sequence[int | str] | None = None,
    *,
    time: float | None = None,
    ax: Target = None,
) -> Drawn:
    """Draw cells' firing rates over the arena. Each title gives the cell and its peak; white was not visited.

    Parameters
    ----------
    source
        A run or its file, whose exploration is mapped, or a recording, whose running is.
    population
        A run's population, or a kind of cell in a recording. By default "place", or else the first.
    cells
        The ids of a run's cells, or the labels of a recording's. By default six active cells that span the
        ranking by peak rate, so that they are not only the best.
    time
        No map of a run mixes two rooms, or the time before and after a change. This time, s, picks the room
        and the stretch. By default it is the one with most exploration.
    ax
        One Axes, whose space the maps share, or one for each map. By default, a new figure.
    """
    source = opened(source)
    name, *others = chosen(source, population or ("place" if "place" in names_in(source) else None))
    if population and others:
        raise NeuromodelError(
            f"'{population}' is several populations. Choose one of: {', '.join([name, *others])}."
        )
    draw: Callable[[Axes, Floats, str], None]
    if isinstance(source, Run):
        if time is not None and not 0 <= time <= source.duration:
            raise NeuromodelError(f"'time' is {time:g} s. Choose from 0 to {source.duration:g} s.")
        view = most_explored(views(source))[0] if time is None else view_at(views(source), time)
        if not len(view.explored):
            raise NeuromodelError(
                f"{source.path} has no exploration to map{' at that time' * (time is not None)}."
            )
        spikes, draw = source.spikes(name, view.explored.min(), view.explored.max()), view.draw_rates
        if cells is None and (typical := typical_firing(as_recording(source, spikes, view.explored))):
            spikes, maps = typical.sample, typical.maps
        else:
            spikes = spikes.select(
                np.arange(spikes.cell_count)[:MOST_MAPS] if cells is None else _rows(spikes, cells)
            )
            maps = measure.rate_maps(spikes, source.behaviour, view.explored, source.arena)
    elif time is not None:
        raise NeuromodelError(
            "'time' picks a stretch of a run. A recording's maps come from all of its task."
        )
    else:
        spikes, draw = source.cells_of(name), partial(_draw_recorded, source)
        spikes = spikes if cells is None else spikes.select(_rows(spikes, cells))
        maps = _running_maps(source, spikes)
    rows = spanning(maps.rates) if cells is None else _rows(spikes, cells)
    if not len(rows):
        raise NeuromodelError(f"No cell of '{name}' fires enough to have a map. Choose some with 'cells'.")
    down, across = in_rows(len(rows), EXAMPLES)
    size = 1.8 * across, down * (1.7 * shape(source.arena) + 0.5)
    every = axes_for(ax, size, lambda slot: cells_of(slot, down, across)[: len(rows)])
    for row, axes in zip(rows, every, strict=True):
        draw(axes, maps.rates[row], f"{'cell ' * isinstance(source, Run)}{_labels(spikes)[row][-24:]}\n")
    return drawn(every)


def _running_maps(recording: Recording, spikes: Spikes) -> RateMaps:
    from neuromodel.measures.replay.cells import mapped  # Slow to import.
    from neuromodel.measures.replay.motion import Motion

    if not len((motion := Motion.of(recording)).running):
        raise NeuromodelError("The animal never runs, so there are no rate maps. See 'neuromodel inspect'.")
    return mapped(recording, motion, spikes).maps


def _draw_recorded(recording: Recording, axes: Axes, rates: Floats, title: str) -> None:
    draw_rates(axes, recording.arena, rates, title)
    draw_arena(axes, recording.arena, recording.goals, None, ticks=False)


def _labels(spikes: Spikes) -> list[str]:
    table = spikes.population.cells
    return list(map(str, table.get("label", table["id"])))


def _rows(spikes: Spikes, cells: Sequence[int | str]) -> Ints:
    labels = _labels(spikes)
    if isinstance(cells, str) or not np.iterable(cells) or not 0 < len(cells) <= MOST_MAPS:
        raise NeuromodelError(f"'cells' must be a list of 1 to {MOST_MAPS} cells, such as {labels[:2]}.")
    for cell in cells:
        if str(cell) not in labels:
            raise NeuromodelError(f"No cell '{cell}' was recorded. {suggest(str(cell), labels[:MOST_MAPS])}")
    return np.array([labels.index(str(cell)) for cell in cells])


def spanning(rates: Floats) -> Ints:
    """Cells evenly spaced in the ranking by peak rate, highest first."""
    peaks = np.nanmax(rates, axis=(1, 2), initial=0)
    ranked = np.argsort(-peaks, kind="stable")[: np.count_nonzero(peaks)]
    count = min(EXAMPLES, len(ranked))
    return ranked[np.arange(count) * len(ranked) // max(count, 1)]


def saved_maps(file: EventsFile) -> Figure | None:
    """Examples from an events file, with each cell's information, or its gridness if it is a grid cell."""
    rates, centres = file.maps["rate_hz"], file.maps["centre_m"].reshape(-1, 2)
    if not len(rows := spanning(rates)):
        return None
    half = np.ptp(centres, axis=0).max() / max(max(rates.shape[1:]) - 1, 1) / 2
    arena = Arena(centres[0] - half, centres[-1] + half)
    figure = Figure((WIDTH, 2 * shape(arena) + 0.8))
    for place, row in enumerate(rows, 1):
        cell, axes = file.cells.iloc[row], figure.add_subplot(1, EXAMPLES, place)
        bits = f"{cell['information_bits_per_spike']:.1f} bits a spike"
        score = f"gridness {cell['gridness']:.2f}" if cell["kind"] == "grid" else bits
        draw_rates(axes, arena, rates[row], f"{cell['label'][-24:]}\n{score}, ")
        draw_arena(axes, arena, never(), None, ticks=False)
    return figure


def grid_maps(view: View, maps: Mapping[str, RateMaps]) -> Figure:
    """The first sampled cell of each module, beside its autocorrelogram."""
    from neuromodel.measures.gridness import autocorrelogram, grid_score  # Slow to import.

    run, rows = view.run, -(-len(maps) // 4)
    figure = Figure((WIDTH, (1.55 * shape(run.arena) + 0.4) * rows))
    axes = figure.subplots(rows, 8).ravel()
    for index, (name, module) in enumerate(maps.items()):
        spacing = run.populations[name].cells["spacing"][0]
        view.draw_rates(axes[2 * index], module.rates[0], f"{100 * spacing:.0f} cm module, ")
        correlations = autocorrelogram(module.rates[0])
        # A grid needs room for a ring of six fields before its score means anything.
        fits = spacing < 0.6 * run.arena.size.min() and not run.arena.narrower_than(spacing)
        title = f"gridness {grid_score(correlations).gridness:.2f}" if fits else "too wide to score"
        axes[2 * index + 1].imshow(correlations, origin="lower", cmap="RdBu_r", vmin=-1, vmax=1)
        axes[2 * index + 1].set_title(title, fontsize="small")
        axes[2 * index + 1].axis("off")
    for unused in axes[2 * len(maps) :]:
        unused.axis("off")
    return figure
