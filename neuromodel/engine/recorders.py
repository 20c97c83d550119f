"""Spikes and samples that are held only until they are taken, where a monitor would keep them all.

Each recorder does its work twice over: as a compiled ``call``, and in Python, as ``record``, for stock
Brian2.
"""

from typing import Any

import brian2 as b2
import numpy as np

from neuromodel._util.arrays import Ints
from neuromodel.engine import compiler, internals
from neuromodel.engine.kernels import Call
from neuromodel.engine.tables import Table


class Spikes:
    """A group's spikes, noted at the end of each of its steps."""

    first = False

    def __init__(self, group: b2.Group) -> None:
        self.clock, self._range = group.clock, (group.start, group.stop)
        self._step, self._space = internals.array(self.clock, "timestep"), internals.spike_space(group)
        self._table = Table([np.empty(0, np.int64), np.empty(0, np.int32)])

    def call(self) -> Call:
        arguments = [self._table.header, self._step, self._space, len(self._space) - 1, *self._range]
        return Call(arguments, self._table, compiler.address(compiler.runtime(), "watch"))

    def record(self) -> None:
        (start, stop), cells = self._range, self._space[: self._space[-1]]
        cells = cells[(start <= cells) & (cells < stop)] - start
        self._table.add(np.full(len(cells), self._step[0]), cells)

    def take(self) -> tuple[Ints, Ints]:
        steps, cells = self._table.take()
        return steps, cells


class Samples:
    """One variable of chosen cells, as ``Engine.sample`` collects it."""

    first = True

    def __init__(self, group: b2.Group, variable: str, cells: Ints, every: int, clock: b2.Clock) -> None:
        if every < 1:
            raise ValueError(f"Samples must be at least one step apart, not {every}.")
        self.clock, self._every, self._step = clock, int(every), internals.array(clock, "timestep")
        self._values, self._cells = internals.locate(group, variable, cells)
        self._table = Table([np.empty(0, np.int64), np.empty((0, len(self._cells)), self._values.dtype)])

    def call(self) -> Call:
        values = [self._values, self._values.itemsize, self._cells, len(self._cells)]
        arguments = [self._table.header, self._step, self._every, *values]
        return Call(arguments, self._table, compiler.address(compiler.runtime(), "sample"))

    def record(self) -> None:
        if self._step[0] % self._every == 0:
            self._table.add(self._step, self._values[self._cells][None])

    def take(self) -> tuple[Ints, Any]:
        """The step of each sample since the last call, and its row of values, in SI units."""
        steps, values = self._table.take()
        return steps, values
