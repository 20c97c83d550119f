"""Fig 2d-f."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuromodel._util.arrays import Floats
from neuromodel.studies.paper.figures import drawing
from neuromodel.studies.paper.figures.rows import average, matched, percent
from neuromodel.studies.paper.remapping import LANDMARKS, MOVED_OBJECT, conjunctive_remapping
from neuromodel.studies.paper.results import Results
from neuromodel.studies.rows import Row

TITLE = "Fig 2d-f. Conjunctive cells remap, but not at random"
CAPTION = (
    "A place cell is a grid cell times a sensory cell, and a landmark cell is a grid cell times an "
    "object-vector cell. r correlates each grid cell's rate at each place cell's peak between two "
    "environments. The maps use the paper's chosen phases and offsets, but not its lattice's origin, so "
    "single cells differ from its pictures. The table uses random populations. White crosses are objects."
)


def _rate_map(axis: Axes, rates: Floats, objects: Floats, top: float, title: str) -> None:
    axis.imshow(rates.T, origin="lower", extent=(0, 1, 0, 1), vmin=0, vmax=top)
    axis.plot(*objects.T, "wx")
    drawing.picture(axis, title)


def simulate(seed: int) -> Results:
    return conjunctive_remapping(seed, repeats=200)


def plot(results: Results) -> Figure:
    figure, axes = drawing.panels(3, 4, 8.6)
    first, second = results["example/grid_rates"].reshape(2, -1)
    axes[0, 0].plot(first, second, ".", color=drawing.BLUE)
    axes[0, 0].set(xlabel="grid rate at place peak, env. 1", ylabel="the same, env. 2")
    axes[0, 0].set_title(f"d. One population, r = {np.corrcoef(first, second)[0, 1]:.2f}", fontsize=10)
    for key, label, colour in (("r", "cells", drawing.BLUE), ("r_shuffled", "shuffled", drawing.GREY)):
        axes[1, 0].hist(results[key], np.linspace(-0.5, 1, 25), color=colour, alpha=0.8, label=label)
    axes[1, 0].set(xlabel="r", ylabel="populations")
    axes[1, 0].legend(frameon=False)
    shares = {"grid x vector": ("peaks", drawing.BLUE), "vector alone": ("peaks_without_grid", drawing.GREY)}
    selective = {label: (_selective(results[key]), colour) for label, (key, colour) in shares.items()}
    drawing.bars(axes[2, 0], "f. Share at some objects only", selective)
    maps = results["example/moved_maps"]
    peaks = maps.max((2, 3))
    chosen = (peaks[0] - peaks[1]).argmax(), (peaks[1] - peaks[0]).argmax(), peaks.min(0).argmax()
    for column, cell in enumerate(chosen, 1):
        for index in (0, 1):
            title = f"e. Cell {cell + 1}, environment {index + 1}"
            _rate_map(axes[index, column], maps[index, cell], MOVED_OBJECT[[index]], peaks.max(), title)
        landmark = results["example/landmark_maps"][column - 1]
        _rate_map(axes[2, column], landmark, LANDMARKS, landmark.max(), f"f. Landmark cell {column}")
    return figure


def _selective(peaks: Floats) -> Floats:
    return np.asarray((peaks.min(-1) < 0.5).mean(1))


def _in_one_only(counts: Floats) -> Floats:
    return 1 - counts[:, 2] / (counts[:, 0] + counts[:, 1] - counts[:, 2])


def table(results: Results) -> list[Row]:
    lone, selective = (
        "active cells that are active in one environment only",
        "under half their peak at some object",
    )
    return [
        matched(average("2d. r between environments", results["r"]), 0.43, 60, 0.018),
        average("– place cells shuffled", results["r_shuffled"]),
        average("– without each place cell's own grid cell", results["r_other_grids"]),
        percent(
            f"2e. {lone.capitalize()} (%)", _in_one_only(results["active"]), reference="11 of 17 chosen cells"
        ),
        percent("– object and grids unmoved", _in_one_only(results["active_unmoved"])),
        percent(
            f"2f. Landmark cells {selective} (%)",
            _selective(results["peaks"]),
            reference="3 of 3 chosen cells",
        ),
        percent("– vector cells with no grid input", _selective(results["peaks_without_grid"])),
    ]
