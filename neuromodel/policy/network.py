"""A feedforward network with one embedding that all walls share."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import check_readable, writing

Weights = dict[str, Any]


@dataclass(frozen=True)
class Layers:
    hidden: tuple[int, ...]
    wall: tuple[int, int] | None = None
    """The hidden and output widths of the wall embedding; None for a network that takes no walls."""
    wall_slots: int | None = None
    """Lay this many embeddings side by side, as the paper does. None sums them, for any number of walls."""


def initial_weights(layers: Layers, state: int, wall: int, outputs: int, rng: np.random.Generator) -> Weights:
    """He-scaled weights for ``state`` inputs, and ``wall`` more from each wall."""

    def matrix(rows: int, columns: int) -> Floats:
        return rng.normal(0, np.sqrt(2 / rows), (rows, columns)).astype(np.float32)

    weights: Weights = {}
    if layers.wall:
        weights |= {"wall_in": matrix(wall, layers.wall[0]), "wall_out": matrix(*layers.wall)}
        weights["walls"] = matrix((layers.wall_slots or 1) * layers.wall[1], layers.hidden[0])
    for depth, (rows, columns) in enumerate(pairwise([state, *layers.hidden, outputs])):
        weights |= {f"weight{depth}": matrix(rows, columns), f"bias{depth}": np.zeros(columns, np.float32)}
    return weights


def wall_slots(weights: Weights) -> float:
    """The most walls that a network takes. Only one that lays their embeddings side by side has a limit."""
    slots = len(weights["walls"]) // weights["wall_out"].shape[1]
    return slots if slots > 1 else np.inf


def forward(weights: Weights, state: Any, walls: Any, xp: ModuleType = np) -> Any:
    """Outputs for ``state`` (n, cells) and ``walls`` (n, walls, cells), in NumPy or in ``jax.numpy``.

    The wall embedding has no biases, so a wall whose cells are silent has no effect.
    """
    drive = state @ weights["weight0"] + weights["bias0"]
    if "walls" in weights:
        count, slots, cells = walls.shape
        hidden = xp.maximum(walls.reshape(count * slots, cells) @ weights["wall_in"], 0)
        hidden = hidden.reshape(count, slots, hidden.shape[1])
        if wall_slots(weights) == np.inf:
            drive += hidden.sum(1) @ weights["wall_out"] @ weights["walls"]
        elif slots > wall_slots(weights):
            raise NeuromodelError(f"This network takes at most {wall_slots(weights)} walls, not {slots}.")
        else:
            embedded = (hidden @ weights["wall_out"]).reshape(count, slots * weights["wall_out"].shape[1])
            drive += embedded @ weights["walls"][: embedded.shape[1]]
    for depth in range(1, sum(name.startswith("bias") for name in weights)):
        drive = xp.maximum(drive, 0) @ weights[f"weight{depth}"] + weights[f"bias{depth}"]
    return drive


def save_weights(path: Path, weights: Weights) -> None:
    """Write an NPZ file at half precision."""
    with writing(Path(path), overwrite=True) as draft, draft.open("wb") as file:
        np.savez_compressed(file, **{name: array.astype(np.float16) for name, array in weights.items()})


def load_weights(path: Path) -> Weights:
    check_readable(path, np.inf)
    with np.load(path) as file:
        return {name: file[name].astype(np.float32) for name in file}
