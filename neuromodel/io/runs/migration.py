"""Fills in what the files of earlier releases lack. Those are the files with no ``/known``."""

from itertools import pairwise
from typing import Any

import numpy as np

from neuromodel.experiment.agent import room_prefix
from neuromodel.experiment.knowledge import Knowledge
from neuromodel.io.runs.run import Run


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
