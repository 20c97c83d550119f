"""Fills in what the files of earlier releases lack. Those are the files with no ``/known``."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from neuromodel._util.arrays import Floats
from neuromodel._util.torus import Torus, square_lattice, waves
from neuromodel.experiment.agent import room_prefix
from neuromodel.experiment.knowledge import Knowledge
from neuromodel.io.runs.run import Run
from neuromodel.settings.scaling import vector_reach

ANCHOR_SPIKES = 20
"""What half a second of touch gives an anchor cell, and so the weight of a rebuilt one against later
touches."""


def known_from_behaviour(run: Run) -> dict[str, Any]:
    """What the agent had sensed, from where it went. Where phases hid objects, only those that it stored
    count."""
    world, path, memories = run.world, run.behaviour, run.arrays("memory")
    known, rooms = Knowledge.blank(world.rooms, len(world.objects)), run.room(path.times)
    names = [[room_prefix(world, room) + name for name in world.objects] for room in range(world.rooms)]
    stored = np.array(
        [
            [len(memories.get(f"{n}/weight", memories.get(f"{n}/vector", ()))) > 0 for n in row]
            for row in names
        ]
    )
    counts = stored | (not any(phase["hide_objects"] for phase in run.settings["phases"]))
    placements = run.arrays("world/objects", time="time", id="id")
    changes = np.unique([0, *placements["time"], np.inf])
    for start, stop in pairwise(changes):
        layout, steps = run.layout(start), np.flatnonzero((path.times > start) & (path.times <= stop))
        offsets = layout.positions[rooms[steps]] - path.positions[steps, None]
        near = (np.linalg.norm(offsets, axis=2) < run.settings["senses"]["object_range"]) & counts[
            rooms[steps]
        ]
        for step, index in np.argwhere(near):
            known.sense(layout, rooms[steps[step]], index, path.positions[steps[step]])
    inherited = stored & np.isnan(known.seen[..., 0])  # From the memory that this run began with.
    known.seen[inherited] = known.seen_from[inherited] = run.layout().positions[inherited]
    for index, name in enumerate(world.objects):
        for start, stop in run.replays(name):
            if start >= placements["time"][placements["id"] == index].max(initial=0):
                known.replayed.append(
                    (int(run.room(start)), index, run.imagined.between(start, stop).positions)
                )
    return known.arrays() | {"touched": stored & np.isfinite(known.seen[..., 0])}


def memories_of(run: Run, group: str) -> dict[str, Any]:
    """The run's final or starting memory, as today's agent takes it."""
    memories = run.arrays(group)
    if run.has("known") or run.settings["agent"] == "abstract":
        return memories
    circuit, size = run.settings["circuit"], run.arena.size
    for name in [key.removesuffix("/pre") for key in memories if key.endswith("/pre")]:
        if f"{name}/anchor" not in memories:  # Version 0.1.0, in which no object moved.
            place = run.layout().positions[0, run.world.object_names.index(name)]
            memories[f"{name}/anchor"] = _anchor(circuit["grid"], place) * bool(len(memories[f"{name}/pre"]))
        if not np.allclose(size, reach := vector_reach(*size.tolist())):
            memories |= _on_square_channels(
                memories, name, circuit["conjunctive"]["vector_side"], size, reach
            )
    return memories


def _anchor(grid: dict[str, Any], place: Floats) -> Floats:
    """The anchor of a cell that had learned the grid code of this place, at a zero vector."""
    tori = [
        Torus(grid["spacing"] * grid["ratio"] ** n, np.radians(grid["rotation"] * n))
        for n in range(grid["modules"])
    ]
    codes = waves(np.array([*(torus.phases(place) for torus in tori), np.zeros(2)]))
    return np.concatenate([[ANCHOR_SPIKES], codes.real.T.ravel(), codes.imag.T.ravel()])


def _on_square_channels(
    memories: dict[str, Any], name: str, side: int, size: Floats, reach: float
) -> dict[str, Any]:
    """Vector channels once spanned each side of the arena. Each of today's takes the mean of those nearest
    to it."""
    lattice = square_lattice(np.linspace(-1, 1, side))
    nearest = KDTree(lattice * reach).query(lattice * size)[1]
    shares = 1 / np.bincount(nearest)[nearest]
    encoded, count = memories[f"{name}/encoded"], len(lattice)
    row, channel = np.divmod(np.arange(len(encoded)), count)
    moved, share = row * count + nearest[channel], shares[channel]
    pre, post = memories[f"{name}/pre"], memories[f"{name}/post"]
    pairs, which = np.unique([moved[pre], moved[post]], axis=1, return_inverse=True)
    return {
        f"{name}/pre": pairs[0].astype(np.int32),
        f"{name}/post": pairs[1].astype(np.int32),
        f"{name}/weight": np.bincount(which.ravel(), memories[f"{name}/weight"] * share[pre]).astype(
            np.float32
        ),
        f"{name}/encoded": np.bincount(moved, encoded * share, len(encoded)),
    }
