"""A stretch of rest as a lab would show it: the LFP, a raster beneath, and the path decoded from each
ripple."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.gridspec import SubplotSpec

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel.io.runs.run import Run
from neuromodel.measures.co_replay import WINDOW, decode_replays, grid_position
from neuromodel.measures.lfp.ripples import ripple_band
from neuromodel.plots.figures import Drawn, Target, axes_for, cells_of, drawn
from neuromodel.plots.imagined import decodable
from neuromodel.plots.spikes import shade, ticks
from neuromodel.plots.style import INK, KINDS, REPLAY, VECTOR, WIDTH
from neuromodel.plots.views import as_run, recorded, view_at, views
from neuromodel.settings.signals import RippleSettings

MOST_EVENTS, CELLS = 6, 120
SHORTEST = 3 * WINDOW


def drawable(run: Run) -> bool:
    return run.has("lfp") and recorded(run, *run.names("grid")) and bool(len(_events(run)))


def ripples(
    run: Run | str | Path, *, start: float | None = None, seconds: float = 5.0, ax: Target = None
) -> Drawn:
    """Draw the LFP and a raster of hippocampal cells, with the path of each replay decoded from grid cells.

    Parameters
    ----------
    run
        A run of the spiking agent that has a replay, or its file.
    start
        When the stretch begins, s. By default, so that it holds the most replays.
    seconds
        Its length.
    ax
        One Axes, whose space the panels share. By default, a new figure.
    """
    run = as_run(run)
    if not drawable(run):
        raise NeuromodelError(
            f"{run.path} needs an LFP, a replay and the spikes of grid cells for this plot."
        )
    events = _events(run)
    if start is None:
        held = np.searchsorted(events[:, 1], events[:, 0] + 0.92 * seconds) - np.arange(len(events))
        start = max(events[np.minimum(held, MOST_EVENTS).argmax(), 0] - 0.04 * seconds, 0)
    stop = min(start + seconds, run.duration)
    if not (lfp := run.lfp(start - 1, stop + 1)) or not 0 <= start < stop:
        raise NeuromodelError(
            f"Nothing lies from {start:g} to {stop:g} s. Choose from 0 to {run.duration:g} s."
        )
    shown = events[(events[:, 0] >= start) & (events[:, 1] <= stop)][:MOST_EVENTS]

    def cut(slot: SubplotSpec) -> list[SubplotSpec]:
        top, bottom = cells_of(slot, 2, 1, height_ratios=[2.1, 1])
        return [*cells_of(top, 3, 1, height_ratios=[1, 0.6, 2.2]), *cells_of(bottom, 1, max(len(shown), 1))]

    wide, band, spikes, *plans = every = axes_for(ax, (WIDTH, 7.5), cut)
    part = lfp.between(start, stop)
    wide.plot(part.times, 1e3 * part.samples, color=INK, linewidth=0.5)
    band.plot(part.times, 1e3 * ripple_band(lfp, start, stop, RippleSettings()), color=INK, linewidth=0.5)
    wide.set_ylabel("LFP (mV)")
    band.set_ylabel("ripple\nband")
    _raster(spikes, run, start, stop)
    for axes in (wide, band, spikes):
        shade(axes, run.epochs("replay"), REPLAY)
        axes.set_xlim(start, stop)
        axes.tick_params(labelbottom=axes is spikes)
    plans[0].set_visible(bool(len(shown)))
    for number, (event, plan) in enumerate(zip(shown, plans, strict=False), 1):
        wide.text(
            event.mean(), 1, str(number), transform=wide.get_xaxis_transform(), ha="center", va="bottom"
        )
        _path(plan, run, event, f"{number}: {1000 * np.ptp(event):.0f} ms")
    plans[0].set_ylabel("grid cells: dark to light\nvector cells: orange")
    return drawn(every)


def _events(run: Run) -> Floats:
    events = run.epochs("replay")
    return events[np.diff(events)[:, 0] >= SHORTEST]


def _raster(axes: Axes, run: Run, start: float, stop: float) -> None:
    rng, height = np.random.default_rng(0), 0
    for kind in ("conjunctive", "place"):
        names = [name for name in run.names(kind) if recorded(run, name)]
        if found := [run.spikes(name, start, stop) for name in names]:
            spikes = max(found, key=lambda own: len(own.times))
            spikes = spikes.select(rng.permutation(np.unique(spikes.rows))[:CELLS])
            ticks(
                axes, spikes.times, height + rng.permutation(spikes.cell_count)[spikes.rows], 1.5, KINDS[kind]
            )
            axes.text(
                1.005,
                height + CELLS / 2,
                kind,
                color=KINDS[kind],
                transform=axes.get_yaxis_transform(),
                rotation=-90,
                va="center",
            )
            height += CELLS
    axes.set(xlabel="time (s)", ylabel="hippocampal cells", ylim=(-1, height + 1))


def _path(axes: Axes, run: Run, event: Floats, title: str) -> None:
    view = view_at(views(run), event[0])
    view.draw(axes, title, ticks=False)
    carried = [name for name in view.objects if event[0] in run.replays(name)[:, 0] and decodable(run, name)]
    if carried:
        paths = decode_replays(run, event[None], carried[0])
        axes.plot(*paths.vector.T, ".", color=VECTOR, markersize=3)
    points = paths.grid if carried else grid_position(run, np.arange(event[0], event[1], WINDOW / 4), WINDOW)
    axes.scatter(points[:, 0], points[:, 1], c=np.arange(len(points)), cmap="viridis", s=12, zorder=3)
