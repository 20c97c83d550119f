"""Whether the agent found its way."""

from dataclasses import dataclass

import numpy as np

from neuromodel._util.arrays import Bools, Floats, Ints
from neuromodel.io.runs.run import Run
from neuromodel.world.layout import FORWARD, Layout

DETOUR_LIMIT = 2.0


@dataclass(frozen=True, eq=False, repr=False)
class ProbeScores:
    """How each probe went."""

    paths: list[Floats]
    rooms: list[Ints]
    """The room of each point of each path."""
    reached: Bools
    """Whether each probe came within sensing range of the goal."""
    detour: Floats
    """The length of each path over that of the shortest way, round walls and through doors."""
    error: Floats
    """Metres from the goal at the end, in a straight line; infinite in another room."""
    right_door: Bools
    """Whether the first door taken began a way through the fewest rooms."""

    def __repr__(self) -> str:
        if not self.paths:
            return "ProbeScores(no probes)"
        return (
            f"ProbeScores({self.success.sum()} of {len(self.paths)} succeeded, {self.reached.sum()} reached "
            "the goal; "
            f"median detour {np.median(self.detour):.2f}, median final error {np.median(self.error):.3f} m)"
        )

    @property
    def success(self) -> Bools:
        """Reached the goal, on a path no longer than twice the shortest."""
        return self.reached & (self.detour <= DETOUR_LIMIT)


def score_probes(run: Run) -> ProbeScores:
    """Each probe is scored against the world as it was at the time.

    Parameters
    ----------
    run
        A finished run.
    """
    paths, rooms, rows = [], [], []
    for start, stop in run.epochs("probe"):
        probe = run.behaviour.between(start, stop)
        paths.append(probe.positions)
        rooms.append(run.room(probe.times))
        rows.append(_score(run.layout(start), paths[-1], rooms[-1]))
    nearest, detour, error, right_door = np.reshape(rows, (-1, 4)).T
    reached = nearest <= run.settings["senses"]["object_range"]
    return ProbeScores(paths, rooms, reached, detour, error, right_door.astype(bool))


def _score(layout: Layout, path: Floats, rooms: Ints) -> tuple[float, float, float, bool]:
    distances = np.where(rooms == layout.rooms - 1, np.linalg.norm(path - layout.goal, axis=1), np.inf)
    doors = np.diff(rooms) != 0
    length = np.linalg.norm(np.diff(path, axis=0), axis=1)[~doors].sum()
    right = False
    if doors.any():
        offsets = layout.positions[rooms[0], FORWARD:] - path[doors.argmax()]
        right = FORWARD + np.linalg.norm(offsets, axis=1).argmin() in layout.right_doors(rooms[0])
    shortest = max(layout.distance_to_goal(rooms[0], path[0]), 1e-9)
    return distances.min(), length / shortest, distances[-1], right


def is_escape(run: Run) -> Bools:
    """For each probe, whether it is an escape."""
    phases = [phase for phase in run.settings["phases"] if phase["kind"] == "probe" or phase.get("navigate")]
    return np.array(
        [phase.get("escape", False) for phase in phases for _ in range(phase.get("count", 1))], bool
    )
