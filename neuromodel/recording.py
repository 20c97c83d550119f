"""Spikes and tracking in the one form that every measure takes, whether simulated or real."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from neuromodel.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Population:
    name: str
    kind: str
    size: int
    """The number of cells, recorded or not."""
    cells: Mapping[str, Any]
    """A table of the recorded cells: ascending ``id``, and columns that describe them."""

    def select(self, rows: Ints) -> Self:
        return replace(self, cells={name: column[rows] for name, column in self.cells.items()})


@dataclass(frozen=True, eq=False)
class Spikes:
    """The spikes of one population, in order of time."""

    population: Population
    times: Floats
    cells: Ints

    @property
    def rows(self) -> Ints:
        """For each spike, its cell's row in the population's table."""
        lookup = np.zeros(self.population.cells["id"].max(initial=0) + 1, dtype=np.intp)
        lookup[self.population.cells["id"]] = np.arange(self.cell_count)
        return lookup[self.cells]

    @property
    def cell_count(self) -> int:
        return len(self.population.cells["id"])

    def between(self, start: float, stop: float) -> Self:
        span = slice(*np.searchsorted(self.times, [start, stop]))
        return replace(self, times=self.times[span], cells=self.cells[span])

    def select(self, rows: Ints) -> Self:
        """Only the cells in these rows of the table."""
        population = self.population.select(np.sort(rows))
        keep = np.isin(self.cells, population.cells["id"], kind="table")
        return replace(self, population=population, times=self.times[keep], cells=self.cells[keep])
