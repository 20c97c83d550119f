"""A sweep's page: curves with intervals, the same as a table, and the runs that failed or were unhealthy."""

from collections.abc import Sequence
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuromodel._util.pages import render
from neuromodel.plots.style import CONJUNCTIVE, GOAL, GRID, REPLAY, STYLE, VECTOR, WALKED
from neuromodel.report.gallery import data_uri
from neuromodel.sweep.description import Sweep
from neuromodel.sweep.folder import write_text
from neuromodel.sweep.plan import shortened
from neuromodel.sweep.results import MEASURES, OWN_SCORES, SHARES

COLOURS = (GRID, VECTOR, CONJUNCTIVE, REPLAY, GOAL, WALKED, "black")
MARKERS = "os^Dv"
MAX_PANELS, MAX_ROWS, ACROSS = 12, 200, 3
# A user's text is never mathematics.
PLOT_STYLE: Any = STYLE | {"text.parse_math": False}


def curves(summary: pd.DataFrame, keys: Sequence[str], measure: str) -> Figure:
    """One measure of a sweep in every condition, with its intervals.

    Parameters
    ----------
    summary
        The sweep's ``summary.csv``.
    keys
        The keys of its grid. The first runs along x, the second makes the lines, and the rest make panels.
    measure
        Such as "success".
    """
    rows = summary[summary["measure"] == measure]
    panels = _groups(rows, keys[2:])[:MAX_PANELS]
    across, down = min(len(panels), ACROSS), -(-len(panels) // ACROSS)
    with rc_context(PLOT_STYLE):
        figure = Figure(figsize=(2 + 3.6 * across, 3.4 * down))
        grid = figure.subplots(down, across, sharey=True, squeeze=False)
        lines = [label for label, _ in _groups(summary, keys[1:2], named=False)]
        handles = {}
        for axes, (title, panel) in zip(grid.flat, panels, strict=False):
            places = _x_axis(axes, summary[keys[0]] if keys else pd.Series(["all runs"], name=""))
            for label, line in _groups(panel, keys[1:2], named=False):
                x = line[keys[0]].map(places).to_numpy(float) if keys else np.zeros(1)
                handles[label] = _draw(axes, x, line, lines.index(label), len(lines), places)
            axes.set_title(title)
            if measure in SHARES:
                axes.set_ylim(-0.03, 1.03)
        for axes in grid.flat[len(panels) :]:
            axes.remove()
        for axes in grid[:, 0]:
            axes.set_ylabel(fill(MEASURES[measure], 30))
        if len(keys) > 1:
            figure.legend(handles.values(), handles, title=keys[1], loc="outside right upper")
    return figure


def write_page(sweep: Sweep, table: pd.DataFrame, summary: pd.DataFrame, path: Path) -> None:
    keys = list(sweep.grid)
    shown = [name for name in dict.fromkeys([*OWN_SCORES, *MEASURES]) if (summary["measure"] == name).any()]
    with rc_context(PLOT_STYLE):
        figures = {MEASURES[name]: data_uri(curves(summary, keys, name), dpi=100) for name in shown}
    page = render(
        "sweep/report.html",
        sweep=sweep,
        keys=keys,
        runs=len(table),
        faults={column: table.dropna(subset=column).to_dict("records") for column in ("error", "health")},
        figures=figures,
        rows=summary[summary["measure"].isin(shown[:1])].head(MAX_ROWS).to_dict("records"),
        limits={"panels": MAX_PANELS, "rows": MAX_ROWS},
        shortened=shortened,
    )
    write_text(page, path)


def _groups(rows: pd.DataFrame, keys: Sequence[str], named: bool = True) -> list[tuple[str, pd.DataFrame]]:
    return [
        ("\n".join(f"{key} = " * named + shortened(v) for key, v in zip(keys, values, strict=True)), group)
        for values, group in (rows.groupby(list(keys), sort=False) if keys else [((), rows)])
    ]


def _x_axis(axes: Axes, column: pd.Series) -> dict[Any, float]:
    """Label the axis, and return each value's place on it: its own if it is a number, or else its rank."""
    values = column.drop_duplicates().tolist()
    numeric = all(type(value) in (int, float) for value in values)
    places = {value: float(value if numeric else rank) for rank, value in enumerate(values)}
    if not numeric or len(values) <= 8:
        axes.set_xticks(list(places.values()), [shortened(value) for value in values])
    axes.set_xlabel(str(column.name))
    axes.margins(x=0.08 if numeric else 0.3)
    return places


def _draw(axes: Axes, x: Any, line: pd.DataFrame, number: int, lines: int, places: dict[Any, float]) -> Any:
    order = np.argsort(x)
    mean, low, high = (line[column].to_numpy(float)[order] for column in ("mean", "low", "high"))
    # Side by side, so that no interval hides another.
    shift = (np.ptp(list(places.values())) or 1) * 0.05 * (number - (lines - 1) / 2) / lines
    joined = all(type(value) in (int, float) for value in places)
    style = MARKERS[number % len(MARKERS)] + "-" * joined
    colour = COLOURS[number % len(COLOURS)]
    return axes.errorbar(
        x[order] + shift, mean, np.array([mean - low, high - mean]), fmt=style, color=colour, elinewidth=1
    )
