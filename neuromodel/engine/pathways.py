"""The way from a spike to the synapses that it reaches, and the spikes that are on it."""

import numpy as np

from neuromodel._util.arrays import Floats, Ints
from neuromodel.engine.compiler import runtime
from neuromodel.engine.tables import Table


class Route:
    """A pathway's synapses, ranked by source and then by delay.

    Attributes
    ----------
    starts
        The rank of each cell's first synapse.
    order
        The synapse of each rank, or None if they are in that order already.
    targets, delays
        By rank, so that a spike reads them in sequence. Delays are in steps, and there is one unless
        ``mixed``.
    flights
        The spikes in flight, or None if none can be. Each row holds the steps until it reaches its next
        synapse, its cell, and the range of ranks still to come.
    """

    def __init__(
        self, cells: int, sources: Ints, targets: Ints, delays: Floats, dt: float, waiting: Ints
    ) -> None:
        if not (0 <= delays.min(initial=0) <= delays.max(initial=0) < dt * 2**30):
            raise ValueError("Its delays must be finite, and not negative.")
        steps = (delays / dt + 0.5).astype(np.int32)
        self.mixed = bool((steps != steps[:1]).any())
        self._sources, self.starts = sources, _starts(sources, cells)
        self.order: Ints | None = None
        if self.mixed:
            self.order = _sorted(None, steps, _starts(steps, 0))
        if self.mixed or (sources[1:] < sources[:-1]).any():
            self.order = _sorted(self.order, sources, self.starts)
        self.targets = targets if self.order is None else targets[self.order]
        self.delays = steps[self.order] if self.mixed else steps[:1].copy()
        self.flights = Table([np.empty((0, 4), np.int32)]) if steps.any() or len(waiting) else None
        self.set_waiting(waiting)

    def waiting(self) -> Ints:
        """For each synapse that a spike has yet to reach, in order: the steps to wait, and the synapse."""
        if self.flights is None:
            return np.empty((0, 2), int)
        waits, _, firsts, stops = self.flights.rows()[0].T.astype(int)
        counts = stops - firsts
        ranks = np.arange(counts.sum()) + np.repeat(stops - np.cumsum(counts), counts)
        waits = np.repeat(waits, counts)
        if self.mixed:
            waits += self.delays[ranks] - np.repeat(self.delays[firsts], counts)
        synapses = ranks if self.order is None else self.order[ranks]
        return np.column_stack([waits, synapses])[np.argsort(waits, kind="stable")]

    def set_waiting(self, waiting: Ints) -> None:
        """The reverse of ``waiting``."""
        if self.flights is not None:
            self.flights.clear()
        if not len(waiting):
            return
        if self.flights is None:
            raise ValueError("Spikes cannot be in flight on synapses that have no delay.")
        waits, synapses = waiting.T
        ranks = synapses
        if self.order is not None:
            rank_of = np.empty_like(self.order)
            rank_of[self.order] = np.arange(len(self.order), dtype=np.int32)
            ranks = rank_of[synapses]
        self.flights.add(np.column_stack([waits, self._sources[synapses], ranks, ranks + 1]))


def _starts(keys: Ints, size: int) -> Ints:
    counts = np.zeros(max(size, keys.max(initial=0) + 1) + 1, np.int32)
    runtime().count(keys.ctypes, len(keys), counts[1:].ctypes)
    return np.cumsum(counts, dtype=np.int32)


def _sorted(items: Ints | None, keys: Ints, starts: Ints) -> Ints:
    result, ranks = np.empty(len(keys), np.int32), starts.copy()
    runtime().sort(
        None if items is None else items.ctypes, len(keys), keys.ctypes, ranks.ctypes, result.ctypes
    )
    return result
