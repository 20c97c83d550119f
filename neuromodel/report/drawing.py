"""What the report's plots have in common."""

import base64
import io

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuromodel.arrays import Floats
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
WALKED = "#8a8f98"

STYLE = {
    "font.size": 10,
    "axes.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}


def data_uri(figure: Figure, dpi: int = 120) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="webp", dpi=dpi, pil_kwargs={"quality": 92, "method": 2})
    return "data:image/webp;base64," + base64.b64encode(buffer.getvalue()).decode()


def extent(arena: Arena) -> tuple[float, float, float, float]:
    return arena.low[0], arena.high[0], arena.low[1], arena.high[1]


def draw_arena(axes: Axes, arena: Arena, goal: Floats, title: str, ticks: bool = True) -> None:
    left, right, bottom, top = extent(arena)
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal", title=title)
    axes.spines[:].set_visible(True)
    axes.plot(*goal, "*", color=GOAL, markeredgecolor="black", markersize=15 if ticks else 9, zorder=9)
    if ticks:
        axes.set(xlabel="x (m)", ylabel="y (m)")
    else:
        axes.set(xticks=[], yticks=[])
