"""Finds the gaps in a spike record: silences that the cells' own firing cannot explain.

Evidence is counted in cell-seconds, each a second in which a cell fired at all, so that a burst or one pass
through a place field counts for little.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from neuromodel._util.arrays import Bools, Floats, Ints
from neuromodel._util.spans import difference, intersection, total, union, within
from neuromodel.io.recording import Spikes
from neuromodel.world.tracking import left_out, tracked_in
from neuromodel.world.trajectory import Trajectory

SHORTEST = 1.0
"""Seconds. A shorter silence may be a DOWN state, however many cells there are."""
FACTOR = 5
"""A gap is this many times as long as every other silence around it."""
AROUND, EVIDENCE = 5.0, 40
"""On each side, "around" reaches this many seconds, and farther until it holds this many cell-seconds."""
DUE, BIN, STEP = 10, 0.1, 0.1
"""And this many spikes were due in it, going by other visits to squares of this side, sampled this often."""
LONG, EXPECTED = 30.0, 200
"""Whatever is around it, a gap is a silence of this many seconds in which this many cell-seconds were due."""
FEW, NEAR = 10, 0.2
"""Short of that, so few cells may all be silent while the animal stays within this many metres of a spot."""


def without_gaps(spikes: Spikes, tracking: Trajectory, notes: list[str]) -> Spikes:
    """With ``observed`` cut to the session, less its gaps. A probe that alone fell silent gets its own."""
    session = [min(spikes.times[0], tracking.times[0]), max(spikes.times[-1], tracking.times[-1]) + 1e-6]
    # A stated end holds even a little beyond the last spike and frame.
    margins = np.isfinite(spikes.observed.ravel()[[0, -1]]) * np.array([-LONG, LONG])
    stated = intersection(spikes.observed, session + margins)
    gaps = find_gaps(spikes.times, spikes.cells, stated, tracking)
    observed = difference(stated, gaps)
    if len(gaps):
        notes.append(f"{left_out(gaps, 'the spike record')} No unit fires for those {total(gaps):,.1f} s.")
    valid, cells = dict(spikes.valid), spikes.population.cells
    for group, size in zip(*np.unique(cells["group"], return_counts=True), strict=True):
        if FEW <= size < spikes.cell_count and group:
            own = spikes.select(np.flatnonzero(cells["group"] == group))
            held = union(np.vstack([spans for _, spans in own.observed_together()]))
            if len(lost := find_gaps(own.times, own.cells, intersection(held, observed))):
                notes.append(
                    f"Left out {total(lost):,.1f} s for the units of '{group}', which all fall silent."
                )
                ids = own.population.cells["id"].tolist()
                valid |= {cell: difference(valid.get(cell, observed), lost) for cell in ids}
    return replace(spikes, observed=observed, valid=valid)


def find_gaps(times: Floats, cells: Ints, stated: Floats, tracking: Trajectory | None = None) -> Floats:
    """The gaps within the ``stated`` intervals. Without tracking, only the long ones are looked for."""
    marks = np.sort(np.concatenate([times, stated.ravel()]), kind="stable")
    silences = np.diff(marks) * within(marks[:-1], stated)
    suspects = np.flatnonzero(silences >= SHORTEST)
    if not len(suspects) or not len(times):
        return np.zeros((0, 2))
    seconds = (times - times[0]).astype(np.int64)
    evidence = times[np.sort(np.unique(seconds * (cells.max() + 1) + cells, return_index=True)[1])]
    lengths = silences[suspects]
    pace = len(evidence) / max(total(stated) - lengths[lengths >= LONG].sum(), LONG)
    found = (lengths >= LONG) & (pace * lengths >= EXPECTED)
    if tracking is not None and len(evidence) >= EVIDENCE:
        silences[suspects[found]] = 0
        if (odd := _outstanding(silences, suspects, marks, evidence)).any():
            odd[odd] = _due(silences, suspects[odd], marks, tracking) >= DUE
        if len(np.unique(cells)) < FEW:
            odd[odd] = [not _stays(tracking, marks[index], marks[index + 1]) for index in suspects[odd]]
        found |= odd
    starts, stops = marks[suspects[found]], marks[suspects[found] + 1]
    # The last spike before a gap was observed.
    return union(np.column_stack([np.where(np.isin(starts, stated), starts, starts + 1e-6), stops]))


def _outstanding(silences: Floats, suspects: Ints, marks: Floats, evidence: Floats) -> Bools:
    """Which of the suspect silences dwarf all the others around them."""
    starts, stops = marks[suspects], marks[suspects + 1]
    nearest = np.searchsorted(evidence, starts, "right")
    before = np.minimum(starts - AROUND, evidence[np.maximum(nearest - EVIDENCE, 0)])
    after = np.maximum(stops + AROUND, evidence[np.minimum(nearest + EVIDENCE, len(evidence)) - 1])
    first, last = np.maximum(np.searchsorted(marks, before) - 1, 0), np.searchsorted(marks, after)
    others = [
        max(silences[low:index].max(initial=0), silences[index + 1 : high].max(initial=0))
        for low, index, high in zip(first, suspects, last, strict=True)
    ]
    return np.asarray(silences[suspects] > FACTOR * np.array(others))


def _due(silences: Floats, suspects: Ints, marks: Floats, tracking: Trajectory) -> Floats:
    """The spikes that each suspect silence would have had at the least, given where the animal went in it.

    Place fields leave holes. So a square's rate is the lower quartile, over its other visits, of one over the
    silence at that moment. Untracked time may have been spent in one of the quietest squares.
    """
    times = np.arange(marks[0], marks[-1] - STEP, STEP)
    during = np.searchsorted(marks, times, "right") - 1
    x, y = np.floor((tracking.at(times) - tracking.positions.min(axis=0)) / BIN).T
    squares = np.where(within(times, tracked_in(tracking)), x * (y.max() + 1) + y, -1)
    suspect = np.isin(during, suspects)
    others = ~suspect & (silences[during] > 0)
    rates = pd.Series(1 / silences[during[others]])
    usual = rates.groupby(squares[others]).quantile(0.25)
    usual[-1.0] = min(usual.get(-1.0, np.inf), usual.quantile(0.1))
    due = usual.reindex(squares[suspect], fill_value=0).to_numpy() * STEP
    return np.bincount(np.searchsorted(suspects, during[suspect]), due, len(suspects)).astype(float)


def _stays(tracking: Trajectory, start: float, stop: float) -> bool:
    seen = total(intersection(tracked_in(tracking), [start, stop])) > (stop - start) / 2
    positions = tracking.between(start, stop).positions
    return seen and len(positions) > 0 and bool(np.ptp(positions, axis=0).max() < NEAR)
