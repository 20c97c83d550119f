"""What makes one room look unlike another."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.seeds import stream
from neuromodel._util.torus import Torus
from neuromodel.world.arena import Arena

EVEN_STEP = 1.32471795724 ** -np.arange(1.0, 3)
"""Multiples of this step spread evenly over the unit square, however many are taken."""
GOLDEN_ANGLE = np.pi * (3 - 5**0.5)
WIDTH = 0.95
"""The SD of the patch from which a feature is seen, over the distance between features."""

BEHIND = 0.4
"""How plainly a feature is seen by an animal that faces away from it, against one that faces it."""
PASSAGE, HIDDEN = 0.3, 0.1
"""In an apparatus narrower than the first, m, only the second share of a feature behind is in view."""


def grid_shift(room: int, arena: Arena) -> Floats:
    """Where a room's origin lies in the code for position."""
    return (room * EVEN_STEP % 1) * arena.size


def module_shifts(rooms: int, modules: Sequence[Torus]) -> Floats:
    """How much further each grid module shifts in each room, shape (rooms, modules, 2). That makes the rooms'
    codes unrelated, while the cells of a module keep their relative phases."""
    room, module = np.indices((rooms, len(modules)))
    phases = (room * (module + 1))[..., None] * EVEN_STEP % 1
    bases = [np.linalg.inv(torus.directions[:2]) * torus.wavelength for torus in modules]
    return np.einsum("mdp,rmp->rmd", bases, phases)


@dataclass(frozen=True, eq=False)
class Scenery:
    """Every room has the same features, in another arrangement."""

    centres: Floats
    """Shape (rooms, features, 2)."""
    width: float
    narrow: bool = False

    @classmethod
    def draw(cls, seed: int, arena: Arena, rooms: int, features: int) -> Scenery:
        streams = (stream(seed, "scenery", room) for room in range(rooms))
        places = [(rng.random(2) + rng.permutation(features)[:, None] * EVEN_STEP) % 1 for rng in streams]
        width = WIDTH * np.sqrt(arena.size.prod() / max(features, 1))
        return cls(arena.low + np.array(places) * arena.size, width, arena.narrower_than(PASSAGE))

    def seen(self, room: int, position: Floats, facing: Floats) -> Floats:
        """How plainly each feature is seen, from 0 to 1. Each is best seen when facing one way."""
        x, y = (self.centres[room] - position).T
        near = np.exp(np.maximum((x * x + y * y) * (-0.5 / self.width**2), -20))
        if self.narrow:
            return near * self.in_view(facing)
        return near * (1 + BEHIND + (1 - BEHIND) * (self._bearings @ facing)) / 2

    def in_view(self, facing: Floats) -> Floats | float:
        """How much of each feature lies in the field of view. On open ground, all of it does."""
        return np.clip(0.55 + 2 * self._bearings @ facing, HIDDEN, 1) if self.narrow else 1.0

    @cached_property
    def _bearings(self) -> Floats:
        angles = GOLDEN_ANGLE * np.arange(self.centres.shape[1])
        return np.column_stack([np.cos(angles), np.sin(angles)])
