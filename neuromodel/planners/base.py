"""The interface between an experiment and a replay planner."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.world.arena import Arena


@dataclass(frozen=True, eq=False)
class ReplayRequest:
    """What a planner may know: the arena and the past, never the probes to come. Metres."""

    arena: Arena
    """With the walls that the agent has found."""
    start: Floats
    steps: int
    step_length: float
    goal: Floats | None
    """Where the goal is, once the agent has found it. A landmark or a door that is carried counts as one."""
    walked: Floats
    """The path walked so far, shape (n, 2)."""
    replayed: tuple[Floats, ...]
    """The paths of earlier replays that carried the same object."""
    carries_wall: bool = False
    """Whether the replay carries the vector to a wall's end, and not that to the goal."""


Planner = Callable[[ReplayRequest, np.random.Generator], Floats]
"""Returns the imagined path: at most ``steps + 1`` points, the first of them ``start``."""
