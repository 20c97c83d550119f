"""What is shown of a candidate event, for both Matplotlib and the report's browser to draw."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from neuromodel._util.arrays import Bools, Floats, Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel.measures.replay.events_file import EventsFile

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
    """For each square of the plan, from 0 to 1: how probable it is in the window that favours it most."""
    when: Ints
    """For each square, that window."""
    nulls: list[dict[str, Any]]

    def leaps(self, strip: Strip) -> Ints:
        """Where the fitted path passes to a stretch of the track that is drawn elsewhere."""
        steps = np.hypot(np.diff(self.fit["x_m"]), np.diff(self.fit["y_m"]))
        return 1 + np.flatnonzero(np.abs(np.diff(self.fit[strip.column])) > 1.5 * steps + 0.05)


@dataclass(frozen=True, eq=False)
class Pictures:
    """The events of one file."""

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
        low = centres.min(axis=0) - size / 2
        side = size * (1 + np.ptp(centres, axis=0).max() / size // SQUARES)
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
    values = np.append(quantiles, score).astype(float)
    margin = 0.03 * np.ptp(values) + 1e-3  # Every shuffle may score alike.
    counts, edges = np.histogram(values[:-1], NULL_BINS, (values.min() - margin, values.max() + margin))
    label = name.removesuffix("_m").replace("_", " ") + " (m)" * name.endswith("_m")
    title = f"{title}: p = {row[p]:.2g}"
    return {
        "title": title,
        "label": label,
        "score": score,
        "counts": counts.tolist(),
        "range": edges[[0, -1]],
    }


def to_unit(trace: Floats) -> Floats:
    """From 0 at its lowest to 1 at its highest."""
    return (trace - trace.min()) / (np.ptp(trace) or 1)
