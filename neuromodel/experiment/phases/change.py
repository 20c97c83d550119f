"""An object, a wall or the barriers are added, moved or removed."""

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel.experiment.body import Body
from neuromodel.experiment.phases.base import PhasePlan
from neuromodel.experiment.phases.planning import Planning
from neuromodel.experiment.placement import with_barriers
from neuromodel.settings.phases import BARRIERS, Change
from neuromodel.world.course import random_wall

LEAST_MOVE = 0.4
"""How far a drawn move takes an object, at least, over a rectangle's shorter side or an apparatus's
longer."""


class Changing(PhasePlan[Change]):
    task, count = "Changing", 1

    def plan(self, planning: Planning) -> None:
        phase, self._before, world = self.settings, self.layout, planning.experiment.world
        if phase.object.lower() == BARRIERS:
            standing = () if phase.remove else world.standing if phase.standing is None else phase.standing
            rng = planning.rng("change", planning.draw)
            self.layout = planning.layout = with_barriers(self.layout, world, standing, rng)
            return planning.check_walls()
        ids = world.ids([phase.object])
        is_goal = phase.object.lower() == "goal"
        room = self.layout.rooms - 1 if is_goal else 0
        old, to = self.layout.positions[room, ids], planning.home.positions[room, ids]
        if phase.to or phase.remove:
            to = np.array(phase.to or np.nan)
        elif np.isfinite(old).all():
            to = self._moved(old, planning)
        if phase.to and not self.layout.bounds.contains(to).all():
            raise NeuromodelError(f"'change.to' puts '{phase.object}' at {to.tolist()}, outside the arena.")
        self.layout = planning.layout = self.layout.with_objects(room, ids, to)
        planning.check_walls()
        if is_goal:
            planning.goal_placed = len(planning.walks)

    def _moved(self, old: Floats, planning: Planning) -> Floats:
        arena, rng = self.layout.bounds, planning.rng("change", planning.draw)
        if len(old) == 2:
            return random_wall(rng, arena, np.linalg.norm(old[0] - old[1]).item(), planning.home.goal)
        wells = planning.experiment.world.wells
        points = rng.permutation(np.array(wells)) if wells else arena.uniform(rng, 100, 0.1)
        moves = np.linalg.norm(points - old, axis=1)
        side = arena.size.min() if arena.floor is None else arena.size.max()
        return points[(moves >= min(LEAST_MOVE * side, moves.max())).argmax()]

    def run(self, body: Body, bout: int) -> None:
        body.log_objects(self._before.positions)
        body.log_barriers(self._before.standing)
