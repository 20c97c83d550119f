"""When the animal runs and when it is still."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from neuromodel._util.arrays import Floats
from neuromodel._util.spans import intersection, runs, within
from neuromodel.io.recording import Recording
from neuromodel.world.trajectory import Trajectory

SAMPLE = 0.02
SMOOTHING = 0.1
"""SD, in seconds, of the Gaussian that smooths the path before its speed is taken."""


@dataclass(frozen=True, eq=False)
class Motion:
    path: Trajectory
    """The tracking, evenly resampled."""
    running: Floats
    """The intervals that rate maps are made from."""
    still: Floats
    """The intervals in which bursts are looked for. Like ``running``, they are all observed."""
    velocity: Floats
    """From each sample of the path to the next, smoothed, m/s. Zero where the animal is not tracked."""

    @classmethod
    def of(cls, recording: Recording) -> Self:
        ends = np.append(recording.tracking.times[[0, -1]], recording.rest)
        spiking = recording.spikes.times[[0, -1]]
        times = np.arange(max(ends.min(), spiking[0] - 1), min(ends.max(), spiking[1] + 1) + SAMPLE, SAMPLE)
        path = Trajectory(times, recording.tracking.at(times))
        # A step across a gap or a jump says nothing of the speed on either side of it.
        edges = np.searchsorted(recording.tracked.ravel(), times, side="right")
        known = (edges[1:] == edges[:-1]) & (edges[1:] % 2 == 1)
        steps = np.column_stack([np.diff(path.positions, axis=0), np.ones(len(known))]) * known[:, None]
        smooth = gaussian_filter1d(steps, SMOOTHING / SAMPLE, axis=0)
        middles, settings = times[:-1] + SAMPLE / 2, recording.analysis
        tracked = within(middles, recording.tracked)
        velocity = smooth[:, :2] / np.maximum(smooth[:, 2:], 1e-9) / SAMPLE * tracked[:, None]
        speed = np.linalg.norm(velocity, axis=1)
        running = known & within(middles, recording.task) & recording.arena.contains(path.positions[:-1])
        running &= speed > settings.running_speed
        still = np.where(tracked, speed < settings.still_speed, within(middles, recording.rest))
        spans = [intersection(times[runs(mask)], recording.observed) for mask in (running, still)]
        return cls(path, spans[0], spans[1], np.vstack([velocity, velocity[-1:]]))

    def speed_in(self, spans: Floats) -> Floats:
        """The mean speed in each interval, m/s."""
        covered = np.append(0, np.cumsum(np.linalg.norm(self.velocity[:-1], axis=1))) * SAMPLE
        return np.diff(np.interp(spans, self.path.times, covered))[:, 0] / np.diff(spans)[:, 0]

    def ran(self, start: float = -np.inf, stop: float = np.inf) -> Trajectory:
        """The samples taken while running."""
        path = self.path.between(start, stop)
        used = within(path.times, self.running)
        return Trajectory(path.times[used], path.positions[used])
