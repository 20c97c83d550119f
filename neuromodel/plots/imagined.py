"""One replay: its spikes, its decoded path, and the bumps frame by frame."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.torus import waves
from neuromodel.io.recording import Spikes
from neuromodel.io.runs.run import Run
from neuromodel.measures.co_replay import STEP, WINDOW, decode_replays, room_shift
from neuromodel.measures.decoding import torus_of, window_sums
from neuromodel.plots.figures import Drawn, Target, axes_for, cells_of, drawn
from neuromodel.plots.style import KINDS, SHADE, WIDTH, extent, shape, spoken
from neuromodel.plots.views import View, as_run, recorded, view_at, views

BEFORE, AFTER = 0.06, 0.1
FRAME = 0.01
MAX_FRAMES = 60
PIXELS = 48


def taking_part(view: View, name: str, event: Floats) -> list[Spikes]:
    """The cells that fired about the event, for each recorded population. Place cells must fire within it."""
    run, (start, stop), found = view.run, event, []
    own = [f"{name}_vector", f"{name}_conjunctive"] * (name in view.objects)
    for population in (*run.names("grid"), *own, "place"):
        if recorded(run, population):
            spikes = run.spikes(population, start - BEFORE - WINDOW, stop + AFTER + WINDOW)
            if population != "place" or len(spikes.between(start, stop).times):
                found.append(spikes.select(np.unique(spikes.rows)))
    return found


def raster_row(
    axes: Axes, event: Floats, times: Floats, heights: Floats | Ints, label: str, colour: str
) -> None:
    axes.axvspan(0, 1000 * (event[1] - event[0]), color=SHADE)
    axes.plot(1000 * (times - event[0]), heights, "|", color=colour, markersize=1.8)
    axes.set_ylabel(label)


def replay(run: Run | str | Path, number: int | None = None, *, ax: Target = None) -> Drawn:
    """Draw one of a run's replays: a raster for each kind of cell, and the path decoded from each.

    Cells are ordered by when the imagined path passes their field. That comes from their tuning, and not from
    the spikes on show. For an event that was found in a recording, use ``event``.

    Parameters
    ----------
    run
        A run with a replay, or its file.
    number
        The replay's row in ``run.epochs("replay")``. By default, a typical one: that of median length.
    ax
        One Axes, whose space the panels share, or one for each raster and then one for the path. By default,
        a new figure.
    """
    run = as_run(run)
    name, event = typical(run) if number is None else _numbered(run, number)
    view = view_at(views(run), event[0])
    # The last grid module stands for them all.
    rows = list({spikes.population.kind: spikes for spikes in taking_part(view, name, event)}.values())

    def cut(slot: SubplotSpec) -> list[SubplotSpec]:
        left, right = cells_of(slot, 1, 2, width_ratios=[1.5, 1])
        return [*cells_of(left, len(rows), 1), right]

    *rasters, plan = every = axes_for(ax, (11, 4.6), cut) if rows else axes_for(ax, (5.5, 4.4))
    start, stop = event
    commanded = run.imagined.at(np.arange(start, stop, STEP))
    for spikes, axes in zip(rows, rasters, strict=True):
        kind = spikes.population.kind
        rank = np.argsort(np.argsort(_tuning(view, name, spikes, commanded).argmax(axis=1), kind="stable"))
        label = f"{kind}\ncells" if kind != "grid" else _title(view, spikes).replace(", ", " cells,\n")
        raster_row(axes, event, spikes.times, rank[spikes.rows], label.capitalize(), KINDS[kind])
        axes.set_xlim(-1000 * BEFORE, 1000 * (stop - start + AFTER))
        axes.tick_params(labelbottom=axes is rasters[-1])
    if rasters:
        rasters[-1].set_xlabel("time from the start of the imagined motion (ms)")
    decoded = decodable(run, name) and stop - start >= WINDOW and name in view.objects
    paths = decode_replays(run, event[None], name) if decoded else None
    view.draw(plan, view.titled("path decoded from each population" if paths else "imagined path"))
    plan.plot(*run.imagined.between(start, stop).positions.T, color="#c9ccd1", linewidth=7, label="imagined")
    for kind in ("grid", "vector", "conjunctive") if paths else ():
        plan.plot(*getattr(paths, kind).T, ".-", color=KINDS[kind], linewidth=1, markersize=4, label=kind)
    plan.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return drawn(every)


def long_replays(run: Run) -> dict[str, Floats]:
    """For each object that has any, the replays that are long enough to decode and in whose room it stood."""
    found = {}
    for name in run.world.objects:
        events = run.replays(name)
        there = np.isfinite(run.object_position(name, events[:, 0])[:, 0])
        if len(events := events[there & (np.diff(events)[:, 0] >= 2 * WINDOW)]):
            found[name] = events
    return found


def typical(run: Run) -> tuple[str, Floats]:
    """The object and the replay of median length: of the goal, or else of the first with recorded cells."""
    if not (choices := long_replays(run)):
        return _numbered(run, 0)
    name = min(choices, key=lambda name: not recorded(run, f"{name}_vector"))
    return name, choices[name][
        np.argsort(np.diff(choices[name])[:, 0], kind="stable")[len(choices[name]) // 2]
    ]


def _numbered(run: Run, number: int) -> tuple[str, Floats]:
    events = run.epochs("replay")
    if not -len(events) <= number < len(events):
        raise NeuromodelError(f"{run.path} has {len(events)} replays, and so no number {number}.")
    event = events[number]
    carried = [name for name in run.world.objects if event[0] in run.replays(name)[:, 0]]
    return min(carried, key=lambda name: np.isnan(run.object_position(name, event[:1])).any()), event


def decodable(run: Run, name: str) -> bool:
    return recorded(run, *run.names("grid")) and recorded(run, f"{name}_vector", f"{name}_conjunctive")


def frames(
    view: View, name: str, event: Floats, parts: Sequence[Spikes]
) -> Iterator[tuple[str, NDArray[np.uint8]]]:
    """Each population's recent spikes, drawn at the places for which their cells stand. The pixels are
    reused."""
    run, (start, stop) = view.run, event
    times = np.arange(start - BEFORE, stop + AFTER, max(FRAME, (stop - start + BEFORE + AFTER) / MAX_FRAMES))
    pixels = run.arena.tiles(run.arena.size.max() / PIXELS)
    lattice = len(times), len(np.unique(pixels[:, 0])), -1
    width = WIDTH / max(len(parts), 5)
    figure = Figure((width * len(parts), width * shape(run.arena) + 0.3), dpi=90)
    panels = []
    for spikes, axes in zip(parts, figure.subplots(1, len(parts), squeeze=False)[0], strict=True):
        activity = window_sums(spikes, _tuning(view, name, spikes, pixels), times, WINDOW)
        view.draw(axes, _title(view, spikes), ticks=False)
        axes.title.set_fontsize(10)
        # The square root keeps the resting bump visible beside the far stronger one of replay.
        scaled = np.sqrt(activity / activity.max(initial=1e-9)).reshape(lattice).transpose(0, 2, 1)
        for wall in (*axes.lines[: len(view.layout.arena.walls)], *axes.collections):
            wall.set_color("white")
        image = axes.imshow(scaled[0], "magma", origin="lower", extent=extent(run.arena), vmin=0, vmax=1)
        (marker,) = axes.plot([], [], "o", markerfacecolor="none", markeredgecolor="cyan", markeredgewidth=2)
        panels.append((axes, image, marker, scaled))
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    for index, time in enumerate(times):
        replaying = start <= time <= stop
        for axes, image, marker, scaled in panels:
            image.set_data(scaled[index])
            marker.set_data(*(run.imagined if replaying else run.behaviour).at([time]).T)
            # Far faster than drawing the figure again.
            for artist in (image, *axes.collections, *axes.texts, *axes.lines):
                axes.draw_artist(artist)
        label = f"{1000 * (time - start):+.0f} ms, {'replay' if replaying else 'rest'}"
        yield label, np.asarray(canvas.buffer_rgba())


def _title(view: View, spikes: Spikes) -> str:
    cells = view.run.populations[spikes.population.name].cells
    return (
        f"grid, {100 * cells['spacing'][0]:.0f} cm" if "spacing" in cells else spoken(spikes.population.name)
    )


def _tuning(view: View, name: str, spikes: Spikes, places: Floats) -> Floats:
    """How well each cell (rows) matches each place (columns), from 0 to 1."""
    run, cells = view.run, spikes.population.cells
    if not spikes.cell_count:
        return np.zeros((0, len(places)))
    if spikes.population.kind == "grid":
        return _grid_match(view, spikes, cells["phase"], places)
    if spikes.population.kind == "place":
        features = run.arrays("world/scenery")["position"][view.room]
        tuning = _near(features[cells["feature"]], places, np.sqrt(run.arena.size.prod() / len(features)))
        for module in np.unique(cells["module"]):
            if recorded(run, grid := f"grid_{module}"):
                own = cells["module"] == module
                tuning[own] *= _grid_match(view, run.spikes(grid, 0, 0), cells["phase"][own], places)
        return tuning
    vectors = cells["vector" if "vector" in cells else "channel_vector"]
    return _near(view.objects[name] - vectors, places, 0.05 * run.arena.size.max())


def _grid_match(view: View, grid: Spikes, phases: Floats, places: Floats) -> Floats:
    shift = room_shift(view.run, view.room, grid.population.cells["module"][0])
    expected = waves(torus_of(grid).phases(places + shift))
    return np.exp(4 * ((waves(phases) @ expected.conj().T).real - 3))


def _near(centres: Floats, places: Floats, width: float) -> Floats:
    return np.exp(-0.5 * cdist(centres, places, "sqeuclidean") / width**2)
