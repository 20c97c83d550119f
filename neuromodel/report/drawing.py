"""What the report's plots have in common."""

import base64
import io
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import imsave
from numpy.typing import NDArray

from neuromodel._util.arrays import Floats
from neuromodel.world.arena import Arena

# Okabe and Ito's palette, which readers with any kind of colour vision can tell apart.
GRID, VECTOR, CONJUNCTIVE, REPLAY, GOAL, FAILED = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#f0c000",
    "#d55e00",
)
WALKED, INK, PLACE = "#8a8f98", "#333333", "#8c6d00"
WIDTH = 13.0
"""Of a figure that fills the page, in inches."""

Panel = Callable[[Axes], None]

STYLE = {
    "font.size": 10,
    "axes.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}


def data_uri(figure: Figure | NDArray[np.uint8], dpi: int = 120) -> str:
    """A figure, or its pixels, as the source of an image."""
    buffer, options = io.BytesIO(), {"quality": 92, "method": 2}
    if isinstance(figure, Figure):
        figure.savefig(buffer, format="webp", dpi=dpi, pil_kwargs=options)
    else:
        imsave(buffer, figure, format="webp", pil_kwargs=options)
    return "data:image/webp;base64," + base64.b64encode(buffer.getvalue()).decode()


def side_by_side(panels: Sequence[Panel], arena: Arena) -> Figure:
    """Maps of the arena in even rows of at most five. Only up to three have room for their ticks."""
    rows = -(-len(panels) // 5)
    columns = -(-len(panels) // rows)
    width = WIDTH / max(columns, 3)
    figure = Figure((width * columns, rows * (0.87 * width * shape(arena) + (0.8 if columns <= 3 else 0.55))))
    for number, panel in enumerate(panels, 1):
        panel(axes := figure.add_subplot(rows, columns, number))
        if columns > 3:
            axes.set(xticks=[], yticks=[], xlabel="", ylabel="")
    return figure


def shape(arena: Arena) -> float:
    """The height to allow a map, over its width."""
    return float(np.clip(arena.size[1] / arena.size[0], 0.4, 1.3))


def extent(arena: Arena) -> tuple[float, float, float, float]:
    return arena.low[0], arena.high[0], arena.low[1], arena.high[1]


def draw_arena(axes: Axes, arena: Arena, goal: Floats, title: str, ticks: bool = True) -> None:
    left, right, bottom, top = extent(arena)
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal", title=title)
    axes.spines[:].set_visible(True)
    for wall in arena.walls:
        axes.plot(*wall.T, color="black", linewidth=4 if ticks else 2, solid_capstyle="round", zorder=8)
    axes.plot(*goal, "*", color=GOAL, markeredgecolor="black", markersize=15 if ticks else 9, zorder=9)
    if ticks:
        axes.set(xlabel="x (m)", ylabel="y (m)")
    else:
        axes.set(xticks=[], yticks=[])
