"""The circuit's few large groups, as the named populations that an experimenter records."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import brian2 as b2
import numpy as np

from neuromodel.arrays import Ints
from neuromodel.circuit.network import Circuit
from neuromodel.recording import Population


@dataclass(frozen=True, eq=False)
class Members:
    population: Population
    group: b2.NeuronGroup
    ids: Ints
    """For each cell of the group, its id within the population, or -1."""


def describe(circuit: Circuit, objects: Sequence[str]) -> list[Members]:
    sheets, layer = circuit.sheets, circuit.conjunctive
    modules = len(sheets.tori) - len(objects)
    found = []

    def add(name: str, kind: str, group: b2.NeuronGroup, mask: Any, **columns: Any) -> None:
        size = int(mask.sum())
        cells = {"id": np.arange(size, dtype=np.int32), **columns}
        ids = np.where(mask, np.cumsum(mask) - 1, -1).astype(np.int32)
        found.append(Members(Population(name, kind, size, cells), group, ids))

    names = [f"grid_{module}" for module in range(modules)] + [f"{name}_attractor" for name in objects]
    for index, (name, torus) in enumerate(zip(names, sheets.tori, strict=True)):
        add(
            name,
            "grid" if index < modules else "attractor",
            sheets.cells,
            sheets.cells.row[:] == index,
            phase=sheets.phases,
            direction=sheets.directions,
            spacing=np.full(sheets.size, torus.period),
            orientation=np.full(sheets.size, torus.angle),
        )
    for sheet, name in enumerate(objects, modules):
        cells = circuit.vector_cells.cells
        add(
            f"{name}_vector",
            "vector",
            cells,
            cells.row_sheet[:] == sheet,
            vector=circuit.vector_cells.vectors,
        )
        own = layer.column_sheet == sheet
        mask = own[layer.cells.column[:]]
        rows, columns = layer.cells.row[:][mask], layer.cells.column[:][mask]
        add(
            f"{name}_conjunctive",
            "conjunctive",
            layer.cells,
            mask,
            module=layer.row_module[rows],
            phase=layer.row_phase[rows],
            channel_vector=layer.column_vector[columns],
        )
        add(f"{name}_recall", "recall", circuit.memory.cells, own, channel_vector=layer.column_vector[own])
    motor = circuit.motor
    add("motor", "motor", motor.cells, np.ones(len(motor.cells), bool), direction=motor.directions)
    return found
