"""Spikes and tracking in the one form that every measure takes, whether simulated or real."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuromodel._util.arrays import Bools, Floats, Ints
from neuromodel._util.spans import always, intersection, never, total, within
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
    observed: Floats = field(default_factory=always)
    """The intervals in which spikes were recorded at all. Time outside them is not silence."""
    valid: Mapping[int, Floats] = field(default_factory=dict)
    """By id, the intervals of each cell that was held for only part of ``observed``."""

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

    def observed_together(self) -> list[tuple[Ints, Floats]]:
        """The rows of each set of cells that were observed in the same intervals, with those intervals.

        Most recordings have one such set.
        """
        if not self.valid:
            return [(np.arange(self.cell_count), self.observed)]
        sets: dict[bytes, tuple[list[int], Floats]] = {}
        for row, cell in enumerate(self.population.cells["id"]):
            spans = self.valid.get(cell, self.observed)
            sets.setdefault(spans.tobytes(), ([], spans))[0].append(row)
        return [(np.array(rows), intersection(spans, self.observed)) for rows, spans in sets.values()]

    def observed_time(self, spans: ArrayLike) -> Floats:
        """For each cell, the seconds of ``spans`` in which it was observed: the denominator of its rate."""
        seconds = np.zeros(self.cell_count)
        for rows, observed in self.observed_together():
            seconds[rows] = total(intersection(spans, observed))
        return seconds

    def observed_at(self, times: Floats) -> Bools:
        """Whether each cell was observed at each time, shape (times, cells)."""
        mask = np.zeros((len(times), self.cell_count), bool)
        for rows, observed in self.observed_together():
            mask[:, rows] = within(times, observed)[:, None]
        return mask


@dataclass(frozen=True, eq=False)
class Lfp:
    """The local field potential, evenly sampled, on the spikes' clock and in the file's own unit."""

    samples: NDArray[np.float32]
    """Shape (n, channels). Outside ``observed`` they are finite, but mean nothing."""
    rate: float
    """Samples a second."""
    start: float = 0.0
    """The time of the first sample, s."""
    valid: Floats = field(default_factory=always)
    """The intervals in which the signal is sound, as far as they lie between ``start`` and ``stop``."""

    @property
    def stop(self) -> float:
        return self.start + len(self.samples) / self.rate

    @property
    def observed(self) -> Floats:
        """The intervals in which there is a signal."""
        return intersection(self.valid, [self.start, self.stop])

    def between(self, start: float, stop: float) -> Self:
        """The samples from ``start`` up to ``stop``, without a copy."""
        ends = np.ceil((np.array([start, stop]) - self.start) * self.rate - 1e-6)
        first, after = np.clip(ends, 0, len(self.samples)).astype(int)
        return replace(self, samples=self.samples[first:after], start=self.start + first / self.rate)

    @property
    def times(self) -> Floats:
        return self.start + np.arange(len(self.samples)) / self.rate


@dataclass(frozen=True, eq=False)
class TrackGraph:
    """A maze as named points joined by straight stretches of track. It may branch and loop."""

    nodes: Mapping[str, Floats]
    """The position of each point, shape (2,)."""
    edges: tuple[tuple[str, str], ...]
    """The two ends of each stretch."""

    @property
    def segments(self) -> Floats:
        """The positions of each edge's ends, shape (edges, 2 ends, 2)."""
        return np.array([[self.nodes[end] for end in edge] for edge in self.edges])


@dataclass(frozen=True, eq=False)
class Recording:
    """One session on one clock, in seconds and metres. Intervals are ascending, disjoint rows of (start,
    stop)."""

    name: str
    spikes: Spikes
    """Its table of cells has the columns ``label``; ``kind``, such as "place" (any unit that may be one),
    "interneuron", "grid" or "vector"; and ``group``, the tetrode, shank or probe, or "" if unknown."""
    tracking: Trajectory
    tracked: Floats
    """The intervals in which the position is known."""
    task: Floats
    """The intervals whose running goes into rate maps. All are tracked and observed."""
    arena: Arena
    """Running outside it is left out of rate maps."""
    rest: Floats = field(default_factory=never)
    """Intervals in which the animal counts as still where it is not tracked."""
    goals: Floats = field(default_factory=never)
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
    epochs: Mapping[str, Floats] = field(default_factory=dict)
    """Named parts of the session, in the order in which they begin. They may include unobserved time."""
    baseline: str | None = None
    """The name of the epoch of rest before the task, if there is one."""
    states: Mapping[str, Floats] = field(default_factory=dict)
    """Sleep states that the lab scored: "wake", "nrem", "rem", and any others under their own names."""
    lfp: Lfp | None = None
    graph: TrackGraph | None = None
    linear: bool = False
    """Whether the position was given as one number. Then x is that distance, y is 0, and ``graph`` is one
    edge from end to end."""
    animal: str = ""
    files: tuple[Path, ...] = ()
    """Every file that was read. No result may be written over one."""

    @property
    def observed(self) -> Floats:
        """The intervals in which spikes were recorded at all."""
        return self.spikes.observed

    def __repr__(self) -> str:
        parts = [f"{self.spikes.cell_count:,} units", f"{len(self.spikes.times):,} spikes"]
        parts += [f"{total(self.task):,.0f} s of task", *["an LFP"] * (self.lfp is not None)]
        return f"<Recording {self.name!r}: {', '.join(parts)}>"

    def cells_of(self, kind: str) -> Spikes:
        return self.spikes.select(np.flatnonzero(self.spikes.population.cells["kind"] == kind))
