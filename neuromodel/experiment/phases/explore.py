"""Along the experiment's path, for a time or until something is found."""

import numpy as np

from neuromodel._util.errors import NeuromodelError
from neuromodel.experiment.phases.led import Leading
from neuromodel.experiment.phases.planning import GLANCE, RESOLUTION, Planning, Unfit
from neuromodel.experiment.route import DEFAULT_DURATION, DEFAULT_SPEED, SLACK
from neuromodel.settings.phases import Explore
from neuromodel.world.foraging import forage
from neuromodel.world.trajectory import Trajectory

LEAST_OPEN = 60.0
"""A phase with no time of its own gets a new path if fewer seconds than this are left of a generated one."""


class Exploring(Leading[Explore]):
    def plan(self, planning: Planning) -> None:
        phase, route, world = self.settings, planning.route, planning.experiment.world
        self.path, self.begin = route.path, planning.time
        left, generated = route.duration - self.begin, route.source == "generated"
        if generated and not planning.experiment.duration and left + 1e-6 < (phase.time or LEAST_OPEN):
            left, planning.on_route = phase.time or DEFAULT_DURATION, False
        elif (
            left < RESOLUTION
            or (phase.time or 0) * (not (phase.sought or phase.until_away))
            > left + SLACK * (not generated) + 1e-6
        ):
            limit = (
                "'duration' ends the path"
                if planning.experiment.duration
                else f"the path '{route.source}' ends"
            )
            fault = (
                f"{limit} after {route.duration:g} s, which leaves {max(left, 0):g} s for phase "
                f"{planning.index}"
                f"{f', of {phase.time:g} s' if phase.time else ''}. Shorten the phases, or use a longer path."
            )
            searched = any(
                isinstance(p, Explore) and p.sought for p in planning.experiment.phases[: planning.index]
            )
            raise Unfit(fault) if searched else NeuromodelError(fault[0].upper() + fault[1:])
        self.end = self.begin + min(phase.time or np.inf, left)
        if generated and (world.walls or world.barriers or not planning.on_route):
            planning.check_free()
            speed = world.speed or DEFAULT_SPEED
            path = forage(
                self.layout.arena, self.end - self.begin, planning.rng("path"), speed, planning.position
            )
            self.path = Trajectory(self.begin + path.times, path.positions)
        if phase.sought:
            self.end, self.linger = self._found(planning), phase.linger
        if phase.until_away:
            away = (
                np.linalg.norm(self.points() - self.layout.positions[self.room, 0], axis=1)
                >= phase.until_away
            )
            if not away.any():
                raise Unfit(f"the path never gets {phase.until_away} m from it. Lower 'explore.until_away'.")
            self.end = self.begin + RESOLUTION * int(away.argmax())
        planning.time = self.end
        self.take_path(planning)

    def _found(self, planning: Planning) -> float:
        """When the last of the objects is sensed. The agent lingers there, but must have taken in the
        others."""
        world = planning.experiment.world
        ids = world.ids(self.settings.sought)
        near = planning.near(self.points(), planning.experiment.senses.object_range)[:, ids]
        near &= not self.settings.hide_objects
        missing = np.cumsum(near, axis=0) * RESOLUTION < GLANCE
        done = near.any(axis=1) & (missing.sum(axis=1) <= (missing & near).any(axis=1))
        if not done.any():
            missed = world.object_names[ids[near.sum(axis=0).argmin()]]
            raise Unfit(
                f"the path never comes within sensing range of {'it' if missed == 'goal' else missed}. "
                "Move it, or use a longer path."
            )
        return self.begin + RESOLUTION * int(done.argmax())
