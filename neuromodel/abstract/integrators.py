"""Noisy path integration (Methods 2). Each takes one row for each member of a batch."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.world.graph import COMPASS


class Integrator(Protocol):
    def __call__(self, places: Floats, steps: Floats, rng: np.random.Generator) -> Floats:
        """Where the agent believes that it is, after ``steps`` from ``places``."""


@dataclass(frozen=True, eq=False)
class SlipIntegrator:
    """On a grid: with chance ``noise``, the belief slips to a neighbour of the right cell.

    The borders of a grid of ``shape`` confine the belief, as in the paper. With None it can drift anywhere.
    """

    noise: Floats | float = 0.0
    shape: tuple[int, int] | None = None

    def __call__(self, places: Floats, steps: Floats, rng: np.random.Generator) -> Floats:
        high = np.inf if self.shape is None else np.subtract(self.shape, 1)
        low = -np.inf if self.shape is None else 0
        places = np.minimum(np.maximum(places + steps, low), high)
        slipping = np.flatnonzero(rng.random(len(places)) < self.noise)
        while len(slipping) and self.shape != (1, 1):
            slipped = places[slipping] + COMPASS[rng.integers(len(COMPASS), size=len(slipping))]
            # A slip over the border is drawn again. An unknown place, which is NaN, is never over it.
            outside = ((slipped < low) | (slipped > high)).any(1)
            places[slipping[~outside]] = slipped[~outside]
            slipping = slipping[outside]
        return places


@dataclass(frozen=True, eq=False)
class DriftIntegrator:
    """In the plane: each step errs evenly within ``noise`` times 90° and ``noise`` times 2.5 cm.

    ``low`` and ``high`` confine the belief, as the arena's borders do in the paper.
    """

    noise: Floats | float = 0.0
    low: Floats | float = -np.inf
    high: Floats | float = np.inf

    def __call__(self, places: Floats, steps: Floats, rng: np.random.Generator) -> Floats:
        turn, stretch = self.noise * rng.uniform(-1, 1, (2, len(places)))
        length = np.hypot(steps[:, 0], steps[:, 1])
        felt = polar(
            np.arctan2(steps[:, 1], steps[:, 0]) + turn * np.pi / 2, length + 0.025 * stretch * (length > 0)
        )
        return np.minimum(np.maximum(places + felt, self.low), self.high)


def polar(heading: Floats, length: Floats | float) -> Floats:
    return np.stack([length * np.cos(heading), length * np.sin(heading)], axis=-1)
