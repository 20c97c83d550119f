"""Generated paths."""

import numpy as np

from neuromodel.arrays import Floats
from neuromodel.world.arena import Arena
from neuromodel.world.trajectory import Trajectory

SAMPLE = 0.02


def wander(arena: Arena, start: Floats, lengths: Floats, turning: float, rng: np.random.Generator) -> Floats:
    """Steps of the given lengths that turn at the borders; ``turning`` is in radians per √metre."""
    heading = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, turning * np.sqrt(lengths)))
    steps = lengths[:, None] * np.column_stack([np.cos(heading), np.sin(heading)])
    return arena.reflect(np.vstack([start, start + np.cumsum(steps, axis=0)]))


def forage(arena: Arena, duration: float, rng: np.random.Generator, speed: float = 0.2) -> Trajectory:
    """A rat-like path whose speed drifts about its mean ``speed``, in m/s."""
    times = np.arange(0, duration + 2 * SAMPLE, SAMPLE)
    seconds = np.arange(times[-1] + 1)
    drift = np.interp(times[1:], seconds, rng.standard_normal(len(seconds)))
    lengths = SAMPLE * speed * np.clip(1 + 0.5 * drift, 0, 2.5)
    # Wider arenas need straighter runs to be covered evenly.
    turning = 1.5 / np.sqrt(arena.size.max())
    return Trajectory(times, wander(arena, arena.uniform(rng, 1)[0], lengths, turning, rng))
