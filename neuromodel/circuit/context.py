"""Keeps rooms apart: each plastic synapse has a weight for each room, and the room ring selects one.

The weights in use are the ones in Brian2. Those of the other rooms wait here, without their zeros.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from neuromodel.circuit import modes
from neuromodel.circuit.network import Circuit
from neuromodel.engine import array


class Context:
    def __init__(self, circuit: Circuit, rooms: int) -> None:
        plastic = {
            circuit.memory.synapses: ["w"],
            circuit.conjunctive.cells: ["encoded"],
            circuit.anchors.synapses: modes.names("w", modes.TUNED),
            circuit.anchors.cells: ["encoded"],
            circuit.place.completion: ["w"],
            circuit.place.sensory: ["encoded"],
        }
        self._live = [(group, name) for group, names in plastic.items() for name in names]
        self.room = 0
        self._waiting: list[list[Any]] = [[] for _ in range(rooms)]

    def select(self, room: int) -> None:
        if room == self.room:
            return
        live = [array(group, name) for group, name in self._live]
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
