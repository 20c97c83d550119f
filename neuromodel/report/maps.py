"""Example rate maps and autocorrelograms."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuromodel.arrays import Floats
from neuromodel.dataset.run import Run
from neuromodel.measures.gridness import autocorrelogram, grid_score
from neuromodel.measures.rate_maps import RateMaps
from neuromodel.report.drawing import draw_arena, extent

EXAMPLES = 6


def grid_maps(run: Run, maps: Mapping[str, RateMaps]) -> Figure:
    """The first sampled cell of each module, beside its autocorrelogram."""
    figure = Figure((13, 2.15 * -(-len(maps) // 4)))
    axes = figure.subplots(-(-len(maps) // 4), 8).ravel()
    for index, (name, module) in enumerate(maps.items()):
        spacing = run.populations[name].cells["spacing"][0]
        _rate_map(axes[2 * index], run, module.rates[0], f"{100 * spacing:.0f} cm module, ")
        correlations = autocorrelogram(module.rates[0])
        # A grid needs room for a ring of six fields before its score means anything.
        fits = spacing < 0.6 * run.arena.size.min()
        title = f"gridness {grid_score(correlations).gridness:.2f}" if fits else "too wide to score"
        axes[2 * index + 1].imshow(correlations, origin="lower", cmap="RdBu_r", vmin=-1, vmax=1)
        axes[2 * index + 1].set_title(title, fontsize=9)
        axes[2 * index + 1].axis("off")
    for unused in axes[2 * len(maps) :]:
        unused.axis("off")
    return figure


def object_maps(run: Run, maps: Mapping[str, RateMaps]) -> Figure:
    """A row for each population: cells evenly spaced in the ranking of its sample by peak rate, highest
    first."""
    figure = Figure((13, 2.25 * len(maps)))
    for (name, own), row in zip(
        maps.items(), figure.subplots(len(maps), EXAMPLES, squeeze=False), strict=True
    ):
        picks = np.argsort(-own.peaks)[:: max(1, len(own.peaks) // EXAMPLES)][:EXAMPLES]
        for pick, axes in zip(picks, row, strict=False):
            _rate_map(axes, run, own.rates[pick], "")
        for unused in row[len(picks) :]:
            unused.axis("off")
        row[0].set_ylabel(name.replace("_", " "))
    return figure


def _rate_map(axes: Axes, run: Run, rates: Floats, title: str) -> None:
    axes.imshow(rates, origin="lower", extent=extent(run.arena), vmin=0)
    draw_arena(axes, run.arena, run.goal, "", ticks=False)
    axes.set_title(f"{title}{np.nanmax(rates):.0f} Hz", fontsize=9)
