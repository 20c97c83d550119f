"""Membrane potentials, held only until they are taken."""

import numpy as np

from neuromodel._util.arrays import Floats, Ints
from neuromodel.circuit.populations import Members
from neuromodel.engine.internals import array


class Trace:
    def __init__(self, members: Members, cells: Ints, every: int) -> None:
        self._potentials = array(members.group, "v")
        self._indices, self._every = np.flatnonzero(members.ids >= 0)[cells], every
        self._samples: dict[int, Floats] = {}

    def sample(self, step: int) -> None:
        if step % self._every == 0:
            self._samples[step] = self._potentials[self._indices]

    def take(self, time_step: float) -> tuple[Floats, Floats]:
        samples, self._samples = self._samples, {}
        potentials = np.array(list(samples.values()), self._potentials.dtype)
        return np.array(list(samples)) * time_step, potentials.reshape(-1, len(self._indices))
