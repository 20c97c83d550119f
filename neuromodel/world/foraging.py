"""Generated paths."""

import numpy as np
from numpy.typing import ArrayLike

from neuromodel._util.arrays import Bools, Floats
from neuromodel.world.arena import Arena
from neuromodel.world.course import CLEARANCE
from neuromodel.world.obstacles import THIN, Obstacles
from neuromodel.world.trajectory import Trajectory

SAMPLE = 0.02
LOOK_AHEAD = 100
"""Steps that are checked against the walls at once."""


def wander(
    arena: Arena,
    start: Floats,
    lengths: Floats,
    turning: float,
    rng: np.random.Generator,
    clearance: float = THIN,
) -> Floats:
    """Steps of the given lengths that turn at borders and walls; ``turning`` is in radians per √metre."""
    heading = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, turning * np.sqrt(lengths)))
    steps = lengths[:, None] * np.column_stack([np.cos(heading), np.sin(heading)])
    if len(arena.solids):
        return _among_walls(arena, start, steps, clearance, rng)
    return arena.reflect(np.vstack([start, start + np.cumsum(steps, axis=0)]))


def _among_walls(
    arena: Arena, start: Floats, steps: Floats, clearance: float, rng: np.random.Generator
) -> Floats:
    """Where a step is blocked, it and all that follow turn to a free direction, drawn at random."""
    walls, path, turn = Obstacles(arena.solids, clearance), [start], 1 + 0j

    def blocked(points: Floats, moves: Floats) -> Bools:
        return walls.blocks(points, moves) | ~arena.contains(points + moves)

    def turned(moves: Floats, by: ArrayLike) -> Floats:
        return (moves.view(complex) * by).view(float).reshape(-1, 2)

    while (done := len(path) - 1) < len(steps):
        ahead = turned(steps[done : done + LOOK_AHEAD], turn)
        points = path[-1] + np.cumsum(ahead, axis=0)
        free = int(np.append(blocked(points - ahead, ahead), True).argmax())
        path.extend(points[:free])
        if free < len(ahead):
            turns = np.exp(2j * np.pi * rng.random(32))
            options = turned(steps[done + free], turns)
            stuck = blocked(path[-1], options)
            turn = turns[stuck.argmin()]
            path.append(path[-1] + options[stuck.argmin()] * ~stuck.all())
    return np.array(path)


def forage(
    arena: Arena, duration: float, rng: np.random.Generator, speed: float = 0.2, start: Floats | None = None
) -> Trajectory:
    """A rat-like path whose speed drifts about its mean ``speed``, in m/s."""
    times = np.arange(0, duration + 2 * SAMPLE, SAMPLE)
    seconds = np.arange(times[-1] + 1)
    drift = np.interp(times[1:], seconds, rng.standard_normal(len(seconds)))
    lengths = SAMPLE * speed * np.clip(1 + 0.5 * drift, 0, 2.5)
    # Wider arenas need straighter runs to be covered evenly.
    turning = 1.5 / np.sqrt(arena.size.max())
    start = arena.uniform(rng, 1, 0 if arena.floor is None else 2 * CLEARANCE)[0] if start is None else start
    return Trajectory(times, wander(arena, start, lengths, turning, rng, CLEARANCE))
