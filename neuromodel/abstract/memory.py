"""Key-value memories that bind places to vectors (Methods 2). Each member of a batch has its own."""

import math
from typing import Protocol

import numpy as np

from neuromodel._util.arrays import Bools, Floats, Ints


class Memory(Protocol):
    def store(self, places: Floats, vectors: Floats, members: Bools) -> None:
        """Bind each place to its vector, for the chosen members."""

    def recall(self, places: Floats, rng: np.random.Generator) -> Floats:
        """What memory alone says of each place; NaN where it holds nothing."""

    def blend(self, integrated: Floats, recalled: Floats, weight: float, rng: np.random.Generator) -> Floats:
        """Combine the two estimates, with ``weight`` on path integration."""


class CellMemory:
    """The last ``depth`` vectors stored at each cell of a grid. Recall draws one of them.

    With ``loop``, places wrap round. Otherwise what is stored beyond the border is lost there.
    """

    def __init__(self, members: int, shape: tuple[int, int], depth: int = 64, loop: bool = False) -> None:
        self._shape, self._depth, self._loop = shape if loop else (shape[0] + 2, shape[1] + 2), depth, loop
        self._first = np.arange(members) * math.prod(self._shape)
        self.counts = np.zeros(members * math.prod(self._shape), int)
        self.vectors = np.zeros((len(self.counts), depth, 2), np.int16)

    def _keys(self, places: Floats) -> Ints:
        cells = tuple(places.astype(int).T + 1)
        return self._first + np.ravel_multi_index(cells, self._shape, mode="wrap" if self._loop else "clip")

    def store(self, places: Floats, vectors: Floats, members: Bools) -> None:
        keys = self._keys(places)[members]
        self.vectors[keys, self.counts[keys] % self._depth] = vectors[members]
        self.counts[keys] += 1

    def recall(self, places: Floats, rng: np.random.Generator) -> Floats:
        keys = self._keys(places)
        held = np.minimum(self.counts[keys], self._depth)
        return np.where(
            held[:, None] > 0, self.vectors[keys, (rng.random(len(keys)) * held).astype(int)], np.nan
        )

    def blend(self, integrated: Floats, recalled: Floats, weight: float, rng: np.random.Generator) -> Floats:
        return np.where(rng.random((len(integrated), 1)) < weight, integrated, recalled)


class PlaneMemory:
    """The last ``capacity`` vectors stored. Recall averages those stored within ``radius`` metres.

    A memory can be recalled only once the agent has been out of its range, so that an error is not confirmed
    by the memory that it has just laid down. Weights are equal: the authors' softmax is nearly flat.
    """

    def __init__(self, members: int, radius: float, capacity: int) -> None:
        self.radius = radius
        self.counts = np.zeros(members, int)
        self.places = np.zeros((2, members, capacity), np.float32)
        self.vectors = np.zeros((members, capacity, 2), np.float32)
        self.held = np.zeros((members, capacity), bool)
        self.settled = np.zeros((members, capacity), bool)

    def store(self, places: Floats, vectors: Floats, members: Bools) -> None:
        slots = np.flatnonzero(members), self.counts[members] % self.held.shape[1]
        self.places[:, *slots], self.vectors[slots] = places[members].T, vectors[members]
        self.held[slots], self.settled[slots] = True, False
        self.counts += members

    def erase(self, member: int) -> None:
        self.counts[member], self.held[member], self.settled[member] = 0, False, False

    def visit(self, places: Floats) -> Bools:
        """Note that the agent stands at ``places``. Returns which memories it can retrieve there."""
        used = slice(self.counts.max())
        x, y = self.places[..., used] - places.T[..., None].astype(np.float32)
        near = x * x + y * y <= self.radius**2
        self.settled[:, used] |= self.held[:, used] & ~near
        return np.asarray(near & self.settled[:, used])

    def recall(self, places: Floats, rng: np.random.Generator) -> Floats:
        weights = self.visit(places).astype(np.float32)
        total = weights.sum(1, keepdims=True)
        return np.asarray(
            (weights[:, None] @ self.vectors[:, : weights.shape[1]])[:, 0]
            / np.where(total > 0, total, np.nan),
            float,
        )

    def blend(self, integrated: Floats, recalled: Floats, weight: float, rng: np.random.Generator) -> Floats:
        return weight * integrated + (1 - weight) * recalled
