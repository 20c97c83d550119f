"""The circuit's few large groups, as the named populations that an experimenter records."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import brian2 as b2
import numpy as np

from neuromodel._util.arrays import Ints
from neuromodel.circuit.network import Circuit
from neuromodel.io.recording import Population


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

    def add(name: str, kind: str, group: b2.NeuronGroup, mask: Any = True, **columns: Any) -> None:
        mask = np.broadcast_to(mask, len(group))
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
            **({"module": np.full(sheets.size, index)} if index < modules else {}),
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
            module=layer.grid_channels.module[rows],
            phase=layer.grid_channels.phase[rows],
            channel_vector=layer.column_vector[columns],
        )
        add(f"{name}_recall", "recall", circuit.memory.cells, own, channel_vector=layer.column_vector[own])
        for kind, group in (("anchor", circuit.anchors.cells), ("novelty", circuit.anchors.novelty)):
            add(f"{name}_{kind}", kind, group, np.arange(len(objects)) == sheet - modules)
    place = circuit.place
    rows, channels = place.cells.row[:], place.channels
    add("sensory", "sensory", place.sensory)
    add(
        "place",
        "place",
        place.cells,
        module=channels.module[rows],
        phase=channels.phase[rows],
        feature=place.cells.column[:],
    )
    if rooms := circuit.rooms:
        for ring, name in enumerate(("room", "room_vector")):
            add(name, "ring", rooms.cells, rooms.cells.ring[:] == ring, room=rooms.preferred)
        add("choice", "choice", rooms.choice)
    if circuit.route:
        add("policy", "policy", circuit.route.cells, layer=circuit.route.layer)
    add("motor", "motor", circuit.motor.cells, direction=circuit.motor.directions)
    return found
