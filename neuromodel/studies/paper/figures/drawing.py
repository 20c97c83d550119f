"""What the figures share."""

from collections.abc import Mapping
from dataclasses import astuple
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuromodel._util.arrays import Bools, Floats, Ints
from neuromodel.measures.intervals import rate
from neuromodel.world.graph import COMPASS

BLUE, ORANGE, GREEN, GREY, RED = "#0072b2", "#e69f00", "#009e73", "#8a9099", "#d52b1e"


def panels(rows: int, columns: int, height: float, width: float = 12) -> tuple[Figure, Any]:
    return (figure := Figure((width, height), layout="constrained")), figure.subplots(rows, columns)


def picture(axis: Axes, title: str = "") -> None:
    """Frame an axis that shows a world."""
    axis.set(xticks=[], yticks=[], aspect="equal")
    axis.set_title(title, fontsize=10)
    axis.spines[:].set_visible(True)


def curve(axis: Axes, x: Floats | Ints, samples: Floats, label: str, colour: str, style: str = "-") -> None:
    """The share in each column, in a band for its 95% interval."""
    value, low, high = np.transpose([astuple(rate(column)) for column in samples.T])
    axis.plot(x, value, style, color=colour, label=label)
    axis.fill_between(x, low, high, color=colour, alpha=0.2, linewidth=0)


def bars(axis: Axes, title: str, samples: Mapping[str, tuple[Floats, str]]) -> None:
    """Labelled, coloured shares with their 95% intervals."""
    for index, (values, colour) in enumerate(samples.values()):
        value, low, high = astuple(rate(values))
        axis.bar(index, value, color=colour)
        axis.plot([index, index], [low, high], color="black")
        axis.text(index, high + 0.02, f"{value:.2f}", ha="center", fontsize=9)
    axis.set_xticks(range(len(samples)), list(samples), fontsize=8)
    axis.set_ylim(0, 1.12)
    axis.set_title(title, fontsize=10)


def visit_curves(
    axis: Axes, title: str, curves: list[tuple[Floats, str, str, str]], reference: Mapping[int, float]
) -> None:
    for samples, label, colour, style in curves:
        curve(axis, np.arange(samples.shape[1]) + 1, samples, label, colour, style)
    axis.plot(
        list(reference), list(reference.values()), "o", color="black", fillstyle="none", label="reference"
    )
    axis.set(xlabel="visit", ylabel="share with a shortest path", xticks=[1, 5, 10, 15], title=title)
    axis.legend(frameon=False, loc="best")


def maze(axis: Axes, blocked: Bools, goal: Any, title: str = "") -> None:
    axis.imshow(np.where(blocked, 1, np.nan), cmap="Greys", vmin=0, vmax=1.2)
    axis.plot(goal[1], goal[0], "*", color=GREEN, markersize=15, markeredgecolor="white", zorder=5)
    picture(axis, title)


def arrows(axis: Axes, cells: Ints, actions: Ints, colours: Any = BLUE) -> None:
    rows, columns = 0.6 * COMPASS[actions].T
    style: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1, "units": "xy", "width": 0.08}
    axis.quiver(cells[:, 1], cells[:, 0], columns, rows, color=colours, pivot="middle", **style)
