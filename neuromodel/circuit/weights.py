"""The learned weights as a table for each object, in the cell ids of its conjunctive population."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from neuromodel.circuit.network import Circuit
from neuromodel.circuit.neurons import array
from neuromodel.circuit.populations import Members


class Weights:
    def __init__(self, circuit: Circuit, objects: Mapping[str, Members]) -> None:
        self._objects = objects
        self._synapses, self._cells = circuit.memory.synapses, circuit.conjunctive.cells

    def read(self) -> dict[str, Any]:
        """The synapses whose weight is not zero, and the spike counts that set each cell's learning rate."""
        weights = array(self._synapses, "w")
        learned = np.flatnonzero(weights)
        pre, post = (array(self._synapses, f"_synaptic_{end}")[learned] for end in ("pre", "post"))
        tables: dict[str, Any] = {}
        for name, members in self._objects.items():
            own = members.ids[pre] >= 0
            tables |= {
                f"{name}/pre": members.ids[pre[own]],
                f"{name}/post": members.ids[post[own]],
                f"{name}/weight": weights[learned[own]],
                f"{name}/encoded": array(self._cells, "encoded")[members.ids >= 0],
            }
        return tables

    def write(self, tables: Mapping[str, Any]) -> None:
        shape = (len(self._cells),) * 2
        pairs = np.ravel_multi_index(
            [array(self._synapses, f"_synaptic_{e}") for e in ("pre", "post")], shape
        )
        order = np.argsort(pairs, kind="stable")
        for name, members in self._objects.items():
            cells = np.flatnonzero(members.ids >= 0)
            learned = np.ravel_multi_index([cells[tables[f"{name}/{end}"]] for end in ("pre", "post")], shape)
            synapses = order[np.searchsorted(pairs, learned, sorter=order)]
            array(self._synapses, "w")[synapses] = tables[f"{name}/weight"]
            array(self._cells, "encoded")[cells] = tables[f"{name}/encoded"]
