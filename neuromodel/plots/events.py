"""One candidate event of a recording: its LFP, its sorted raster, its posterior and its null."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize, to_rgb
from matplotlib.gridspec import SubplotSpec
from scipy import sparse

from neuromodel._util.arrays import Bools, Floats, Ints
from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel.measures.replay.events_file import EventsFile, read_events
from neuromodel.plots.figures import Drawn, Target, axes_for, cells_of, drawn, figure_of
from neuromodel.plots.spikes import ticks
from neuromodel.plots.style import GRID, INK, SHADE, VECTOR, WALKED, literal

MARGIN = 50.0
"""Milliseconds shown on each side of an event."""
SQUARES = 40
"""Along the longer side of an open field's plan."""
NULL_BINS = 20
PROBABILITY, TIME, UNLIT = "bone_r", "plasma", "#e6e8eb"
TESTS = {"replay": "p", "correlation": "p_correlation", "line_fit": "p_line"}
"""How the names of each test's two p-values begin."""
NULLS = {"order": "order shuffled", "identity": "cells shuffled"}


@dataclass(frozen=True, eq=False)
class Strip:
    """One axis of position, along which a posterior is shown against time."""

    label: str
    column: str
    """Of the fitted path."""
    edges: Floats
    rows: Ints
    """For each of the decoder's bins, its row here."""
    parts: list[tuple[str, float, float]]
    """The name and the two ends of each stretch of a track."""


@dataclass(frozen=True, eq=False)
class Picture:
    """What is drawn of one event. Times are in milliseconds from its start."""

    duration: float
    spike_times: Floats
    spike_ranks: Ints
    lfp: list[Floats] | None
    """Times, the trace, and its ripple band unless it is sampled too slowly for that."""
    windows: Floats
    strips: list[Floats]
    """For each strip, the posterior, of shape (windows, rows)."""
    fit: dict[str, Floats]
    brightness: Floats
    """For each square of the plan, from 0 to 1: its highest probability, beside the best of that window."""
    when: Ints
    """For each square, that window."""
    nulls: list[dict[str, Any]]

    def leaps(self, strip: Strip) -> Ints:
        """Where the fitted path passes to a stretch of the track that is drawn elsewhere."""
        steps = np.hypot(np.diff(self.fit["x_m"]), np.diff(self.fit["y_m"]))
        return 1 + np.flatnonzero(np.abs(np.diff(self.fit[strip.column])) > 1.5 * steps + 0.05)


@dataclass(frozen=True, eq=False)
class Pictures:
    """The events of one file, as both Matplotlib and the report's browser draw them."""

    file: EventsFile

    @property
    def space(self) -> Mapping[str, Any]:
        """The bins of the posteriors."""
        if self.file.space is None:
            raise NeuromodelError(
                "This file is from before posteriors were kept. Run 'neuromodel replay' again."
            )
        return self.file.space

    @cached_property
    def strips(self) -> list[Strip]:
        """A track has one. An open field has two, for x and y."""
        space, size = self.space, self.space["bin_size_m"]
        if "linear_m" in space:
            along, edge = space["linear_m"], space["edge"]
            order = np.argsort(along)
            middles = (along[order][1:] + along[order][:-1]) / 2
            edges = np.concatenate([[along.min() - size / 2], middles, [along.max() + size / 2]])
            rows = np.argsort(order)
            parts = [
                (str(name), edges[rows[edge == number].min()], edges[rows[edge == number].max() + 1])
                for number, name in enumerate(space["edge_names"])
                if (edge == number).any()
            ]
            return [Strip("along the track (m)", "linear_m", edges, rows, parts)]
        low, side, squares = self._lattice
        return [
            Strip(f"{axis} (m)", f"{axis}_m", start + side * np.arange(rows.max() + 2), rows, [])
            for axis, start, rows in zip("xy", low, squares.T, strict=True)
        ]

    @cached_property
    def _lattice(self) -> tuple[Floats, float, Ints]:
        """Its corner, the side of a square, and the square of each bin. Bins are pooled in whole numbers."""
        centres, size = self.space["centre_m"], float(self.space["bin_size_m"])
        low, side = (
            centres.min(axis=0) - size / 2,
            size * (1 + np.ptp(centres, axis=0).max() / size // SQUARES),
        )
        return low, side, ((centres - low) / side).astype(int)

    @cached_property
    def plan(self) -> tuple[Floats, float, Ints]:
        """The centres of the squares that make up the map, their side, and the square of each bin."""
        low, side, squares = self._lattice
        if "linear_m" in self.space:
            return self.space["centre_m"], side, np.arange(len(squares))
        used, owners = np.unique(squares, axis=0, return_inverse=True)
        return low + side * (used + 0.5), side, owners.ravel()

    @cached_property
    def _sums(self) -> list[sparse.csr_array]:
        groups = [*(strip.rows for strip in self.strips), self.plan[2]]
        return [sparse.csr_array((np.ones(len(own)), (own, np.arange(len(own))))) for own in groups]

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        return list(self.file.events.to_dict("records"))

    def heading(self, number: int) -> str:
        row, alpha = self.rows[number], self.file.summary["analysis"]["alpha"]
        ordered = row["p_order"] <= alpha and row["p_identity"] <= alpha
        verdict = "replay" if row["replay"] else "not replay" + " (too little unbroken travel)" * ordered
        words = [
            row[key] for key in ("kind", "direction", "route") if row.get(key) not in (None, "", "unclear")
        ]
        epoch = f", in {row['epoch']}" * bool(row["epoch"])
        return f"Event {number} at {row['start_s']:.2f} s{epoch}: {', '.join([verdict, *words])}"

    def of(self, number: int, test: str = "replay") -> Picture:
        file, row = self.file, self.rows[number]

        def since(times: Any) -> Floats:
            return 1000 * (np.asarray(times) - row["start_s"])

        def shown(times: Floats) -> Bools:
            return np.abs(times - duration / 2) <= duration / 2 + MARGIN

        duration, spikes, order = float(since(row["stop_s"])), file.spikes(number), file.cell_order(number)
        decoded, path = file.posterior(number), file.fit(number)
        assert spikes is not None and order is not None and decoded and path is not None  # As it has a space.
        if lfp := list(file.lfp(number) or ()):
            lfp = [own[shown(since(lfp[0]))] for own in (since(lfp[0]), *lfp[1:]) if np.isfinite(own).all()]
        ranks = np.full(len(file.cells), -1)
        ranks[order] = np.arange(len(order))
        ranks = ranks[spikes["cell"].to_numpy()]
        times, (windows, posterior) = since(spikes["time_s"]), decoded
        kept = (ranks >= 0) & shown(times)
        *strips, plan = ((pool @ posterior.T).T for pool in self._sums)
        # A window that says little stays faint: its best square is dimmed by how flat its posterior is.
        best = plan.max(axis=1, keepdims=True)
        plan = plan / np.sqrt(np.maximum(best * best.max(), 1e-24))
        fit = {str(name): values.to_numpy() for name, values in path.items()}
        fit["time"], run = since(fit["time_s"]), file.nulls(number)
        nulls = [
            _null(title, row, p, *run[p])
            for name, title in NULLS.items()
            if (p := f"{TESTS[test]}_{name}") in run
        ]
        return Picture(
            duration,
            times[kept],
            ranks[kept],
            lfp if lfp and len(lfp[0]) > 1 else None,
            since(windows),
            strips,
            fit,
            plan.max(axis=0),
            plan.argmax(axis=0),
            nulls,
        )


def _null(title: str, row: dict[str, Any], p: str, name: str, quantiles: Floats) -> dict[str, Any]:
    score = row[name]
    low, high = min(quantiles.min(), score), max(quantiles.max(), score)
    counts, edges = np.histogram(quantiles, NULL_BINS, (low, high))
    label = name.removesuffix("_m").replace("_", " ") + " (m)" * name.endswith("_m")
    title = f"{title}: p = {row[p]:.2g}"
    return {
        "title": title,
        "label": label,
        "score": score,
        "counts": counts.tolist(),
        "range": edges[[0, -1]],
    }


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
        along = shown.fit[strip.column]
        leaps = shown.leaps(strip)
        axes.plot(
            *(np.insert(v, leaps, np.nan) for v in (shown.fit["time"], along)),
            ".-",
            color=VECTOR,
            linewidth=1,
            markersize=3,
        )
        axes.set_ylabel(strip.label)
        if len(strip.parts) > 1:
            named = [part for part in strip.parts if part[2] - part[1] > np.ptp(strip.edges) / 18]
            middles, names = (
                [(low + high) / 2 for _, low, high in named],
                [literal(part[0]) for part in named],
            )
            axes.set_yticks(middles, names, fontsize="x-small")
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


def to_unit(trace: Floats) -> Floats:
    """From 0 at its lowest to 1 at its highest."""
    return (trace - trace.min()) / (np.ptp(trace) or 1)
