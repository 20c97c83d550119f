"""Example rate maps and autocorrelograms."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.figure import Figure

from neuromodel.measures.firing import Firing, active_sample, firing
from neuromodel.measures.rate_maps import RateMaps, within
from neuromodel.report.drawing import WIDTH, shape
from neuromodel.report.views import View, recorded, spoken

EXAMPLES = 6
LEAST_ACTIVITY = 10
"""Seconds with a spike, below which a population was silenced or its object hardly known."""


def sampled(view: View) -> Iterator[tuple[str, RateMaps, Firing]]:
    """For each population with fields in this view, the maps and the firing of a sample of its cells."""
    run = view.run
    of_objects = (f"{name}_{kind}" for name in view.objects for kind in ("vector", "conjunctive"))
    for name in (*run.names("grid"), "place", *of_objects):
        if not recorded(run, name):
            continue
        spikes = run.spikes(name, view.explored.min(), view.explored.max())
        if (
            np.count_nonzero(np.bincount(spikes.times[within(spikes.times, view.explored)].astype(int)))
            >= LEAST_ACTIVITY
        ):
            sample, maps = active_sample(run, spikes, view.explored)
            if sample.cell_count:
                yield name, maps, firing(run, spikes, view.explored, sample, maps)


def grid_maps(view: View, maps: Mapping[str, RateMaps]) -> Figure:
    """The first sampled cell of each module, beside its autocorrelogram."""
    from neuromodel.measures.gridness import autocorrelogram, grid_score  # Slow to import.

    run, rows = view.run, -(-len(maps) // 4)
    figure = Figure((WIDTH, (1.55 * shape(run.arena) + 0.4) * rows))
    axes = figure.subplots(rows, 8).ravel()
    for index, (name, module) in enumerate(maps.items()):
        spacing = run.populations[name].cells["spacing"][0]
        view.draw_rates(axes[2 * index], module.rates[0], f"{100 * spacing:.0f} cm module, ")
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


def field_maps(view: View, maps: Mapping[str, RateMaps]) -> Figure:
    """A row for each population: cells evenly spaced in the ranking of its sample by peak rate, highest
    first."""
    figure = Figure((WIDTH, (2 * shape(view.run.arena) + 0.3) * len(maps)))
    for (name, own), row in zip(
        maps.items(), figure.subplots(len(maps), EXAMPLES, squeeze=False), strict=True
    ):
        picks = np.argsort(-own.peaks)[:: max(1, len(own.peaks) // EXAMPLES)][:EXAMPLES]
        for pick, axes in zip(picks, row, strict=False):
            view.draw_rates(axes, own.rates[pick])
        for unused in row[len(picks) :]:
            unused.axis("off")
        row[0].set_ylabel(spoken(name))
    return figure
