"""Keeps rooms apart: each plastic synapse has a weight for each room, and the room ring selects one.

The weights in use are the ones in Brian2. Those of the other rooms wait here, without their zeros.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from neuromodel.circuit.part import Part
from neuromodel.engine import array


class Context:
    def __init__(self, parts: Sequence[Part], rooms: int) -> None:
        self.parts, self.room = [part for part in parts if part.by_room], 0
        self._waiting: list[list[Any]] = [[] for _ in range(rooms)]

    def select(self, room: int) -> None:
        if room == self.room:
            return
        live = [array(*variable) for part in self.parts for variable in part.plastic.values()]
        self._waiting[self.room] = [[at := np.flatnonzero(values), values[at]] for values in live]
        for values in live:
            values[:] = 0
        for values, (at, kept) in zip(live, self._waiting[room], strict=False):
            values[at] = kept
        self.room, self._waiting[room] = room, []

    def each(self) -> Iterator[int]:
        """Select one room after another, and then the present one again."""
        present = self.room
        for room in range(len(self._waiting)):
            self.select(room)
            yield room
        self.select(present)

    def state(self) -> dict[str, Any]:
        return {"room": self.room, "waiting": list(self._waiting)}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.room, self._waiting = state["room"], list(state["waiting"])
