"""The agent heads for the goal by itself."""

from collections import deque

import numpy as np

from neuromodel._util.errors import NeuromodelError
from neuromodel.experiment.agent import Mode
from neuromodel.experiment.body import Body
from neuromodel.experiment.moves import carry, pass_door
from neuromodel.experiment.phases.base import PhasePlan
from neuromodel.experiment.phases.planning import Planning, Unfit
from neuromodel.experiment.phases.starts import probe_starts
from neuromodel.settings.phases import Probe
from neuromodel.world.layout import BACK, FORWARD


class Probing(PhasePlan[Probe]):
    task = "Probing"

    def plan(self, planning: Planning) -> None:
        phase, self.count = self.settings, self.settings.count
        self.seconds = phase.count * (planning.carrying + (phase.time or 0))
        if not phase.count:
            return
        if np.isnan(self.layout.goal).any():
            raise NeuromodelError(f"Phase {planning.index} is a probe, but there is no goal. Add it first.")
        if phase.escape:
            return planning.check_free()
        paths = [
            planning.walked(room, slice(planning.goal_placed, None)) for room in range(self.layout.rooms)
        ]
        if (found := probe_starts(phase, self.layout, paths, planning.rng("probe starts"))) is None:
            raise Unfit(
                "some of 'probe.starts' lie outside the arena, or where walls shut them off."
                if phase.starts
                else f"there is no room for {phase.count} probes {phase.from_goal} m from it and "
                f"{phase.from_path} m from the walked path{', behind a wall' * phase.blocked}. "
                "Lower 'probe.from_goal' or 'probe.from_path', or move the goal."
            )
        self.start_rooms, self.starts = found

    def run(self, body: Body, bout: int) -> None:
        phase, now = self.settings, body.now
        stride, objects = phase.speed * body.agent.tick, self.layout.positions.shape[1]
        doors = {objects + door: door for door in (FORWARD, BACK) if self.layout.rooms > 1}
        if not phase.escape:
            carry(body, self.start_rooms[bout], self.starts[bout])
        body.begin("probe", apart=True)
        recent = deque([now.position], body.steps_in(phase.stall_time) + 1)
        near, heading = body.objects_in_range(), None
        for _ in range(body.steps_in(phase.time or 0)):
            was_near, near = near, body.objects_in_range()
            for door in doors.keys() & near.keys() - was_near.keys():
                pass_door(body, doors[door])
                near, heading = body.objects_in_range(), None
                break
            arrived = 0 in near and not phase.hide_objects
            to = None if arrived or heading is None else self.layout.move(now.position, stride * heading)
            heading = body.walk(Mode.NAVIGATE, to).heading
            recent.append(now.position)
            if arrived or (
                phase.escape
                and len(recent) == recent.maxlen
                and np.hypot(*(recent[-1] - recent[0])) < phase.headway * phase.speed * phase.stall_time
            ):
                break
