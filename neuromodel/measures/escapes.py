"""The way home from where the agent stands."""

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.io.runs.run import Run
from neuromodel.measures.anchored import ANCHORED, anchored_times
from neuromodel.measures.decoding import decode_vector


def departure(run: Run, escape: float) -> float:
    """When the trip began that ends in the escape at this time: on first reaching home after any earlier
    probe, or else when that probe ended."""
    ends = run.epochs("probe")[:, 1]
    trip = run.behaviour.between(ends[ends <= escape].max(initial=0), escape)
    distances = np.linalg.norm(run.object_position("goal", trip.times) - trip.positions, axis=1)
    return float(trip.times[np.argmax(distances <= run.settings["senses"]["object_range"])])


def home_errors(run: Run, times: Floats) -> Floats:
    """Metres between the true vector home and the one decoded about each time, between two theta sweeps; NaN
    where there is none."""
    anchored = anchored_times(run, span := np.array([[times.min() - 1, times.max() + 1]]))
    times = anchored[np.searchsorted(anchored, times).clip(max=len(anchored) - 1)]
    true = run.object_position("goal", times) - run.behaviour.at(times)
    return np.linalg.norm(decode_vector(run.spikes("goal_vector", *span[0]), times, ANCHORED) - true, axis=1)
