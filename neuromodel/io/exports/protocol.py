"""Tables of what was where, and what happened when. Seconds and metres."""

import numpy as np
import pandas as pd

from neuromodel.io.runs.run import Run
from neuromodel.world.trajectory import Trajectory


def tables(run: Run) -> dict[str, tuple[pd.DataFrame, str]]:
    """Each table besides the epochs, by name, with what it means."""
    truth = "Ground truth, which no experiment has:"
    found = {
        "objects": (objects(run), "Each placement and move of an object; NaN takes it away."),
        "walls": (walls(run), "Where each wall stood, and when."),
        "truth_replays": (replays(run), f"{truth} each replay, and the object that it carried."),
        "truth_replay_path": (as_table(run.imagined), f"{truth} the commanded replay path."),
    }
    if run.arena.floor is not None:
        outline = run.arrays("world/outline")
        corners = pd.DataFrame(outline["position"], columns=["x", "y"]).assign(ring=outline["ring"])
        found["outline"] = corners, "The corners of the floor, which is ring 0, and of each hole in it."
    if run.settings.get("interventions"):
        meaning = "When each intervention acted, by its place in the settings' list."
        acted = pd.DataFrame(run.arrays("interventions", start="start", stop="stop", intervention="id"))
        found["interventions"] = acted, meaning
    return found


def as_table(path: Trajectory) -> pd.DataFrame:
    return pd.DataFrame({"time": path.times, "x": path.positions[:, 0], "y": path.positions[:, 1]})


def epochs(run: Run) -> pd.DataFrame:
    return pd.DataFrame(run.epochs(), columns=["start", "stop"]).assign(label=run.labels)


def objects(run: Run) -> pd.DataFrame:
    rows = run.arrays("world/objects", id="id", room="room", time="time", position="position")
    names, kinds = np.array(list(run.world.objects.items()))[rows.pop("id")].T
    return pd.DataFrame(rows.pop("position"), columns=["x", "y"]).assign(kind=kinds, object=names, **rows)


def walls(run: Run) -> pd.DataFrame:
    """Each wall and barrier, once for each place in which it stood."""
    placed, rows = objects(run), []
    for number, ends in enumerate(run.world.wall_ends, 1):
        first, second = (placed[placed["object"] == run.world.object_names[end]] for end in ends)
        starts = np.union1d(first["time"], second["time"])
        for start, stop in zip(starts, [*starts[1:], run.duration], strict=False):
            rows.append([f"wall{number}", start, stop, *run.layout(start).positions[0, ends].ravel()])
    changes = run.arrays("world/barriers") if run.world.barriers else {"id": np.zeros(0, int)}
    for index in np.unique(changes["id"]):
        starts, places = (changes[name][changes["id"] == index] for name in ("time", "position"))
        for start, stop, place in zip(starts, [*starts[1:], run.duration], places, strict=True):
            rows.append([f"barrier{index + 1}", start, stop, *place.ravel()])
    return pd.DataFrame(rows, columns=["wall", "start", "stop", "x1", "y1", "x2", "y2"]).dropna()


def replays(run: Run) -> pd.DataFrame:
    """Each replay, with the name of the object whose vector it carried, if it was given one."""
    rows = run.arrays("truth/replays")
    names = np.array([*run.world.objects, ""])[rows.pop("object", np.full(len(rows["start"]), -1))]
    table = pd.DataFrame(rows, columns=["start", "stop", "length"])
    return table.assign(object=names, room=run.room(rows["start"]))
