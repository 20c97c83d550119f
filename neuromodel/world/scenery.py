"""What makes one room look unlike another."""

from dataclasses import dataclass

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.seeds import stream
from neuromodel.world.arena import Arena

EVEN_STEP = 1.32471795724 ** -np.arange(1.0, 3)
"""Multiples of this step spread evenly over the unit square, however many are taken."""
WIDTH = 0.95
"""The SD of the patch from which a feature is seen, over the distance between features."""


def grid_shift(room: int, arena: Arena) -> Floats:
    """Where a room's origin lies in the grid code. All modules realign together, so cells keep their
    relative phases."""
    return (room * EVEN_STEP % 1) * arena.size


@dataclass(frozen=True, eq=False)
class Scenery:
    """Every room has the same features, in another arrangement."""

    centres: Floats
    """Shape (rooms, features, 2)."""
    width: float

    @classmethod
    def draw(cls, seed: int, arena: Arena, rooms: int, features: int) -> "Scenery":
        streams = (stream(seed, "scenery", room) for room in range(rooms))
        places = [(rng.random(2) + rng.permutation(features)[:, None] * EVEN_STEP) % 1 for rng in streams]
        return cls(
            arena.low + np.array(places) * arena.size, WIDTH * np.sqrt(arena.size.prod() / max(features, 1))
        )

    def seen(self, room: int, position: Floats) -> Floats:
        """How plainly each feature is seen, from 0 to 1."""
        x, y = (self.centres[room] - position).T
        return np.exp(np.maximum((x * x + y * y) * (-0.5 / self.width**2), -20))
