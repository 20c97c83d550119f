"""How each cell fires, whatever it is tuned to: its rate, its irregularity and its bursts."""

from dataclasses import dataclass

import numpy as np

from neuromodel._util.arrays import Bools, Floats, Ints
from neuromodel._util.spans import always, difference, intersection, union, within
from neuromodel.io.recording import Spikes

QUICK = 0.06
BURST = 0.006
"""A shorter interval, in seconds, lies within a burst."""
LAGS = 0.05
"""The reach of the autocorrelogram, s."""
FAST, ACTIVE, FLAT = 10.0, 2.0, 0.022
"""An interneuron fires faster than the first (Hz), or than the second with a mean lag above the third (s).
The last two were fitted to two tagged interneurons and to the CA1 cells of three rats."""


@dataclass(frozen=True, eq=False)
class CellFiring:
    """Each array has a value for each cell, which is NaN if it has too few spikes."""

    rate: Floats
    """Hz, over the time in which the cell was observed."""
    cv2: Floats
    """The mean of 2 |b − a| / (a + b) over successive intervals (Holt et al. 1996): 0 for a clock, 1 for a
    Poisson process, and more for a cell that bursts."""
    burst_share: Floats
    """The share of its intervals that are short."""
    mean_lag: Floats
    """The centre of mass of its autocorrelogram up to 50 ms, s. That is 25 ms if it is flat, and less for
    a cell that bursts."""

    @property
    def like_interneuron(self) -> Bools:
        """Fast, or fairly active with no bursts. That tells an interneuron only among cells with no field."""
        return (self.rate > FAST) | ((self.rate > ACTIVE) & (self.mean_lag > FLAT))


@dataclass(frozen=True, eq=False)
class Participation:
    """Each array has a value for each cell, over the events in which it was observed."""

    share: Floats
    """Of the events, those in which it fires."""
    spikes: Floats
    """Its mean number of spikes in those."""
    gain: Floats
    """Its rate in the events, over its rate outside them."""


def cell_firing(
    spikes: Spikes, spans: Floats | None = None, *, burst: float = BURST, longest: float = np.inf
) -> CellFiring:
    """Measure each cell's firing. No interval is taken across a gap in its record, or between two spans.

    Parameters
    ----------
    spikes
        The cells, real or simulated.
    spans
        The intervals to use. By default, all observed time. With no bounds, the first spike to the last.
    burst
        An interval below this many seconds counts as short.
    longest
        Longer intervals are left out of CV2. At 0.25 s, it describes the firing within a field.
    """
    spans = intersection(always() if spans is None else spans, spikes.observed)
    if np.isinf(spans).any():
        spans = intersection(spans, np.append(spikes.times[:1], spikes.times[-1:] + 1e-9))
    count, (rows, times) = spikes.cell_count, _by_cell(spikes, spans)
    stretch, firsts = np.zeros(len(times), int), np.searchsorted(rows, np.arange(count + 1))
    for members, observed in spikes.observed_together():
        edges = intersection(spans, observed).ravel()
        for own in map(slice, firsts[members], firsts[members + 1], strict=False):
            stretch[own] = np.searchsorted(edges, times[own], side="right")
    gaps = np.where((np.diff(rows) == 0) & (np.diff(stretch) == 0), np.diff(times), np.inf)
    a, b, known = gaps[:-1], gaps[1:], np.isfinite(gaps)
    pairs = (np.maximum(a, b) < longest) & (a + b > 0)
    a, b = a[pairs], b[pairs]
    return CellFiring(
        _over(np.diff(firsts), spikes.observed_time(spans)),
        _mean(rows[2:][pairs], 2 * np.abs(b - a) / (a + b), count),
        _mean(rows[1:][known], gaps[known] < burst, count),
        _mean_lag(rows, gaps, count),
    )


def participation(spikes: Spikes, events: Floats, still: Floats) -> Participation:
    """How each cell takes part in ripples or other events.

    Parameters
    ----------
    spikes
        The cells.
    events
        Rows of (start, stop). Those that overlap are joined.
    still
        The intervals of rest. Their time outside the events gives the rate to compare with.
    """
    events, count, rows = union(events), spikes.cell_count, spikes.rows
    place = np.searchsorted(events.ravel(), spikes.times, side="right")
    inside = place % 2 == 1
    counts = np.bincount(place[inside] // 2 * count + rows[inside], minlength=len(events) * count)
    observed = spikes.observed_at(events.mean(axis=1))
    counts = counts.reshape(observed.shape) * observed
    fired, joined = counts.sum(axis=0), (counts > 0).sum(axis=0)
    between = np.bincount(rows[~inside & within(spikes.times, still)], minlength=count)
    baseline = _over(between, spikes.observed_time(difference(still, events)))
    gain = _over(_over(fired, np.diff(events)[:, 0] @ observed), baseline)
    return Participation(_over(joined, observed.sum(axis=0)), _over(fired, joined), gain)


def quick_spikes(spikes: Spikes, epochs: Floats) -> Ints:
    """For each cell, how many of its spikes in the epochs follow another within 60 ms."""
    rows, times = _by_cell(spikes, epochs)
    quick = (np.diff(rows) == 0) & (np.diff(times) < QUICK)
    return np.bincount(rows[1:][quick], minlength=spikes.cell_count)


def _by_cell(spikes: Spikes, spans: Floats) -> tuple[Ints, Floats]:
    """The rows and times of the spikes in the spans, one cell after another."""
    inside = within(spikes.times, spans)
    rows = spikes.rows[inside]
    order = np.argsort(rows.astype(np.min_scalar_type(spikes.cell_count)), kind="stable")  # A radix sort.
    return rows[order], spikes.times[inside][order]


def _mean_lag(rows: Ints, gaps: Floats, count: int) -> Floats:
    """From each spike, add one interval after another until the lag is out of reach."""
    gaps, sums, pairs = np.append(gaps, np.inf), np.zeros(count), np.zeros(count)
    at = np.flatnonzero(gaps < LAGS)
    lags = gaps[at]
    while len(at):
        sums += np.bincount(rows[at], lags, count)
        pairs += np.bincount(rows[at], minlength=count)
        lags = lags + gaps[at + 1]
        at, lags = at[lags < LAGS] + 1, lags[lags < LAGS]
    return _over(sums, pairs)


def _mean(rows: Ints, values: Floats | Bools, count: int) -> Floats:
    return _over(np.bincount(rows, values, count), np.bincount(rows, minlength=count))


def _over(top: Floats | Ints, bottom: Floats | Ints) -> Floats:
    return np.asarray(top / np.where(bottom > 0, bottom, np.nan))
