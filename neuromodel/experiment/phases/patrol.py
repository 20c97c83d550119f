"""Once round the arena, beside its border."""

import numpy as np
import shapely

from neuromodel.experiment.phases.led import Leading
from neuromodel.experiment.phases.planning import Planning
from neuromodel.settings.phases import Led, Patrol
from neuromodel.world.course import CLEARANCE

CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


class Patrolling(Leading[Patrol]):
    def plan(self, planning: Planning) -> None:
        arena = self.layout.arena
        inset = np.minimum(self.settings.distance, arena.size / 2)
        corners = arena.low + inset + CORNERS * (arena.size - 2 * inset)
        if arena.floor is not None:
            depth = min(self.settings.distance, 0.8 * arena.floor.area / arena.floor.length)
            inner = arena.floor.buffer(-max(depth, 1.5 * CLEARANCE), join_style="mitre")
            corners = shapely.get_coordinates(max(shapely.get_parts(inner), key=shapely.area).exterior)[:-1]
        nearest = np.linalg.norm(corners - planning.position, axis=1).argmin()
        stops = corners[(nearest + np.arange(len(corners) + 1)) % len(corners)]
        self.lead(planning, Led(kind="patrol", speed=self.settings.speed), stops.tolist())
