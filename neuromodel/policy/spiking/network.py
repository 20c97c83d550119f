"""The spiking policy's layers, and their firing rates in NumPy or in ``jax.numpy``.

goal ───────────────> goal ────────────┐
                                       ├─> trunk1 ─> trunk2 ─> heading
goal, both ends ─> wall1 ─> wall2 ─────┘
                   (for each wall, with the same weights)
"""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from neuromodel.policy.learned import SHIPPED
from neuromodel.policy.network import Weights, load_weights

NAME = "spiking"
WIDTHS = {"goal": 32, "wall1": 160, "wall2": 160, "trunk1": 256, "trunk2": 192}
"""The cells in each layer. A cell's layer is numbered in this order."""
WALL_LAYERS = ("wall1", "wall2")
PROJECTIONS = (("wall1", "wall2"), ("wall2", "trunk1"), ("goal", "trunk1"), ("trunk1", "trunk2"))

MEMBRANE_TIME, SYNAPSE_TIME = 0.04, 0.025
"""Seconds. The weights were trained for these."""
UNIT_RATE = 40.0
"""The rate, in Hz, of an activity of 1. A drive of 1 adds as much to a cell that is well above threshold."""
ONSET, ONSET_WIDTH = 0.33, 0.025
"""The leap in activity just above threshold, and the drive that gives half of it."""


def shipped_weights() -> Weights:
    return load_weights(SHIPPED / f"{NAME}.npz")


def activity(drive: Any, xp: ModuleType = np) -> Any:
    """The integrate-and-fire cell's rate curve, in a form whose slope at threshold is finite."""
    above = xp.maximum(drive, 0)
    return above + ONSET * above / (above + ONSET_WIDTH)


def forward(
    weights: Weights, vectors: Any, fire: Callable[[Any], Any] = activity, xp: ModuleType = np
) -> Any:
    """Headings for vectors (n, objects, 2) to the goal and then to both ends of each wall, in arena sides.

    A wall with NaN at either end has no effect. ``fire`` turns a layer's drive into its activity.
    """
    count, walls = len(vectors), vectors.shape[1] // 2
    goal = vectors[:, 0]
    seen = xp.concatenate([xp.repeat(goal, walls, axis=0), vectors[:, 1:].reshape(-1, 4)], axis=1)
    known = xp.isfinite(seen).all(axis=1, keepdims=True)
    wall1 = fire(xp.where(known, seen, 0) @ weights["wall1_tuning"] + weights["wall1_bias"])
    wall2 = known * fire(wall1 @ weights["wall1_wall2"] + weights["wall2_bias"])
    drive = wall2.reshape(count, walls, WIDTHS["wall2"]).sum(axis=1) @ weights["wall2_trunk1"]
    drive += fire(goal @ weights["goal_tuning"] + weights["goal_bias"]) @ weights["goal_trunk1"]
    trunk1 = fire(drive + weights["trunk1_bias"])
    return fire(trunk1 @ weights["trunk1_trunk2"] + weights["trunk2_bias"]) @ weights["heading"]
