"""The colours and sizes that figures share."""

from typing import Any

import numpy as np

from neuromodel.world.arena import Arena

# Okabe and Ito's palette, which readers with any kind of colour vision can tell apart.
GRID, VECTOR, CONJUNCTIVE, REPLAY, GOAL = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#f0c000"
FAILED, WALKED, INK, PLACE, SHADE = VECTOR, "#8a8f98", "#333333", "#8c6d00", "#f1f2f4"
GAP = "#fbe3cf"
"""Behind time in which nothing was observed."""
KINDS = {"grid": GRID, "vector": VECTOR, "conjunctive": CONJUNCTIVE, "place": PLACE}
"""The colour of each kind of cell. Other kinds are drawn in ink."""
WIDTH = 13.0
"""Of a figure that fills a page, in inches."""

STYLE: dict[Any, Any] = {
    "axes.titlesize": "medium",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}


def shape(arena: Arena) -> float:
    """The height to allow a map, over its width."""
    return float(np.clip(arena.size[1] / arena.size[0], 0.4, 1.3))


def extent(arena: Arena) -> tuple[float, float, float, float]:
    return arena.low[0], arena.high[0], arena.low[1], arena.high[1]


def literal(text: str) -> str:
    """A user's text, so that Matplotlib takes none of it for maths."""
    return text.replace("$", r"\$")


def spoken(name: str) -> str:
    return literal(name.replace("_", " "))
