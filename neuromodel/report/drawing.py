"""Moved to ``plots.style`` and ``report.gallery``."""

from neuromodel.plots import style
from neuromodel.plots.style import CONJUNCTIVE, GOAL, GRID, REPLAY, VECTOR, WALKED, extent
from neuromodel.report.gallery import data_uri

STYLE: dict[str, object] = style.STYLE
__all__ = ["CONJUNCTIVE", "GOAL", "GRID", "REPLAY", "STYLE", "VECTOR", "WALKED", "data_uri", "extent"]
