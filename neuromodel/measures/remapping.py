"""Whether place cells keep their grid phase from one room to another."""

from dataclasses import dataclass

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.io.runs.run import Run
from neuromodel.measures.fields import BINS, bins_of, strong_fields, with_bursts
from neuromodel.measures.populations import as_recording
from neuromodel.measures.rate_maps import rate_maps


@dataclass(frozen=True)
class Remapping:
    """Each r is Pearson's, between the two rooms, of a grid cell's rate at a place cell's peak, over pairs of
    them (Whittington et al. 2020)."""

    cells: int
    """Place cells with a field in both rooms."""
    shift: float
    """The median distance between a cell's two fields, m."""
    r_all: float
    r_own: float
    """Only for the grid cells of the module that feeds the place cell."""
    r_shuffled: float
    """For all grid cells, with the second room's fields dealt out anew among the place cells."""


def remapping(run: Run, rooms: tuple[int, int] = (0, 1)) -> Remapping:
    explored = run.epochs("explore")
    stretches = [explored[run.room(explored[:, 0]) == room] for room in rooms]
    spikes = with_bursts(run.spikes("place"), *stretches)
    centres = np.array([strong_fields(as_recording(run, spikes, epochs)).centres for epochs in stretches])
    both = np.isfinite(centres).all(axis=(0, 2))
    centres, modules = centres[:, both], spikes.population.cells["module"][both]
    every, own, shuffled, dealt = [], [], [], np.random.default_rng(0).permutation(len(modules))
    for module, name in enumerate(run.names("grid")):
        grid = run.spikes(name)
        maps = [rate_maps(grid, run.behaviour, epochs, run.arena, BINS) for epochs in stretches]
        rates = np.array([m.rates[:, *bins_of(m, peaks)].T for m, peaks in zip(maps, centres, strict=True)])
        every.append(rates)
        own.append(rates[:, modules == module])
        shuffled.append(np.array([rates[0], rates[1, dealt]]))
    shift = float(np.median(np.linalg.norm(centres[0] - centres[1], axis=1)))
    return Remapping(int(both.sum()), shift, _r(every), _r(own), _r(shuffled))


def _r(pairs: list[Floats]) -> float:
    return float(np.corrcoef(*np.hstack([rates.reshape(2, -1) for rates in pairs])).flat[1])
