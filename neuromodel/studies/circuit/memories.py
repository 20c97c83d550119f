"""Measurements of what the memory holds, for one seed."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from neuromodel._util.arrays import Bools, Floats
from neuromodel._util.torus import square_lattice, waves
from neuromodel.io.recording import Spikes
from neuromodel.io.runs.run import Run
from neuromodel.measures.co_replay import CONJUNCTIVE_LAG
from neuromodel.measures.decoding import decode_position, torus_of
from neuromodel.measures.rate_maps import within
from neuromodel.measures.recall import DEADLINE

FIELD_RADIUS = 0.08
LEAST_SPIKES = 3
LEAST_DWELL = 0.3
CLEAR_OF = 0.2
"""Metres from the walked path beyond which only replay has been, and from any replay beyond which nothing
has."""


def completion(run: Run) -> tuple[Floats, Floats]:
    """For each surveyed place, with one module silent: the share of that module's stored cells that fire
    within 200 ms, and the share of its other cells that do.

    Stored cells are those that replay made fire and whose two channels both match the place.
    """
    spikes = run.spikes("goal_conjunctive")
    cells = spikes.population.cells
    replayed = np.zeros(spikes.cell_count, bool)
    replayed[spikes.rows[within(spikes.times, run.epochs("replay"))]] = True
    shares = []
    for module, epochs in enumerate(np.split(run.epochs("survey"), len(run.names("grid")))):
        torus, own = torus_of(run.spikes(f"grid_{module}", 0, 0)), cells["module"] == module
        for start, _ in epochs:
            place = run.behaviour.at(start)
            match = waves(cells["phase"] - torus.phases(place)).real.mean(axis=1)
            near = np.linalg.norm(run.goal - place - cells["channel_vector"], axis=1) < 0.1
            stored = own & replayed & near & (match > 0.7)
            fired = np.zeros_like(own)
            fired[spikes.between(start, start + DEADLINE).rows] = True
            if stored.any():
                shares.append((fired[stored].mean(), fired[own & ~stored].mean()))
    return np.array(shares)[:, 0], np.array(shares)[:, 1]


@dataclass(frozen=True, eq=False)
class LandmarkRates:
    """Each cell's rate, in Hz, on a later walk with the vector population silent."""

    replayed: Floats
    """At the place where the cell's first spikes were decoded."""
    matched: Floats
    """At places with the same grid phase, and so the same input, where neither walk nor replay had been."""


def landmark_rates(run: Run) -> LandmarkRates:
    """For cells whose first spike ever fell in a replay, away from the walked path."""
    spikes = run.spikes("goal_conjunctive")
    events, later = run.epochs("replay"), run.epochs("explore")[-1]
    grids = [run.spikes(name, events.min(), events.max()) for name in run.names("grid")]
    walked = run.behaviour.between(0, events.min()).positions
    walked_tree, visited_tree = KDTree(walked), KDTree(np.vstack([walked, run.imagined.positions]))
    walk = run.behaviour.between(*later)
    dwell = float(np.median(np.diff(walk.times)))

    def rate(cell: Spikes, places: Floats) -> float:
        def near(points: Floats) -> Bools:
            return KDTree(places).query(points)[0] < FIELD_RADIUS

        time = near(walk.positions).sum() * dwell
        return (
            near(run.behaviour.at(cell.between(*later).times)).sum() / time if time >= LEAST_DWELL else np.nan
        )

    rows, first = np.unique(spikes.rows, return_index=True)
    candidates = spikes.select(rows[within(spikes.times[first], events)])
    rates = []
    for row in range(candidates.cell_count):
        cell = candidates.select(np.array([row]))
        event = events[np.searchsorted(events[:, 0], cell.times[0], side="right") - 1]
        times = cell.between(cell.times[0], min(cell.times[0] + 0.06, event[1])).times
        if len(times) < LEAST_SPIKES:
            continue
        torus = torus_of(grids[cell.population.cells["module"][0]])
        place = decode_position(grids, run.arena, times - CONJUNCTIVE_LAG, 0.02).mean(axis=0)
        shifts = square_lattice(np.arange(-3.0, 4)) @ np.linalg.inv(torus.directions[:2]).T * torus.wavelength
        twins = (place + shifts)[run.arena.contains(place + shifts)]
        twins = twins[visited_tree.query(twins)[0] > CLEAR_OF]
        if len(twins) and walked_tree.query(place)[0] > CLEAR_OF:
            rates.append((rate(cell, place[None]), rate(cell, twins)))
    known = np.reshape(rates, (-1, 2))
    return LandmarkRates(*known[np.isfinite(known).all(axis=1)].T)
