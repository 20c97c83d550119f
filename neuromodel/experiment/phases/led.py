"""What the phases that lead the animal along a path have in common."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.spans import within
from neuromodel.experiment.agent import Mode
from neuromodel.experiment.body import Body
from neuromodel.experiment.moves import carry, held, stand
from neuromodel.experiment.phases.base import BOUT, PhasePlan, Settings
from neuromodel.experiment.phases.planning import RESOLUTION, Planning, Unfit
from neuromodel.settings.phases import Led
from neuromodel.settings.world import Point
from neuromodel.world.obstacles import THIN, Obstacles
from neuromodel.world.trajectory import Trajectory
from neuromodel.world.ways import shortest_way


class Leading(PhasePlan[Settings]):
    """Along ``path`` from ``begin`` to ``end``, and then lingering. Across a gap in the path it is
    carried."""

    task = "Exploring"
    path: Trajectory
    begin = end = linger = 0.0

    def points(self) -> Floats:
        """NaN in the gaps."""
        times = np.arange(self.begin, self.end + RESOLUTION / 2, RESOLUTION)
        return np.where(within(times, self.path.gaps)[:, None], np.nan, self.path.at(times))

    def take_path(self, planning: Planning) -> None:
        points, walls = self.points(), Obstacles(self.layout.arena.walls, THIN)
        if len(walls.walls) and (crossing := walls.blocks(points[:-1], np.diff(points, axis=0))).any():
            raise Unfit(
                f"the path runs through a wall {self.begin + RESOLUTION * crossing.argmax():.1f} s after its "
                "start. Move the wall, or use a generated path."
            )
        planning.walk(points, self.settings, self.linger)
        self.seconds = self.end - self.begin + self.linger
        self.count = ceil(self.seconds / BOUT)

    def lead(self, planning: Planning, pace: Led, stops: Sequence[str | Point]) -> None:
        """By the shortest way through objects and points."""
        planning.check_free()
        times, points, arena = [0.0], [planning.position], self.layout.arena
        for stop in stops:
            named = isinstance(stop, str)
            ids = planning.experiment.world.ids([stop]) if isinstance(stop, str) else []
            for target in self.layout.positions[self.room, ids] if named else np.array([stop]):
                if not arena.contains(target):
                    where = f"not in room {self.room} at that point" if named else "outside the arena"
                    raise NeuromodelError(f"Phase {planning.index} leads to {stop!r}, which is {where}.")
                if (way := shortest_way(arena, points[-1], target)) is None:
                    raise Unfit(
                        f"walls shut off {stop!r} from the agent at {points[-1].round(2).tolist()}. "
                        "Leave gaps wider than 5 cm."
                    )
                for point in way[1:]:
                    times.append(times[-1] + np.linalg.norm(point - points[-1]).item() / pace.speed)
                    points.append(point)
                times.append(times[-1] + pace.linger * named)
                points.append(points[-1])
        self.path, self.end, planning.on_route = (
            Trajectory(np.array(times), np.array(points)),
            times[-1],
            False,
        )
        self.take_path(planning)

    def bouts(self, body: Body) -> int:
        return max(1, ceil(body.steps_in(self.end - self.begin) / body.steps_in(BOUT)))

    def run(self, body: Body, bout: int) -> None:
        size, gaps = body.steps_in(BOUT), self.path.gaps
        steps = np.arange(bout * size, min((bout + 1) * size, body.steps_in(self.end - self.begin)) + 1)
        times = np.minimum(self.begin + body.agent.tick * steps, self.end)
        lost = within(times, gaps)
        gap = gaps[np.searchsorted(gaps[:, 1], times[lost])]
        lifted = np.zeros(len(times), bool)
        lifted[lost] = times[lost] - gap[:, 0] < body.experiment.handling.lift_time
        times[lost] = np.where(lifted[lost], *gap.T)
        route = self.path.at(times)
        if bout == 0 and (body.now.room != self.room or np.hypot(*(body.now.position - route[0])) > 0.01):
            carry(body, self.room, route[0])
        for point, carried, in_hand in zip(route[1:], lost[1:].tolist(), lifted[1:].tolist(), strict=True):
            body.begin("carry" if carried else "explore")
            if carried:
                body.now.position = point
                held(body, in_hand)
            else:
                body.walk(Mode.EXPLORE, point)
        if bout == self.bouts(body) - 1:
            self.arrive(body)

    def arrive(self, body: Body) -> None:
        stand(body, Mode.EXPLORE, body.steps_in(self.linger))
