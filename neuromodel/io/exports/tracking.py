"""The agent's position as a camera would give it."""

from dataclasses import dataclass

import numpy as np

from neuromodel._util.arrays import Floats, Ints
from neuromodel.io.runs.run import Run
from neuromodel.world.trajectory import Trajectory


@dataclass(frozen=True, eq=False)
class Tracking:
    path: Trajectory
    rate: float
    """Frames a second."""
    rooms: Ints | None
    """The room in each frame, if there are several."""


def track(run: Run, rate: float | None, noise: float, rng: np.random.Generator) -> Tracking:
    """With no ``rate``, a frame is one of the run's own steps."""
    times = read = run.behaviour.times
    if rate:
        times = np.arange(int(run.duration * rate + 1e-9) + 1) / rate
        read = before_jumps(run, run.behaviour, times)
    else:
        rate = round((len(times) - 1) / (run.duration or 1), 6) or 1.0
    positions = run.behaviour.at(read) + rng.normal(0, noise, (len(times), 2))
    return Tracking(Trajectory(times, positions), rate, run.room(read) if run.world.rooms > 1 else None)


def before_jumps(run: Run, path: Trajectory, times: Floats) -> Floats:
    """The times at which to read a path, so that it is never interpolated across a carry or a door."""
    last = np.searchsorted(path.times, times + 1e-9) - 1
    before, after = path.times[last], path.times[np.minimum(last + 1, len(path.times) - 1)]
    return np.where((label_at(run, times) == "carry") | (run.room(before) != run.room(after)), before, times)


def label_at(run: Run, times: Floats) -> np.ndarray:
    return np.array(["", *run.labels])[np.searchsorted(run.epochs()[:, 0], times, side="right")]
