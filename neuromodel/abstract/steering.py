"""From vectors to a heading."""

from collections.abc import Sequence

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.policy.learned import load_policy
from neuromodel.world.course import unit


class Steering:
    """Straight for the target, or among walls by the paper's learned policy, which sees the arena as 1 m²."""

    def __init__(self, wall_ends: Sequence[tuple[int, int]], arena_size: Floats) -> None:
        self._ends, self._size = np.array(wall_ends, int).ravel(), arena_size
        self._policy = load_policy("continuous") if wall_ends else None

    def __call__(self, vectors: Floats, target: int) -> Floats:
        if not self._policy:
            return unit(vectors[target])
        seen = np.clip(vectors[[target, *self._ends]] / self._size, -1, 1)
        return unit(self._policy(seen[None])[0] * self._size)
