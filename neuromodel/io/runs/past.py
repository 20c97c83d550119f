"""How a saved run ended, for another that goes on from it."""

from dataclasses import fields
from typing import Any

import numpy as np

from neuromodel._util.spans import within
from neuromodel.experiment.knowledge import Past
from neuromodel.experiment.placement import absent, given
from neuromodel.io.runs.migration import known_from_behaviour
from neuromodel.io.runs.run import Run


def past_of(run: Run) -> Past:
    known = run.arrays("known") if run.has("known") else known_from_behaviour(run)
    times, left = run.behaviour.times, run.layout(np.inf).positions
    led = within(times - 1e-9, run.epochs("explore")) | within(times + 1e-9, run.epochs("explore"))
    led[-1] = True
    placements = run.arrays("world/objects", time="time", id="id")
    placed = placements["time"][placements["id"] == 0]
    walks: list[Any] = [
        run.behaviour.positions[led],
        run.room(times[led]),
        times[led] >= placed.max(initial=0),
    ]
    if earlier := starting_past(run):
        same_goal = len(placed) == 1 and np.array_equal(earlier.left[-1, 0], left[-1, 0])
        before = earlier.walked, earlier.walked_room, earlier.since_goal & same_goal
        walks = [np.concatenate(pair) for pair in zip(before, walks, strict=True)]
    scenery = run.arrays("world/scenery")["position"] if run.has("world/scenery") else np.zeros((0, 0, 2))
    touched = known.pop("touched")
    return Past(known, touched, left, given(run.world), absent(run.world), scenery, *walks)


def starting_past(run: Run) -> Past | None:
    """The past that a run itself began with."""
    if not run.has("input/past"):
        return None
    names = {field.name: field.name for field in fields(Past) if field.name != "known"}
    return Past(run.arrays("input/past/known"), **run.arrays("input/past", **names))


def as_arrays(past: Past) -> dict[str, Any]:
    arrays = dict(vars(past))
    return {f"known/{name}": values for name, values in arrays.pop("known").items()} | arrays
