"""Finds the axes that a plot is to draw on, and saves figures."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import GridSpec, SubplotSpec
from numpy.typing import NDArray

from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel._util.files import writing
from neuromodel.plots.style import STYLE, WIDTH, shape
from neuromodel.world.arena import Arena

type Drawn = Axes | NDArray[Any]
"""One Axes, or an array of them if there are several panels."""
type Target = Drawn | Sequence[Axes] | None
type Panel = Callable[[Axes], None]
type Cut = Callable[[SubplotSpec], list[SubplotSpec]]
"""Shares out a space among a plot's panels."""

FORMATS = ("svg", "pdf", "png")
EDITABLE_TEXT: dict[Any, Any] = {"svg.fonttype": "none", "pdf.fonttype": 42}


def axes_for(ax: Target, size: tuple[float, float], cut: Cut = lambda slot: [slot]) -> list[Axes]:
    """An Axes for each panel. With no ``ax`` they fill a new figure of ``size`` inches."""
    if ax is None:
        from matplotlib import pyplot  # It picks a backend, which reports do without.

        with rc_context(STYLE):
            return axes_for(pyplot.figure(figsize=size).add_subplot(), size, cut)
    given, count = list(np.ravel(np.array(ax, dtype=object))), len(cut(GridSpec(1, 1)[0]))
    if len(given) == count:
        return given
    if len(given) != 1:
        raise NeuromodelError(
            f"This plot has {count} panels, and 'ax' has {len(given)}. Give one, or {count}."
        )
    (whole,), figure = given, given[0].figure
    slot = whole.get_subplotspec() or GridSpec(1, 1, figure_of(whole), *whole.get_position().extents)[0]
    whole.remove()
    return [figure.add_subplot(part) for part in cut(slot)]


def in_rows(count: int, most: int) -> tuple[int, int]:
    """The rows and columns of a grid whose rows are even, and hold at most so many panels."""
    rows = -(-count // most)
    return rows, -(-count // rows)


def cells_of(slot: SubplotSpec, rows: int, columns: int, **ratios: Any) -> list[SubplotSpec]:
    grid = slot.subgridspec(rows, columns, **ratios)
    return [grid[number] for number in range(rows * columns)]


def size_of_maps(count: int, arena: Arena) -> tuple[float, float]:
    rows, columns = in_rows(count, 5)
    width = WIDTH / max(columns, 3)
    return width * columns, rows * (0.87 * width * shape(arena) + (0.8 if columns <= 3 else 0.55))


def side_by_side(panels: Sequence[Panel], arena: Arena, ax: Target) -> Drawn:
    """Maps of the arena in rows of at most five. Only up to three have room for their ticks."""
    count = len(panels)
    every = axes_for(ax, size_of_maps(count, arena), lambda slot: cells_of(slot, *in_rows(count, 5))[:count])
    for panel, axes in zip(panels, every, strict=True):
        panel(axes)
        if count > 3:
            axes.set(xticks=[], yticks=[], xlabel="", ylabel="")
    return drawn(every)


def drawn(every: list[Axes]) -> Drawn:
    return every[0] if len(every) == 1 else np.array(every)


def check_format(name: str) -> None:
    if name not in FORMATS:
        raise NeuromodelError(f"A figure cannot be saved as '{name}'. {suggest(name, FORMATS)}")


def figure_of(figure: Figure | Drawn) -> Figure:
    # An Axes may be in a subfigure, and a figure is its own figure.
    return np.ravel(np.array(figure, dtype=object))[0].figure.figure


def save(figure: Figure | Drawn, path: str | Path, *, overwrite: bool = False) -> Path:
    """Save a figure. In SVG and PDF its text stays text, which a drawing program can edit.

    Parameters
    ----------
    figure
        A Matplotlib figure, or the axes that a plot returned.
    path
        The file to write. It ends in ``.svg``, ``.pdf`` or ``.png``.
    overwrite
        Whether to replace a file that exists.
    """
    path = Path(path)
    check_format(kind := path.suffix[1:].lower())
    with writing(path, overwrite) as draft, rc_context(EDITABLE_TEXT):
        figure_of(figure).savefig(draft, format=kind, dpi=300)
    return path
