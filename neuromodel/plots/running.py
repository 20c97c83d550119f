"""How the trials went."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from neuromodel._util.errors import NeuromodelError
from neuromodel.io.runs.run import Run
from neuromodel.measures.probes import DETOUR_LIMIT
from neuromodel.measures.trials import from_memory, score_trials
from neuromodel.plots.figures import Drawn, Panel, Target, side_by_side
from neuromodel.plots.style import FAILED, GRID, WALKED
from neuromodel.plots.views import View, as_run, views


def trials(run: Run | str | Path, *, ax: Target = None) -> Drawn:
    """Draw the path of each trial from its start, a dot: blue if it succeeded, and orange if it failed.

    A trial in which the agent could not know where to go is grey. There is a panel for each state of a world
    that changed.

    Parameters
    ----------
    run
        A run with a phase of trials, or its file.
    ax
        One Axes, whose space the panels share, or one for each panel. By default, a new figure.
    """
    if (table := score_trials(run := as_run(run))).empty:
        raise NeuromodelError(f"{run.path} has no trials. Add a 'trials' phase to its experiment.")
    return side_by_side(list(routes(views(run), table)), run.arena, ax)


def routes(every: list[View], table: pd.DataFrame) -> Iterator[Panel]:
    for view in every:
        if len(own := table[view.holds(table["start"].to_numpy())]):
            yield partial(_routes, view, own)


def detours(table: pd.DataFrame, axes: Axes) -> Axes:
    """Each trial's path over the shortest, with a line between sessions."""
    numbers = np.arange(1, len(table) + 1)
    axes.bar(numbers, table["detour"], color=_colours(table))
    axes.axhline(DETOUR_LIMIT, color=WALKED, linestyle="--", linewidth=0.9)
    for number in numbers[1:][np.diff(table["session"]) > 0]:
        axes.axvline(number - 0.5, color="black", linewidth=0.9)
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    axes.set(xlabel="trial", ylabel="path over the shortest", xlim=(0.4, len(table) + 0.6))
    return axes


def _colours(table: pd.DataFrame) -> list[str]:
    return np.where(from_memory(table), np.where(table["success"], GRID, FAILED), "#c9ccd1").tolist()


def _routes(view: View, table: pd.DataFrame, axes: Axes) -> None:
    known = from_memory(table)
    view.draw(axes, view.titled(f"{table['success'][known].sum()} of {known.sum()} trials succeeded"))
    for span, colour, judged in zip(table[["start", "stop"]].to_numpy(), _colours(table), known, strict=True):
        path = view.path(span[None])
        axes.plot(*path.T, "o-", color=colour, linewidth=1.1, markersize=4, markevery=[0], zorder=2 + judged)
