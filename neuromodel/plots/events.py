"""One candidate event of a recording: its LFP, its sorted raster, its posterior and its null."""

from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize, to_rgb
from matplotlib.gridspec import SubplotSpec

from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel.measures.replay.events_file import EventsFile, read_events
from neuromodel.plots.figures import Drawn, Target, axes_for, cells_of, drawn, figure_of
from neuromodel.plots.pictures import (
    MARGIN,
    NULL_BINS,
    PROBABILITY,
    TESTS,
    TIME,
    UNLIT,
    Picture,
    Pictures,
    Strip,
    to_unit,
)
from neuromodel.plots.spikes import ticks
from neuromodel.plots.style import GRID, INK, SHADE, VECTOR, WALKED, literal


def event(events: EventsFile | str | Path, number: int, *, test: str = "replay", ax: Target = None) -> Drawn:
    """Draw one candidate event of a recording, whether or not it was called replay.

    On the left, against time, are the LFP if there is one, the spikes, and the posterior with the fitted
    path. Cells are sorted by where their fields lie along that path. On the right are the posterior on a map,
    and the score beside its shuffles.

    Parameters
    ----------
    events
        The file that ``neuromodel replay`` or ``save_events`` wrote, or what ``read_events`` returned.
    number
        The event's row in the table of events, as the report shows it.
    test
        Whose shuffles to show: "replay", the test that decides; or on a track "correlation" or "line_fit".
    ax
        One Axes, whose space the panels share, or one for each panel. By default, a new figure.
    """
    pictures = Pictures(read_events(events) if isinstance(events, str | Path) else events)
    strips = pictures.strips
    if not 0 <= number < len(pictures.rows):
        raise NeuromodelError(
            f"There are {len(pictures.rows)} events, numbered from 0, and so no number {number}."
        )
    if test not in (known := [name for name, p in TESTS.items() if f"{p}_order" in pictures.file.events]):
        raise NeuromodelError(f"These events have no test '{test}'. {suggest(test, known)}")
    shown, row = pictures.of(number, test), pictures.rows[number]
    heights = ([2, 4] if shown.lfp else [5]) + [6 / len(strips)] * len(strips)

    def cut(slot: SubplotSpec) -> list[SubplotSpec]:
        left, right = cells_of(slot, 1, 2, width_ratios=[1.1, 1])
        plan, below = cells_of(right, 2, 1, height_ratios=[2.4, 1])
        return [
            *cells_of(left, len(heights), 1, height_ratios=heights),
            plan,
            *cells_of(below, 1, len(shown.nulls)),
        ]

    every = axes_for(ax, (9.5, 5.4), cut)
    timed, (plan, *nulls) = every[: len(heights)], every[len(heights) :]
    _against_time(timed, strips, shown)
    timed[0].set_title(
        literal("\n".join(pictures.heading(number).rsplit(": ", 1))), loc="left", fontsize="medium"
    )
    _plan(plan, pictures, shown, (row["animal_x_m"], row["animal_y_m"]))
    for axes, null in zip(nulls, shown.nulls, strict=True):
        axes.stairs(
            null["counts"], np.histogram_bin_edges([], NULL_BINS, null["range"]), fill=True, color=WALKED
        )
        axes.axvline(null["score"], color=VECTOR, linewidth=2)
        axes.set(xlabel=null["label"], yticks=[])
        axes.set_title(null["title"], fontsize="small")
        axes.spines["left"].set_visible(False)
    return drawn(every)


def _against_time(every: list[Axes], strips: list[Strip], shown: Picture) -> None:
    *above, raster = every[: -len(strips)]
    for axes in (*above, raster):
        axes.axvspan(0, shown.duration, color=SHADE, linewidth=0)
    if shown.lfp:
        times, *traces = shown.lfp
        for trace, level, height, colour in zip(traces, (0.45, 0), (1, 0.4), (INK, GRID), strict=False):
            above[0].plot(times, level + height * to_unit(trace), color=colour, linewidth=0.6)
        above[0].set(yticks=[0.95, 0.2][: len(traces)], yticklabels=["LFP", "ripple"][: len(traces)])
        above[0].tick_params("y", length=0)
        above[0].spines["left"].set_visible(False)
    ticks(raster, shown.spike_times, shown.spike_ranks + 1, 0.8, INK)
    raster.set(ylabel="cell, by field", ylim=(0.3, shown.spike_ranks.max(initial=0) + 1.7))
    raster.locator_params("y", integer=True)
    for axes, strip, posterior in zip(every[-len(strips) :], strips, shown.strips, strict=True):
        mesh = axes.pcolormesh(
            shown.windows, strip.edges, posterior.T, cmap=PROBABILITY, vmin=0, rasterized=True
        )
        key = axes.inset_axes((1.02, 0.1, 0.025, 0.8))
        axes.figure.colorbar(mesh, key, ticks=[0, posterior.max()], format="%.2g").set_label(
            "probability", labelpad=-14
        )
        path = np.insert([shown.fit["time"], shown.fit[strip.column]], shown.leaps(strip), np.nan, axis=1)
        axes.plot(*path, ".-", color=VECTOR, linewidth=1, markersize=3)
        axes.set_ylabel(strip.label)
        if len(strip.parts) > 1:
            named = [part for part in strip.parts if part[2] - part[1] > np.ptp(strip.edges) / 18]
            middles = [(low + high) / 2 for _, low, high in named]
            axes.set_yticks(middles, [literal(part[0]) for part in named], fontsize="x-small")
            axes.set_yticks([high for _, _, high in strip.parts], minor=True)
            axes.grid(axis="y", which="minor", color=UNLIT, linewidth=0.6)
            axes.tick_params("y", which="major", length=0)
            axes.set_ylabel(f"track ({np.ptp(strip.edges):.1f} m in all)")
    for axes in every:
        axes.set_xlim(-MARGIN, shown.duration + MARGIN)
        axes.tick_params(labelbottom=axes is every[-1])
    every[-1].set_xlabel("time (ms)")
    figure_of(raster).align_ylabels(every)


def _plan(axes: Axes, pictures: Pictures, shown: Picture, animal: tuple[float, float]) -> None:
    centres, side, _ = pictures.plan
    scale = ScalarMappable(Normalize(0, shown.duration), colormaps[TIME])
    hues = scale.to_rgba((shown.windows[1:] + shown.windows[:-1])[shown.when] / 2)[:, :3]
    colours = to_rgb(UNLIT) + (hues - to_rgb(UNLIT)) * shown.brightness[:, None]
    order = np.argsort(shown.brightness)
    squares = centres[order, None] + side / 2 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    axes.add_collection(
        PolyCollection(list(squares), facecolors=colours[order], edgecolors="face", linewidths=0.2)
    )
    axes.plot(shown.fit["x_m"], shown.fit["y_m"], "-o", color=INK, linewidth=0.8, markevery=[0], markersize=3)
    axes.plot(*animal, "^", color="white", markeredgecolor="black", markersize=7)
    axes.set(xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect("equal", adjustable="datalim")
    axes.locator_params(nbins=5)
    axes.figure.colorbar(scale, axes.inset_axes((1.03, 0.2, 0.03, 0.6)), label="time (ms)")
