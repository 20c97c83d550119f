"""A trip away from home, and the way back."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuromodel._util.arrays import Floats
from neuromodel._util.spans import intersection, within
from neuromodel.io.runs.run import Run
from neuromodel.measures.escapes import departure, home_errors
from neuromodel.plots.spikes import shade
from neuromodel.plots.style import FAILED, GRID, REPLAY, VECTOR, WALKED, WIDTH, shape
from neuromodel.plots.views import View, recorded

MAX_POINTS = 2000
CYCLE = 0.125
"""The vector is decoded once in a theta cycle of so many seconds."""


def trip(view: View, escape: Floats) -> Figure:
    """``view`` is the one in which the escape ends."""
    run, decoded = view.run, recorded(view.run, "goal_vector")
    left = departure(run, escape[0])
    outward = intersection(run.epochs("explore"), [left, escape[0]])
    figure = Figure((WIDTH if decoded else WIDTH / 3, 3.8 * shape(run.arena) + 0.8))
    axes = figure.subplots(1, 1 + decoded, width_ratios=[1, 2][: 1 + decoded], squeeze=False)[0]
    view.draw(axes[0], view.titled("outward path and escape"))
    axes[0].plot(*view.path(outward).T, color=WALKED, linewidth=0.8, alpha=0.7)
    home = view.path(escape[None])
    axes[0].plot(*home.T, "-o", color=GRID, linewidth=2.2, markevery=[0], markersize=5)
    axes[0].plot(*run.behaviour.at(escape[1:]).T, "X", color=FAILED, markersize=8, zorder=10)
    if decoded:
        _errors(axes[1], run, left, np.vstack([outward, escape]))
    return figure


def _errors(axes: Axes, run: Run, left: float, walking: Floats) -> None:
    start, stop = walking[-1]
    times = np.arange(left, stop, max(CYCLE, (stop - left) / MAX_POINTS))
    # In and around a replay, the vector cells stand for the imagined position.
    clear = within(times - CYCLE, walking) & within(times + CYCLE, walking)
    errors = np.where(clear, home_errors(run, times), np.nan)
    shade(axes, intersection(run.replays(), [left, start]), REPLAY, 0.35, "replay")
    shade(axes, walking[-1:], GRID, label="escape")
    axes.plot(times, 100 * errors, color=VECTOR, linewidth=1.2)
    axes.set(xlim=(left, stop), xlabel="time (s)", ylabel="error (cm)")
    axes.set_ylim(0, max(10, 1.05 * np.nanmax(100 * errors, initial=0)))
    axes.set_title("Error of the vector home, decoded while walking", loc="left")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderpad=0)
