"""The policy's two layers, and their firing rates in NumPy or in ``jax.numpy``.

the aim, the last heading, boundary cells ─> first ─> second ─> heading

Each layer is a ring of 16 columns that have the same weights, turned with the column. So what the policy has
learned of one bearing it knows of all.
"""

from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.policy.learned import SHIPPED
from neuromodel.policy.network import Weights, load_weights
from neuromodel.policy.spiking.network import activity
from neuromodel.world.sight import BEARINGS, LONG_SIGHT, boundary_tuning

NAME = "wayfinding"
COLUMNS = len(BEARINGS)
CHANNELS = {"first": 40, "second": 24}
"""The cells in one column of each layer."""
SCALES = (0.08, 0.5)
"""The aim comes twice, as a vector that saturates beyond each of these lengths, m."""
BOUNDARY_RATE = 100.0
"""The rate, in Hz, of a boundary cell whose activity is 1."""
HABIT_TIME = 0.6
"""The time over which the last heading is averaged, s."""

_TURNS = np.stack([BEARINGS, BEARINGS[:, ::-1] * [-1, 1]], axis=1).astype(np.float32)
"""For each column, the direction ahead and that to the left."""
_APART = (np.arange(COLUMNS)[:, None] - np.arange(COLUMNS)) % COLUMNS


@cache
def shipped_weights() -> Weights:
    return spread(load_weights(SHIPPED / f"{NAME}.npz"))


def spread(shared: Weights, xp: ModuleType = np) -> Weights:
    """From the weights of one column, the matrices of the whole ring. Cells are numbered column by column."""

    def turned(kernel: Any) -> Any:
        return kernel[_APART].transpose(0, 2, 1, 3).reshape(COLUMNS * kernel.shape[1], -1)

    return {
        "vectors": xp.einsum("vac,kad->vdkc", shared["vectors"], _TURNS).reshape(2 * (len(SCALES) + 1), -1),
        "boundaries": turned(shared["boundaries"]),
        "between": turned(shared["between"]),
        "heading": xp.einsum("ca,kad->kcd", shared["heading"], _TURNS).reshape(-1, 2),
        **{f"{name}_bias": xp.tile(shared[f"{name}_bias"], COLUMNS) for name in CHANNELS},
    }


def inputs(aims: Floats, habits: Floats, distances: Floats) -> tuple[Floats, Floats]:
    """What the first layer gets from aims and last headings (n, 2), and from each bearing's distance."""
    lengths = np.linalg.norm(aims, axis=1, keepdims=True)
    vectors = np.hstack([*(aims / np.hypot(lengths, scale) for scale in SCALES), habits])
    # A fit to the boundary cells' rate curve.
    rates = 10.8 * np.logaddexp(0, (boundary_tuning(distances, LONG_SIGHT) - 0.5) / 0.04)
    return vectors.astype(np.float32), (rates / BOUNDARY_RATE).reshape(len(aims), -1).astype(np.float32)


def forward(weights: Weights, vectors: Any, boundaries: Any, fire: Callable[[Any], Any] = activity) -> Any:
    """Headings, from the whole ring's weights. ``fire`` turns a layer's drive into its activity."""
    first = fire(vectors @ weights["vectors"] + boundaries @ weights["boundaries"] + weights["first_bias"])
    return fire(first @ weights["between"] + weights["second_bias"]) @ weights["heading"]
