"""What the circuit has learned about each object, as tables in the cell ids of its conjunctive population."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from neuromodel.circuit import modes
from neuromodel.circuit.network import Circuit
from neuromodel.circuit.populations import Members
from neuromodel.engine import array


class Weights:
    def __init__(self, circuit: Circuit, objects: Sequence[Members]) -> None:
        """``objects`` holds each one's conjunctive population."""
        self._circuit, self._objects = circuit, objects
        self._synapses, self._cells = circuit.memory.synapses, circuit.conjunctive.cells

    def read(self, names: Sequence[str]) -> dict[str, Any]:
        """The synapses whose weight is not zero, and the spike counts that set each cell's learning rate."""
        weights = array(self._synapses, "w")
        learned = np.flatnonzero(weights)
        pre, post = (array(self._synapses, f"_synaptic_{end}")[learned] for end in ("pre", "post"))
        tables: dict[str, Any] = {}
        for index, (name, members) in enumerate(zip(names, self._objects, strict=True)):
            own = members.ids[pre] >= 0
            tables |= {
                f"{name}/pre": members.ids[pre[own]],
                f"{name}/post": members.ids[post[own]],
                f"{name}/weight": weights[learned[own]],
                f"{name}/encoded": array(self._cells, "encoded")[members.ids >= 0],
                f"{name}/anchor": np.concatenate(self._anchor(index)),
            }
        return tables

    def write(self, names: Sequence[str], tables: Mapping[str, Any]) -> None:
        shape = (len(self._cells),) * 2
        pairs = np.ravel_multi_index(
            [array(self._synapses, f"_synaptic_{e}") for e in ("pre", "post")], shape
        )
        order = np.argsort(pairs, kind="stable")
        for index, (name, members) in enumerate(zip(names, self._objects, strict=True)):
            cells = np.flatnonzero(members.ids >= 0)
            learned = np.ravel_multi_index([cells[tables[f"{name}/{end}"]] for end in ("pre", "post")], shape)
            synapses = order[np.searchsorted(pairs, learned, sorter=order)]
            array(self._synapses, "w")[synapses] = tables[f"{name}/weight"]
            array(self._cells, "encoded")[cells] = tables[f"{name}/encoded"]
            if f"{name}/anchor" in tables:
                parts = self._anchor(index)
                stored = np.split(tables[f"{name}/anchor"], np.cumsum([len(part) for part in parts[:-1]]))
                for part, values in zip(parts, stored, strict=True):
                    part[:] = values

    def erase(self, index: int) -> None:
        """What a novelty cell's spike does: its object's synapses and learning rates start afresh."""
        own = self._objects[index].ids >= 0
        array(self._synapses, "w").reshape(len(own), -1)[own] = 0
        array(self._cells, "encoded")[own] = array(self._cells, "trace")[own] = 0
        for values in self._anchor(index):
            values[:] = 0

    def _anchor(self, index: int) -> list[Any]:
        """Live views of an anchor cell's spike count, and of its weights on each mode of its sheets."""
        anchors = self._circuit.anchors
        owners = [(anchors.cells, "encoded"), *((anchors.synapses, w) for w in modes.names("w", modes.TUNED))]
        return [array(owner, name).reshape(len(self._objects), -1)[index] for owner, name in owners]
