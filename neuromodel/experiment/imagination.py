"""Finds a replay planner by name, asks it for a path, and checks the answer."""

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.code import imported
from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel.experiment.body import Body
from neuromodel.planners import PLANNERS, Planner, ReplayRequest

IMAGINED_STEP = 0.01
"""Seconds of replay in one imagined step."""
LEEWAY = 1.35
"""How much faster than its speed a planned path may go for a moment. The sheets then catch up."""


def find_planner(name: str) -> Planner:
    if ":" not in name:
        if name.lower() not in PLANNERS:
            raise NeuromodelError(
                f"'replay.planner' is '{name}', which is unknown. {suggest(name, [*PLANNERS, 'circuit'])}"
            )
        return PLANNERS[name.lower()]
    return imported(name, "replay.planner")


def plan_replay(
    planner: Planner,
    body: Body,
    carried: int | None,
    start: Floats,
    walked: Floats,
    steps: int,
    speed: float,
) -> Floats:
    now, known, layout = body.now, body.known, body.layout
    wall = any(carried in ends for ends in layout.wall_ends)
    goal = known.seen[now.room, 0 if wall else carried or 0]
    request = ReplayRequest(
        known.arena(layout),
        start.copy(),
        steps,
        speed * IMAGINED_STEP,
        goal.copy() if np.isfinite(goal).all() else None,
        walked,
        known.replays(now.room, carried),
        wall,
    )
    path = np.asarray(planner(request, body.rng), dtype=float)
    shaped = path.ndim == 2 and path.shape[1] == 2 and 1 <= len(path) <= steps + 1
    if not (shaped and np.isfinite(path).all() and np.allclose(path[0], start)):
        raise NeuromodelError(
            f"The replay planner returned an array of shape {path.shape}. It must be at most "
            f"{steps + 1} finite "
            f"points, the first of them the request's start, {start.tolist()}."
        )
    fastest = np.linalg.norm(np.diff(path, axis=0), axis=1).max(initial=0) / IMAGINED_STEP
    if fastest > LEEWAY * speed and body.experiment.agent == "spiking":
        raise NeuromodelError(
            f"The replay planner's path jumps at {fastest:.1f} m/s, but 'replay.speed' is {speed} m/s. The "
            "attractors would store the wrong places. Keep its steps to the request's 'step_length'."
        )
    return path
