"""Spikes and tracking in the one form that every measure takes, whether simulated or real."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from neuromodel._util.arrays import Floats, Ints
from neuromodel.settings.analysis import Analysis
from neuromodel.settings.description import Doors, Move
from neuromodel.world.arena import Arena
from neuromodel.world.trajectory import Trajectory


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


def _no_rows() -> Floats:
    return np.zeros((0, 2))


@dataclass(frozen=True, eq=False)
class Recording:
    """One session on one clock, in seconds and metres. Intervals are ascending, disjoint rows of (start,
    stop)."""

    name: str
    spikes: Spikes
    """Its table of cells has the columns ``label`` and ``kind``: "place", "grid" or "vector"."""
    tracking: Trajectory
    tracked: Floats
    """The intervals in which the position is known."""
    task: Floats
    """The intervals whose running goes into rate maps."""
    arena: Arena
    """Running outside it is left out of rate maps."""
    rest: Floats = field(default_factory=_no_rows)
    """Intervals in which the animal counts as still where it is not tracked."""
    goals: Floats = field(default_factory=_no_rows)
    tracks: Mapping[str, Floats] = field(default_factory=dict)
    """Named routes, each a line of points, along which to decode."""
    events: Floats | None = None
    """The lab's own candidate events, which replace the search for bursts."""
    move: Move | None = None
    doors: Doors | None = None
    analysis: Analysis = field(default_factory=Analysis)
    credit: str = ""
    notes: tuple[str, ...] = ()
    """What was dropped or assumed on the way in."""

    def cells_of(self, kind: str) -> Spikes:
        return self.spikes.select(np.flatnonzero(self.spikes.population.cells["kind"] == kind))
